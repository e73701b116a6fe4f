//! Which cluster or ready pool a command is about.

use super::cluster::{
    DeleteArgs, DriftArgs, FollowArgs, GitopsArgs, KubeconfigArgs, LoadImageArgs, StartStopArgs,
};
use super::command::Command;
use super::ready_pools::{ClaimArgs, ReadyPoolCommand};
use super::workloads::{ContainerArgs, OpenArgs, PodCommand, PodLogsArgs, RestartArgs, WorkloadsArgs};

impl Command {
    /// Returns the cluster or ready pool that the command looks up by its name. It may be one that a teammate has just
    /// made or changed on a hub. `show` and the commands that take a file ask the hub by themselves.
    pub fn subject(&self) -> Option<&str> {
        match self {
            Self::Top { name }
            | Self::Extend { name, .. }
            | Self::Keep { name }
            | Self::Scale { name, .. }
            | Self::Resume { name, .. }
            | Self::Spec { name, .. }
            | Self::Env { name, .. }
            | Self::Context { name: Some(name) }
            | Self::Addons { name }
            | Self::Secret { name, .. }
            | Self::Approve { name, .. }
            | Self::Logs { name, .. }
            | Self::Claim(ClaimArgs { pool: name, .. })
            | Self::Delete(DeleteArgs { name, .. })
            | Self::Stop(StartStopArgs { name, .. })
            | Self::Start(StartStopArgs { name, .. })
            | Self::Kubeconfig(KubeconfigArgs { name, .. })
            | Self::Workloads(WorkloadsArgs { name, .. })
            | Self::Restart(RestartArgs { name, .. })
            | Self::Open(OpenArgs { name, .. })
            | Self::LoadImage(LoadImageArgs { name, .. })
            | Self::Drift(DriftArgs { name, .. })
            | Self::Follow(FollowArgs { name, .. })
            | Self::Gitops(GitopsArgs { name, .. })
            | Self::ReadyPool { command: Some(ReadyPoolCommand::Save { name, .. }) }
            | Self::Pod(
                PodCommand::Events { name, .. }
                | PodCommand::Delete { name, .. }
                | PodCommand::Shell(ContainerArgs { name, .. })
                | PodCommand::Logs(PodLogsArgs { target: ContainerArgs { name, .. }, .. }),
            ) => Some(name),
            Self::Create(arguments) => arguments.spec.like.as_deref(),
            Self::Run(arguments) => arguments.from.as_deref().or(arguments.spec.like.as_deref()),
            _ => None,
        }
    }
}
