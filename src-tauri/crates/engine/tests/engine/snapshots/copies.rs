//! A spec that names a snapshot is laid over the snapshot's, and keeps its meaning afterwards.

use skerry_core::provider::Change;
use skerry_core::spec::values::Seconds;
use skerry_core::{Code, Problem};
use skerry_engine::{Approval, Claim, MemberState, Origin, Request};

use super::save;
use crate::support::{TWO_WORKERS, Work, World, apply, changes_of, create, ready_pool, scale};

const COPY: &str = "docker: {snapshot: seeded}";

#[tokio::test(start_paused = true)]
async fn a_copy_has_the_data_and_its_file_plans_nothing_even_without_the_snapshot() {
    let world = World::with_snapshot(&format!("{TWO_WORKERS}, ttl: 1h, release: '1.33'")).await;
    world.run_approved(&apply("copy", COPY), &Approval::default()).await.unwrap();

    let spec = world.engine.spec("copy").unwrap().spec;
    assert_eq!((spec.worker_count(), spec.ttl, spec.release.unwrap().to_string()), (2, None, "1.33".into()));
    assert_eq!([world.data("copy"), world.data("shop")], ["saved", "later"]);
    world.engine.delete_snapshot("seeded").await.unwrap();
    for request in [apply("copy", COPY), Request::Apply(world.engine.draft("copy").unwrap().into())] {
        assert_eq!(world.engine.plan(&request).await.unwrap().actions, []);
    }
    world.run(&scale("copy", 1)).await.unwrap();
    world.run(&apply("copy", &format!("{COPY}, release: '1.34'"))).await.unwrap();
    assert_eq!((world.data("copy"), world.stored_workers("copy")), ("saved".into(), 2));
}

#[tokio::test(start_paused = true)]
async fn what_does_not_fit_the_snapshot_is_a_problem_of_its_field() {
    let world = World::with_snapshot(TWO_WORKERS).await;
    let misfit =
        "release: '1.35', nodePools: [{name: db}, {name: web}], docker: {snapshot: seeded, kubeProxy: ipvs}";
    assert_eq!(
        world.problem_fields(&create("copy", misfit)).await,
        ["spec.release", "spec.docker.kubeProxy", "spec.nodePools[1].count"]
    );
    assert_eq!(
        world.problem_fields(&create("copy", "docker: {snapshot: absent}")).await,
        ["spec.docker.snapshot"]
    );
    world.local.forecast.lock().unwrap().problems =
        vec![Problem::new("room", "There is none.", "Make some.")];
    for request in [
        create("copy", COPY),
        ready_pool("ci", &format!("cluster: {{{COPY}}}")),
        super::restore("shop", "seeded"),
    ] {
        assert_eq!(world.problem_fields(&request).await, ["room"]);
    }
}

#[tokio::test(start_paused = true)]
async fn naming_another_snapshot_replaces_the_cluster_once_that_has_been_checked() {
    let world = World::with_snapshot("").await;
    world.run(&save("shop", "next")).await.unwrap();
    world.run(&create("copy", COPY)).await.unwrap();
    let request = apply("copy", "docker: {snapshot: next}");
    let plan = world.engine.plan(&request).await.unwrap();
    assert_eq!((changes_of(&plan), plan.loses_data()), (vec![Change::Delete, Change::Create], true));

    world.local.work.fail(Work::CheckSnapshot, Code::Storage);
    world.run(&request).await.unwrap_err();
    assert_eq!(world.data("copy"), "saved");
    world.local.work.release(Work::CheckSnapshot);
    world.run(&request).await.unwrap();
    assert_eq!(
        (world.data("copy"), world.engine.plan(&request).await.unwrap().actions),
        ("later".into(), vec![])
    );
}

#[tokio::test(start_paused = true)]
async fn a_copy_that_was_lost_or_cut_short_is_made_from_its_snapshot_again() {
    let world = World::with_snapshot("").await;
    world.kill_during(&create("copy", COPY), Work::AwaitReady);
    world.run(&world.engine.resume_request("copy").unwrap()).await.unwrap();
    assert_eq!(world.data("copy"), "saved");

    world.local.lose("copy");
    world.run(&apply("copy", COPY)).await.unwrap();
    assert_eq!(world.data("copy"), "saved");
}

#[tokio::test(start_paused = true)]
async fn an_inherited_add_on_needs_no_files_and_only_a_new_one_is_installed() {
    let world = World::with_snapshot("").await;
    let path = world.engine.home().root.join("snapshots/seeded/manifest.json");
    let mut manifest = world.engine.home().snapshots().manifest("seeded").unwrap();
    let Request::Create(source) = create("shop", "addons: [{name: app, manifests: [/gone/app.yaml]}]") else {
        panic!()
    };
    manifest.cluster.spec.addons = source.read().0.spec.addons;
    manifest.files = [("addons.json".into(), r#"{"app": {"isComplete": true}}"#.into())].into();
    std::fs::write(path, serde_json::to_string(&manifest).unwrap()).unwrap();

    let more = format!(
        "{COPY}, addons: [{{name: more, inline: '{{apiVersion: v1, kind: Namespace, metadata: {{name: a}}}}'}}]"
    );
    let plan = world.engine.plan(&create("copy", &more)).await.unwrap();
    assert_eq!(changes_of(&plan), [Change::Create, Change::Addon { name: "more".into() }]);
    world.run(&create("copy", COPY)).await.unwrap();
    assert!(world.view("copy").await.status.is_healthy());
}

#[tokio::test(start_paused = true)]
async fn a_snapshot_whose_secrets_cannot_be_read_is_called_damaged_in_the_plan() {
    let world = World::with_shop("").await;
    std::fs::write(world.cluster_file("shop", "secrets.json"), "[").unwrap();
    world.run(&save("shop", "seeded")).await.unwrap();
    for request in [create("copy", COPY), super::restore("shop", "seeded")] {
        let message = world.engine.plan(&request).await.unwrap_err().message;
        assert!(message.starts_with("The snapshot seeded is damaged"), "{message}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_ready_pool_hands_over_copies_and_follows_a_snapshot_that_is_saved_anew() {
    let world = World::with_snapshot(TWO_WORKERS).await;
    world.run(&ready_pool("ci", &format!("cluster: {{{COPY}}}"))).await.unwrap();
    let claim = async || {
        let claim =
            Claim { pool: "ci", patience: Seconds(1), default_ttl: None, lease: None, origin: Origin::Cli };
        world.data(&Box::pin(world.engine.claim(claim, || {})).await.unwrap().name)
    };
    world.tick().await;
    assert_eq!(claim().await, "saved");
    world.tick().await;

    let notices = world.engine.delete_snapshot("seeded").await.unwrap();
    assert!(notices[0].contains("the ready pool ci"), "{notices:?}");
    world.tick_after(10).await;
    assert!(
        world.engine.ready_pools().unwrap()[0]
            .members
            .iter()
            .any(|member| member.state == MemberState::Ready)
    );

    world.run(&save("shop", "seeded")).await.unwrap();
    for _ in 0..3 {
        world.tick_after(10).await;
    }
    assert_eq!(claim().await, "later");
}
