//! Brings nodes back to running the cluster's image, from whatever state they are in.
//! Starting, repairing, rebuilding and upgrading are all this one job.

use futures::future::try_join_all;
use skerry_core::error::LogError;
use skerry_core::provider::Step;
use skerry_core::spec::{Cluster, Spec};
use skerry_core::{Code, Error, Result};
use skerry_kubernetes::drain;

use super::{resize, services, stop, volume_backup};
use crate::bootstrap::{boot, control_plane, host_alias, join, system};
use crate::health::{BOOT_TIMEOUT, WAIT_TIMEOUT, readiness};
use crate::runtime::{BootError, Machine, MachineState, MachineStatus};
use crate::session::Session;
use crate::topology::NodeIdentity;
use crate::{files, steps};

/// What becomes of the system pods when the control plane is among the nodes that start.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum SystemPods {
    #[default]
    Keep,
    /// They are brought to the node image's versions.
    Update,
}

/// Which nodes to start, and how.
#[derive(Clone, Copy)]
pub struct StartRequest<'a> {
    /// The names of the nodes.
    pub nodes: &'a [String],
    pub system_pods: SystemPods,
    /// The nodes that the plan rebuilds, now or later. If the old machine of one fails to boot, it is replaced at once.
    pub rebuilt: &'a [String],
    /// The paths outside `/var` at which volumes keep data. Only with these is a machine that works rebuilt.
    pub rebuild_data_paths: Option<&'a [String]>,
}

/// The steps of a start, each of which is absent if its work is not needed.
pub struct Steps {
    start_control_plane: Option<Step>,
    start_workers: Option<Step>,
    await_api: Option<Step>,
    start_kubelets: Step,
    update_system_pods: Option<Step>,
}

impl Steps {
    pub fn new(control_planes: usize, workers: usize, system_pods: SystemPods) -> Self {
        let has_control_plane = control_planes > 0;
        Self {
            start_control_plane: has_control_plane.then(steps::start_control_plane),
            start_workers: steps::start_workers(workers),
            await_api: has_control_plane.then(steps::await_api),
            start_kubelets: steps::start_kubelets(),
            update_system_pods: (has_control_plane && system_pods == SystemPods::Update)
                .then(steps::update_system_pods),
        }
    }

    /// Returns the steps in their order, with the waits that end every start.
    pub fn list(self, spec: &Spec) -> Vec<Step> {
        let Self { start_control_plane, start_workers, await_api, start_kubelets, update_system_pods } = self;
        let own = [start_control_plane, start_workers, await_api, Some(start_kubelets), update_system_pods];
        own.into_iter().flatten().chain(readiness::steps(spec)).collect()
    }
}

/// Returns the steps of starting the named nodes.
pub fn steps_for(cluster: &Cluster, names: &[String], system_pods: SystemPods) -> Vec<Step> {
    let control_plane = NodeIdentity::control_plane(&cluster.name);
    let workers = names.iter().filter(|name| **name != control_plane.name).count();
    Steps::new(names.len() - workers, workers, system_pods).list(&cluster.spec)
}

/// Starts the nodes and waits until they are usable. With the control plane among them, it also finishes an upgrade.
pub async fn run(session: &mut Session<'_>, request: StartRequest<'_>) -> Result<()> {
    let statuses = session.runtime.machines().await?;
    let network_id = session.runtime.restore_network(&session.context).await?;
    let (control_planes, workers): (Vec<_>, Vec<_>) = statuses
        .into_iter()
        .filter(|status| request.nodes.contains(&status.node.name))
        .partition(|status| status.node.is_control_plane());
    let is_upgrading = session.context.state.upgrade.is_some();
    let system_pods = if is_upgrading { SystemPods::Update } else { request.system_pods };
    let steps = Steps::new(control_planes.len(), workers.len(), system_pods);

    let starter = Starter { session, request, network_id };
    starter.start_all(steps, control_planes.first(), &workers).await?;
    if is_upgrading && !control_planes.is_empty() {
        tracing::info!(cluster = session.context.name, "the upgrade is finished");
        session.context.state.upgrade = None;
        session.context.persist_state(session.progress).await?;
    }
    Ok(())
}

/// Starts the nodes of one request, on a network that has been restored.
struct Starter<'a> {
    session: &'a Session<'a>,
    request: StartRequest<'a>,
    network_id: String,
}

