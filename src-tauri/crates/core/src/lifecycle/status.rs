//! Derives the status of a cluster from its record, its last operation and what its provider sees.

use serde::{Deserialize, Serialize};
use specta::Type;

use super::operation::{OperationKind, OperationStatus};
use super::state::Phase;
use crate::error::{Code, Error, Result};
use crate::provider::{NodeState, Observed, ServiceState};
use crate::spec::Spec;
use crate::text::{listed, quoted};

/// The one word that says how a cluster is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It is being created or claimed.
    Creating,
    /// It is being changed.
    Updating,
    /// It is being started.
    Starting,
    /// It is being stopped.
    Stopping,
    /// It is being deleted.
    Deleting,
    /// It is usable: every node is Ready and DNS runs.
    Ready,
    /// It lacks only the pod network that its spec leaves to the user.
    #[serde(rename = "waiting-for-network")]
    WaitingForNetwork,
    /// It runs, but some part of it does not work.
    Degraded,
    /// All of its nodes are stopped.
    Stopped,
    /// Its creation or deletion failed.
    Failed,
    /// The process that was changing it ended before it had finished.
    Interrupted,
    /// Its connection answers, and has nothing of it.
    Missing,
    /// Its connection does not answer, so nothing is known about it.
    Unreachable,
    /// It exists, but the database does not know it.
    Unrecorded,
}

impl Status {
    /// Returns whether the cluster is as healthy as Skerry can make it.
    pub fn is_healthy(self) -> bool {
        matches!(self, Self::Ready | Self::WaitingForNetwork)
    }

    /// Returns whether an operation is running on the cluster.
    pub fn is_busy(self) -> bool {
        matches!(self, Self::Creating | Self::Updating | Self::Starting | Self::Stopping | Self::Deleting)
    }

    fn during(kind: OperationKind) -> Self {
        match kind {
            OperationKind::Create | OperationKind::Claim => Self::Creating,
            OperationKind::Update
            | OperationKind::Adopt
            | OperationKind::Disown
            | OperationKind::Load
            | OperationKind::Save
            | OperationKind::Restore
            | OperationKind::Unknown => Self::Updating,
            OperationKind::Start => Self::Starting,
            OperationKind::Stop => Self::Stopping,
            OperationKind::Delete => Self::Deleting,
        }
    }
}

/// A status, with the reason for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// How the cluster is.
    pub status: Status,
    /// Why the status is not a healthy one, or else why the last operation failed.
    pub error: Option<Error>,
}

impl Condition {
    fn plain(status: Status) -> Self {
        Self { status, error: None }
    }

    fn explained(status: Status, message: impl Into<String>, remedy: &str) -> Self {
        Self { status, error: Some(Error::new(Code::Provider, message).remedy(remedy)) }
    }
}

/// What [`of_recorded`] has to know about a cluster's running or last operation.
#[derive(Clone, Copy, Debug)]
pub struct LastOperation<'a> {
    /// What the operation does.
    pub kind: OperationKind,
    /// Whether it is running, or how it ended.
    pub status: OperationStatus,
    /// Its error, unless the user has dismissed that.
    pub error: Option<&'a Error>,
}

/// Returns the condition of a cluster that has a record. `observed` is an error if its connection does not answer,
/// and `None` if that answers without the cluster.
pub fn of_recorded(
    spec: &Spec,
    phase: Phase,
    last: Option<LastOperation<'_>>,
    observed: &Result<Option<&Observed>>,
) -> Condition {
    let last = last
        .filter(|last| !last.kind.leaves_cluster_as_it_is() || last.status != OperationStatus::Interrupted);
    if let Some(running) = last.filter(|last| last.status == OperationStatus::Running) {
        return Condition::plain(Status::during(running.kind));
    }
    let observed = match observed {
        Ok(observed) => *observed,
        Err(outage) => return Condition { status: Status::Unreachable, error: Some(outage.clone()) },
    };
    let outcome = last.map(|last| last.status);
    let failure = last.and_then(|last| last.error.cloned());
    if outcome == Some(OperationStatus::Interrupted) && failure.is_some() {
        return Condition { status: Status::Interrupted, error: failure };
    }
    if phase != Phase::Provisioned {
        return Condition { status: Status::Failed, error: failure };
    }
    let exists =
        |observed: &&Observed| observed.managed.is_some() || !observed.all_nodes_are(NodeState::Missing);
    let Some(observed) = observed.filter(exists) else {
        return Condition::explained(
            Status::Missing,
            "Its nodes were removed outside Skerry.",
            "Apply its spec to bring it back, or delete it.",
        );
    };
    let health = health(spec, observed);
    let failure = failure.filter(|_| outcome == Some(OperationStatus::Failed));
    Condition { status: health.status, error: failure.or(health.error) }
}

/// Returns the condition of a cluster whose restore is unfinished, which would otherwise be `seen`.
pub fn half_restored(name: &str, seen: Condition) -> Condition {
    if seen.status.is_busy() || matches!(seen.status, Status::Unreachable | Status::Failed) {
        return seen;
    }
    let error = Error::new(Code::Interrupted, "Its restore to a snapshot is unfinished.")
        .remedy(format!("Run `skerry resume {name}` to finish, or delete the cluster."));
    Condition { status: Status::Interrupted, error: Some(error) }
}

