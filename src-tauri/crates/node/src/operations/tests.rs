//! Runs the sequences on a fake runtime, as far as they go without an API server.

use skerry_core::plan::Change;
use skerry_core::provider::{Step, Target};
use skerry_core::spec::{Cluster, NodePool};
use skerry_core::{Code, Error};
use skerry_files::ClusterFiles;
use tempfile::TempDir;

use super::create::{create, create_steps};
use super::start::{self, StartRequest, SystemPods};
use super::stop::{stop, stop_steps};
use super::update::{update, update_steps};
use crate::context::ClusterContext;
use crate::runtime::{BootError, MachineState, NodeRuntime};
use crate::session::Session;
use crate::state::ClusterState;
use crate::steps;
use crate::testing::{FakeRuntime, RecordingProgress};
use crate::topology::NodeIdentity;

const CONTROL_PLANE: &str = "demo-control-plane";
const WORKER: &str = "demo-web-1";

/// A cluster with one worker, and its runtime.
struct Fixture {
    runtime: FakeRuntime,
    target: Target,
    _folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut cluster = Cluster { name: "demo".into(), ..Cluster::default() };
        cluster.spec.node_pools = vec![NodePool { name: "web".into(), count: 1, ..NodePool::default() }];
        let target = Target { id: "id".into(), cluster, folder: folder.path().into() };
        Self { runtime: FakeRuntime::new(), target, _folder: folder }
    }

    /// Returns a cluster that has been created, and whose machines are in these states.
    fn existing(control_plane: MachineState, worker: MachineState) -> Self {
        let mut fixture = Self::new();
        let state = ClusterState { api_port: fixture.runtime.api_port(), ..ClusterState::example().unwrap() };
        state.save(&ClusterFiles::of(&fixture.target)).unwrap();
        fixture.runtime.add(NodeIdentity::control_plane("demo"), control_plane);
        fixture.runtime.add(NodeIdentity::worker(WORKER, "web", 1), worker);
        fixture
    }

    fn fail_next_boot(&self, kind: fn(Error) -> BootError) {
        self.runtime.boot_errors.lock().unwrap().push(kind(Error::new(Code::Provider, "It did not start.")));
    }

    fn state(&self) -> ClusterState {
        ClusterState::load(&ClusterFiles::of(&self.target)).unwrap()
    }

    /// Runs a create until `last_step` or a failure, and checks that its steps so far are those that were planned.
    async fn create_until(&self, last_step: Step) -> Error {
        let progress = RecordingProgress::cancelling_at(last_step);
        let error = Box::pin(create(&self.runtime, &self.target, &progress)).await.unwrap_err();
        assert!(
            create_steps(&self.target.cluster.spec).starts_with(&progress.begun()),
            "{:?}",
            progress.begun()
        );
        error
    }

    /// Starts both nodes until the wait for the API server or a failure, and checks the steps likewise.
    async fn start(&self) -> Error {
        let changes = [Change::Start { nodes: vec![CONTROL_PLANE.into(), WORKER.into()] }];
        let progress = RecordingProgress::cancelling_at(steps::await_api());
        let error = Box::pin(update(&self.runtime, &self.target, &changes, &progress)).await.unwrap_err();
        assert!(
            update_steps(&self.target.cluster, &changes).starts_with(&progress.begun()),
            "{:?}",
            progress.begun()
        );
        error
    }

    /// Starts the worker alone, until its kubelet is to start or a failure.
    async fn start_worker(&self, rebuilt: &[String], rebuild_data_paths: Option<&[String]>) -> Error {
        let progress = RecordingProgress::cancelling_at(steps::start_kubelets());
        let context = ClusterContext::load(self.runtime.host(), &self.target).unwrap();
        let mut session = Session::new(&self.runtime, context, &progress).unwrap();
        let nodes = [WORKER.into()];
        let request =
            StartRequest { nodes: &nodes, system_pods: SystemPods::Keep, rebuilt, rebuild_data_paths };
        Box::pin(start::run(&mut session, request)).await.unwrap_err()
    }

    /// Returns a running cluster whose worker was made with other settings than the spec has.
    fn with_stale_worker() -> Self {
        let mut fixture = Self::existing(MachineState::Running, MachineState::Running);
        fixture.runtime.statuses[1].config_hash = Some("older".into());
        fixture
    }
}

fn titles(steps: Vec<Step>) -> Vec<String> {
    steps.into_iter().map(|step| step.title).collect()
}