impl Starter<'_> {
    async fn start_all(
        &self,
        steps: Steps,
        control_plane: Option<&MachineStatus>,
        workers: &[MachineStatus],
    ) -> Result<()> {
        let session = self.session;
        let Session { context, client, progress, .. } = session;
        let control_plane = match steps.start_control_plane.zip(control_plane) {
            Some((step, status)) => Some(progress.firm_step(step, self.start_control_plane(status)).await?),
            None => None,
        };
        let mut machines = Vec::from_iter(control_plane.clone());
        let start_worker = |status| async move { Ok(self.ensure_running(status).await?) };
        machines.extend(boot::workers(steps.start_workers, workers, *progress, start_worker).await?);
        if let Some((step, machine)) = steps.await_api.zip(control_plane.as_ref()) {
            progress.step(step, WAIT_TIMEOUT, control_plane::await_restarted_api(session, machine)).await?;
        }
        // A node keeps its images in its volume, unless its addition was cut short or its store had to be made anew.
        Box::pin(services::copy_loaded_images(session, &machines)).await?;

        let joining = async {
            join::join(session, &machines).await?;
            if let Some(machine) = &control_plane {
                // The cluster is of use without that name.
                Box::pin(host_alias::update(client, context, machine)).await.or_log("naming the host in DNS");
            }
            try_join_all(self.request.nodes.iter().map(|name| drain::uncordon(client, name))).await
        };
        progress.step(steps.start_kubelets, WAIT_TIMEOUT, joining).await?;
        if let Some((step, machine)) = steps.update_system_pods.zip(control_plane.as_ref()) {
            progress.step(step, WAIT_TIMEOUT, system::update(client, context, machine)).await?;
        }
        readiness::await_usable(session, &machines).await
    }

    async fn start_control_plane(&self, status: &MachineStatus) -> Result<Machine> {
        let machine = self.ensure_running(status).await?;
        control_plane::restart_api(self.session, &machine).await?;
        Ok(machine)
    }

    /// Returns the node's booted machine: its old one if that will do, and otherwise a new one on its volume.
    async fn ensure_running(&self, status: &MachineStatus) -> Result<Machine> {
        let Session { runtime, progress, .. } = self.session;
        progress.checkpoint().await?;
        let kept = match status.state {
            MachineState::Absent | MachineState::Unusable => None,
            MachineState::Running
            | MachineState::Paused
            | MachineState::Restarting
            | MachineState::Stopping
            | MachineState::Stopped => self.resume_or_back_up(status).await?,
        };
        let machine = match kept {
            Some(machine) => machine,
            None => {
                if status.has_machine() {
                    runtime.remove_machine(&status.node).await?;
                }
                self.boot_replacement(&status.node).await?
            }
        };
        // Even a machine that is kept may be a replacement whose first start was cut short.
        volume_backup::restore(self.session, &machine).await?;
        Ok(machine)
    }

    /// Boots the node's old machine, and returns it if it is to stay. Otherwise its data is backed up, if it boots at all.
    async fn resume_or_back_up(&self, status: &MachineStatus) -> Result<Option<Machine>> {
        let Session { runtime, context, progress, .. } = self.session;
        resize::make_room(self.session, status).await?;
        let is_outdated = status.is_outdated(context);
        let is_stale = status.needs_rebuild(context);
        let machine = match self.resume(status).await {
            Ok(machine) => machine,
            Err(error) => {
                // An image that cannot boot, or a mount that has gone, is the very reason for the replacement.
                let is_due_for_replacement =
                    is_outdated || (is_stale && self.request.rebuilt.contains(&status.node.name));
                if error.code != Code::Provider || !is_due_for_replacement {
                    return Err(error);
                }
                tracing::warn!(
                    node = status.node.name,
                    "replacing a machine that does not boot: {}",
                    error.message
                );
                return Ok(None);
            }
        };
        // Without knowing where its volumes' data is, a machine that works is left as it is.
        let data_paths = match &context.state.upgrade {
            Some(upgrade) if is_outdated => upgrade.data_paths.as_slice(),
            None if is_outdated => &[],
            _ => match self.request.rebuild_data_paths {
                Some(paths) if is_stale => paths,
                _ => return Ok(Some(machine)),
            },
        };
        tracing::info!(node = status.node.name, is_outdated, is_stale, "replacing a machine");
        let backing_up = async {
            stop::end_pods(&machine).await?;
            if is_outdated {
                runtime.detach_image_cache(&machine).await?;
            }
            volume_backup::back_up(&machine, data_paths).await
        };
        progress.within(volume_backup::TIMEOUT, backing_up).await?;
        Ok(None)
    }

    async fn resume(&self, status: &MachineStatus) -> Result<Machine> {
        let Session { runtime, context, progress, .. } = self.session;
        runtime
            .resume_machine(context, status, &self.network_id)
            .await
            .map_err(|error| self.explain(error))?;
        progress.within(BOOT_TIMEOUT, boot::await_boot(*runtime, context, &status.node)).await
    }

    async fn boot_replacement(&self, node: &NodeIdentity) -> Result<Machine> {
        let Session { runtime, context, progress, .. } = self.session;
        runtime.create_machine(context, node, files::for_new_machine(context, node)?).await?;
        runtime.write_files(node, &volume_backup::replacement_files(context, node)?).await?;
        runtime.start_machine(node).await.map_err(|error| self.explain(error))?;
        progress.within(boot::FIRST_BOOT_TIMEOUT, boot::await_boot(*runtime, context, node)).await
    }

    /// Returns the error for the user. Unlike a new cluster, one that exists cannot move to another port.
    fn explain(&self, error: BootError) -> Error {
        match error {
            BootError::ApiPortTaken(_) => {
                let port = self.session.context.state.api_port;
                Error::new(Code::Blocked, format!("Another program has taken the cluster's port {port}."))
                    .remedy("End that program and try again. The port stays the same so that the kubeconfig does.")
            }
            BootError::Other(error) => error,
        }
    }
}