/// Returns the condition of a cluster that has no record, because another tool made it or its record was lost.
pub fn of_unrecorded(observed: &Observed) -> Condition {
    if let Some(tool) = &observed.made_by {
        let mut condition = health(&Spec::default(), observed);
        if condition.status == Status::Degraded {
            let remedy = format!("It is {tool}'s, so Skerry does not repair it.");
            condition.error = condition.error.map(|error| error.remedy(remedy));
        }
        return condition;
    }
    let remedy = match observed.managed {
        Some(_) => "It is billed until you delete it. You can also adopt it.",
        None => "It stays until you delete it.",
    };
    Condition::explained(Status::Unrecorded, "This cluster is not in Skerry's database.", remedy)
}

/// Returns the condition of a cluster, judged only by what its provider sees.
pub fn health(spec: &Spec, observed: &Observed) -> Condition {
    if let Some(managed) = &observed.managed {
        return managed_health(&managed.state);
    }
    let degraded = |message| {
        Condition::explained(Status::Degraded, message, "If this lasts, applying its spec repairs it.")
    };
    let nodes_that_are = |state| {
        let names: Vec<_> =
            observed.nodes.iter().filter(|node| node.state == state).map(|node| &node.name).collect();
        (!names.is_empty()).then(|| listed(names))
    };
    let wanted = spec.node_count() as usize;
    if observed.all_nodes_are(NodeState::Stopped) {
        Condition::plain(Status::Stopped)
    } else if let Some(names) = nodes_that_are(NodeState::Missing) {
        degraded(format!("Removed outside Skerry: {names}."))
    } else if let Some(names) = nodes_that_are(NodeState::Stopped) {
        degraded(format!("Stopped: {names}."))
    } else if observed.nodes.len() < wanted {
        degraded(format!("It has {} of its {wanted} nodes.", observed.nodes.len()))
    } else if !observed.api_answers {
        degraded("Its API server does not answer.".into())
    } else if let Some(names) = nodes_that_are(NodeState::NotReady) {
        degraded(format!("Not Ready: {names}."))
    } else if !observed.ports_are_open && !spec.published_entries().is_empty() {
        degraded("Its published ports are closed.".into())
    } else if nodes_that_are(NodeState::NoNetwork).is_some() {
        Condition::explained(
            Status::WaitingForNetwork,
            "Its nodes wait for a pod network.",
            "Install your CNI, and they turn Ready.",
        )
    } else if !observed.dns_ready {
        degraded("Its DNS is not running.".into())
    } else {
        Condition::plain(Status::Ready)
    }
}

fn managed_health(state: &ServiceState) -> Condition {
    let reports = |word| format!("The service reports {}.", quoted(word));
    match state {
        ServiceState::Ready => Condition::plain(Status::Ready),
        ServiceState::Stopped => Condition::plain(Status::Stopped),
        ServiceState::Working(word) => Condition::explained(
            Status::Degraded,
            reports(word),
            "That work was not started here, and should pass.",
        ),
        ServiceState::Failed(word) => {
            Condition::explained(Status::Degraded, reports(word), "Applying its spec asks for another try.")
        }
        ServiceState::Hidden(reason) => {
            Condition::explained(Status::Unreachable, reason, "Put that right, or forget the cluster.")
        }
        ServiceState::Gone => Condition::plain(Status::Missing),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::Node;

    fn with_node(state: NodeState) -> Observed {
        let nodes = vec![Node { state, ..Node::default() }];
        Observed { nodes, api_answers: true, dns_ready: true, ..Observed::default() }
    }

    fn status(last: Option<LastOperation<'_>>, observed: Result<Option<&Observed>>) -> Status {
        of_recorded(&Spec::default(), Phase::Provisioned, last, &observed).status
    }

    #[test]
    fn the_nodes_decide_the_status_of_an_idle_cluster() {
        for (state, expected) in [
            (NodeState::Ready, Status::Ready),
            (NodeState::NotReady, Status::Degraded),
            (NodeState::NoNetwork, Status::WaitingForNetwork),
            (NodeState::Stopped, Status::Stopped),
            (NodeState::Missing, Status::Missing),
        ] {
            assert_eq!(status(None, Ok(Some(&with_node(state)))), expected);
        }
    }

    #[test]
    fn a_connection_that_does_not_answer_never_means_that_the_cluster_is_gone() {
        let outage = Error::new(Code::EngineUnavailable, "No.");
        assert_eq!(status(None, Err(outage.clone())), Status::Unreachable);
        assert_eq!(status(None, Ok(None)), Status::Missing);
        let stop = LastOperation { kind: OperationKind::Stop, status: OperationStatus::Running, error: None };
        assert_eq!(status(Some(stop), Err(outage)), Status::Stopping);
    }

    #[test]
    fn an_interruption_shows_unless_it_was_dismissed_or_of_a_load() {
        let error = Error::new(Code::Interrupted, "No.");
        let ready = with_node(NodeState::Ready);
        let after = |kind, error| {
            status(
                Some(LastOperation { kind, status: OperationStatus::Interrupted, error }),
                Ok(Some(&ready)),
            )
        };
        assert_eq!(after(OperationKind::Update, Some(&error)), Status::Interrupted);
        assert_eq!(after(OperationKind::Update, None), Status::Ready);
        assert_eq!(after(OperationKind::Load, Some(&error)), Status::Ready);
    }
}