#[tokio::test]
async fn the_api_server_is_on_its_way_before_any_worker_is_created() {
    let mut fixture = Fixture::new();
    fixture.target.cluster.spec.docker.registry = Some(5001);
    assert_eq!(fixture.create_until(steps::await_api()).await.code, Code::Cancelled);
    assert_eq!(
        fixture.runtime.calls(),
        [
            "fetch-image",
            "pick-port",
            "create-network",
            "connect-registry",
            "create demo-control-plane",
            "start demo-control-plane",
            "await-boot demo-control-plane",
            "write-api-pods demo-control-plane",
            "write-files demo-control-plane",
            "restart-kubelet demo-control-plane",
            "create demo-web-1",
            "start demo-web-1",
            "await-boot demo-web-1",
        ]
    );
    let state = fixture.state();
    assert!(state.uses_cache);
    assert!(state.keys.service_account_key.contains("RSA PRIVATE KEY"));
}

#[tokio::test]
async fn kubeadms_bootstrap_leaves_the_control_plane_to_kubeadm_and_uses_no_cache() {
    let mut fixture = Fixture::new();
    fixture.target.cluster.spec.docker.bootstrap = Some("kubeadm".into());
    assert_eq!(fixture.create_until(steps::kubeadm_init()).await.code, Code::Cancelled);
    assert_eq!(fixture.runtime.calls_for(CONTROL_PLANE), "create start await-boot write-files");
    assert!(!fixture.state().uses_cache);
}

#[tokio::test]
async fn a_new_cluster_tries_five_ports_and_then_offers_kubeadm() {
    let fixture = Fixture::new();
    for _ in 0..5 {
        fixture.fail_next_boot(BootError::ApiPortTaken);
    }
    assert!(fixture.create_until(steps::await_api()).await.offers_kubeadm);
    assert_eq!(fixture.runtime.calls_for(CONTROL_PLANE), ["create start"; 5].join(" remove "));
    assert_eq!(fixture.runtime.calls().iter().filter(|call| *call == "pick-port").count(), 5);
}

#[tokio::test]
async fn an_existing_cluster_keeps_its_port() {
    let fixture = Fixture::existing(MachineState::Stopped, MachineState::Stopped);
    fixture.fail_next_boot(BootError::ApiPortTaken);
    assert_eq!(fixture.start().await.code, Code::Blocked);
    assert_eq!(fixture.runtime.calls(), ["resume demo-control-plane"]);
}

#[tokio::test]
async fn a_start_resumes_the_machines_that_are_left_and_replaces_the_others() {
    for (state, removal) in [(MachineState::Absent, ""), (MachineState::Unusable, "remove ")] {
        let fixture = Fixture::existing(MachineState::Stopped, state);
        assert_eq!(fixture.start().await.code, Code::Cancelled);
        assert_eq!(
            fixture.runtime.calls_for(CONTROL_PLANE),
            "resume await-boot restore write-api-pods restart-kubelet"
        );
        assert_eq!(
            fixture.runtime.calls_for(WORKER),
            format!("{removal}create write-files start await-boot restore")
        );
    }
}

#[tokio::test]
async fn a_machine_of_another_image_is_backed_up_before_it_is_replaced() {
    let mut fixture = Fixture::existing(MachineState::Running, MachineState::Running);
    fixture.runtime.statuses[1].image_id = Some("older".into());
    assert_eq!(fixture.start().await.code, Code::Cancelled);
    assert_eq!(
        fixture.runtime.calls_for(WORKER),
        "write-files resume await-boot end-pods detach-cache back-up remove create write-files start await-boot restore"
    );
}

#[tokio::test]
async fn a_machine_that_does_not_boot_is_replaced_only_if_it_was_to_go_anyway() {
    let mut fixture = Fixture::existing(MachineState::Stopped, MachineState::Stopped);
    fixture.fail_next_boot(BootError::Other);
    assert_eq!(fixture.start().await.code, Code::Provider);
    assert_eq!(fixture.runtime.calls_for(CONTROL_PLANE), "resume");

    fixture.runtime.statuses[0].image_id = Some("older".into());
    fixture.fail_next_boot(BootError::Other);
    assert_eq!(fixture.start().await.code, Code::Cancelled);
    assert!(fixture.runtime.calls_for(CONTROL_PLANE).starts_with("resume resume remove create"));
}

#[tokio::test]
async fn a_stale_machine_that_works_is_rebuilt_only_once_its_data_paths_are_known() {
    let rebuilt = [WORKER.into()];
    let fixture = Fixture::with_stale_worker();
    assert_eq!(fixture.start_worker(&rebuilt, None).await.code, Code::Cancelled);
    assert_eq!(fixture.runtime.calls_for(WORKER), "write-files resume await-boot restore");

    let fixture = Fixture::with_stale_worker();
    assert_eq!(fixture.start_worker(&rebuilt, Some(&[])).await.code, Code::Cancelled);
    assert_eq!(
        fixture.runtime.calls_for(WORKER),
        "write-files resume await-boot end-pods back-up remove create write-files start await-boot restore"
    );
}

#[tokio::test]
async fn a_stale_machine_that_does_not_boot_is_replaced_only_if_the_plan_rebuilds_it() {
    let fixture = Fixture::with_stale_worker();
    fixture.fail_next_boot(BootError::Other);
    assert_eq!(fixture.start_worker(&[], None).await.code, Code::Provider);
    assert_eq!(fixture.runtime.calls_for(WORKER), "write-files resume");

    let fixture = Fixture::with_stale_worker();
    fixture.fail_next_boot(BootError::Other);
    assert_eq!(fixture.start_worker(&[WORKER.into()], None).await.code, Code::Cancelled);
    assert_eq!(
        fixture.runtime.calls_for(WORKER),
        "write-files resume remove create write-files start await-boot restore"
    );
}

/// An unoptimised build keeps several copies of a future on the stack, and a thread's may have only 1 MiB.
#[test]
fn the_futures_of_operations_are_small() {
    let Fixture { runtime, target, .. } = &Fixture::new();
    let progress = RecordingProgress::default();
    let sizes = [
        size_of_val(&create(runtime, target, &progress)),
        size_of_val(&update(runtime, target, &[], &progress)),
        size_of_val(&stop(runtime, &progress)),
    ];
    assert!(sizes.iter().all(|size| *size < 32 * 1024), "{sizes:?}");
}

#[tokio::test]
async fn a_stop_closes_the_ports_and_ends_the_pods_first() {
    let fixture = Fixture::existing(MachineState::Paused, MachineState::Stopped);
    let progress = RecordingProgress::default();
    stop(&fixture.runtime, &progress).await.unwrap();
    assert_eq!(progress.begun(), stop_steps());
    assert_eq!(fixture.runtime.calls()[0], "close-ports");
    assert_eq!(fixture.runtime.calls_for(CONTROL_PLANE), "unpause await-boot report-stop end-pods stop");
    assert_eq!(fixture.runtime.calls_for(WORKER), "stop");
}

#[tokio::test]
async fn loading_images_reaches_the_running_machines_and_needs_no_api_server() {
    let fixture = Fixture::existing(MachineState::Stopped, MachineState::Running);
    let changes = [Change::Load { images: vec!["shop:dev".into()], archives: Vec::new() }];
    let progress = RecordingProgress::default();
    Box::pin(update(&fixture.runtime, &fixture.target, &changes, &progress)).await.unwrap();
    assert_eq!(progress.begun(), update_steps(&fixture.target.cluster, &changes));
    assert_eq!(fixture.runtime.calls(), ["await-boot demo-web-1", "load-images demo-web-1"]);
}

#[tokio::test]
async fn a_node_gets_what_was_loaded_before_its_kubelet_starts() {
    let fixture = Fixture::existing(MachineState::Running, MachineState::Absent);
    let changes = [Change::Load { images: vec!["shop:dev".into()], archives: Vec::new() }];
    Box::pin(update(&fixture.runtime, &fixture.target, &changes, &RecordingProgress::default()))
        .await
        .unwrap();
    assert_eq!(fixture.state().loaded_images, ["shop:dev".to_owned()].into());

    assert_eq!(fixture.start_worker(&[], None).await.code, Code::Cancelled);
    let calls = fixture.runtime.calls();
    assert_eq!(calls[calls.len() - 2..], ["copy-images demo-control-plane", "copy-images demo-web-1"]);
}

#[test]
fn an_update_makes_room_for_pods_before_it_takes_any_away() {
    let changes = [
        Change::RemoveNodes { pool: "old".into(), nodes: vec!["demo-old-1".into()] },
        Change::Publish,
        Change::AddNodes { pool: "web".into(), count: 2 },
    ];
    assert_eq!(
        titles(update_steps(&Fixture::new().target.cluster, &changes)),
        [
            "Start 2 workers",
            "Start kubelets",
            "Nodes are Ready",
            "DNS answers",
            "Drain 1 node",
            "Remove 1 node",
            "Publish ports"
        ]
    );
}

#[test]
fn an_upgrade_leaves_nothing_to_rebuild() {
    let cluster = Fixture::new().target.cluster;
    let both = [Change::Upgrade, Change::Rebuild { nodes: vec![WORKER.into()] }];
    assert_eq!(update_steps(&cluster, &both), update_steps(&cluster, &[Change::Upgrade]));
}
