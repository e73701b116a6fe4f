//! What exists, as a provider sees it.

use serde::{Deserialize, Serialize};
use specta::Type;

use super::capabilities::ProviderIdentity;
use crate::spec::model::Spec;
use crate::spec::values::labels::Labels;
use crate::spec::values::release::Release;

/// A quick look at all clusters behind one connection.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Survey {
    /// Which container engine or account answered.
    pub place: ProviderIdentity,
    /// The clusters of this home, with or without a record.
    pub clusters: Vec<Observed>,
}

/// One cluster, as a survey finds it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observed {
    /// The id that the cluster's resources are labelled with.
    pub id: String,
    /// The name of the cluster.
    pub name: String,
    /// The exact version of Kubernetes, such as `v1.34.3`.
    pub version: Option<String>,
    /// The node image, on a provider that has one.
    pub image: Option<String>,
    /// The nodes, with the control plane first.
    pub nodes: Vec<Node>,
    /// Whether the API server answers.
    pub api_answers: bool,
    /// Whether the cluster's DNS is ready.
    pub dns_ready: bool,
    /// Whether the ports that its spec publishes are open.
    pub ports_are_open: bool,
    /// The ways from this computer into the cluster.
    pub links: Vec<Link>,
    /// The other tool that made it, if one did.
    pub made_by: Option<String>,
    /// What the service says of the cluster, if it is a managed one.
    pub managed: Option<ManagedStatus>,
}

/// A way from this computer into a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct Link {
    /// The address, such as `http://127.0.0.1:8080` or `udp://127.0.0.1:53`.
    pub url: String,
    /// Where it leads, in words.
    pub target: String,
}

impl Link {
    /// Returns whether a browser can open the link.
    pub fn is_for_browser(&self) -> bool {
        self.url.starts_with("http://") || self.url.starts_with("https://")
    }
}

/// A registry on this computer that clusters pull from.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Registry {
    /// The registry's port on loopback.
    pub port: u16,
    /// The image that the registry runs.
    pub image: String,
    /// Whether its container runs.
    pub is_running: bool,
}

/// A cluster as a managed service describes it, which is in pools and not in nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ManagedStatus {
    /// The state of the cluster as a whole.
    pub state: ServiceState,
    /// What the service is doing while `state` is `Working`, if the provider has classified that. It is neither stored
    /// nor shown. Read it through [`Self::is_stopping`] and [`Self::is_deleting`].
    #[serde(skip)]
    pub activity: Activity,
    /// The spec that the cluster would match now.
    pub spec: Spec,
    /// All of the cluster's labels, whoever set them.
    pub labels: Labels,
    /// The releases that it can be upgraded to. Only an inspection fills this in.
    pub upgrades: Vec<Release>,
    /// Whether some pool runs an older release than the control plane.
    pub has_lagging_pools: bool,
    /// What the provider needs to check a change. It is neither stored nor shown.
    #[serde(skip)]
    pub native: serde_json::Value,
}

impl ManagedStatus {
    /// Returns whether the service is stopping the cluster.
    pub fn is_stopping(&self) -> bool {
        self.is_working_on(Activity::Stopping, "stop")
    }

    /// Returns whether the service is deleting the cluster.
    pub fn is_deleting(&self) -> bool {
        self.is_working_on(Activity::Deleting, "delet")
    }

    /// Returns whether the work under way is this `activity`. A provider need not set the field, so the service's own
    /// word for the work counts too, if it contains `stem`.
    fn is_working_on(&self, activity: Activity, stem: &str) -> bool {
        let ServiceState::Working(word) = &self.state else { return false };
        self.activity == activity || word.to_lowercase().contains(stem)
    }
}

/// The state of a managed cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ServiceState {
    /// The cluster runs, and the service is doing nothing to it.
    Ready,
    /// The cluster is stopped.
    Stopped,
    /// The service is changing the cluster. This holds the service's own word for that, to be shown.
    Working(String),
    /// The service's last change failed. This holds the service's own word for that.
    Failed(String),
    /// The cluster cannot be seen, but may well exist. This holds the reason.
    Hidden(String),
    /// The cluster does not exist.
    #[default]
    Gone,
}

/// The kind of work that a managed service is doing on a cluster, as far as Skerry acts on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    /// The cluster will be stopped when the work ends.
    Stopping,
    /// The cluster will be gone when the work ends.
    Deleting,
    /// The service is doing something else or nothing, or the provider does not say.
    #[default]
    Other,
}

/// A cluster of the account that this home does not manage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct UnmanagedCluster {
    /// The service's id for the cluster.
    pub handle: String,
    /// The name that it has at the service.
    pub name: String,
    /// The name that it would have in Skerry.
    pub suggested_name: String,
    /// The labels that it has at the service.
    pub labels: Labels,
    /// The spec that it would match now.
    pub spec: Spec,
    /// What is paid for, such as `2 nodes, 4 cores`.
    pub billing: String,
    /// Whether a Skerry with another home manages it.
    pub is_claimed: bool,
    /// Why it cannot be adopted, if it cannot.
    pub obstacle: Option<String>,
    /// What the user should know before adopting it.
    pub warnings: Vec<String>,
    /// Its id, if it is this home's but may have lost its record.
    pub own_id: Option<String>,
}

/// One node, as a survey finds it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Node {
    /// The name of the node.
    pub name: String,
    /// The name of its pool. The control plane has none.
    pub pool: Option<String>,
    /// How far the node is up.
    pub state: NodeState,
    /// Its IP address, if it has one.
    pub address: Option<String>,
}

/// How far a node is up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum NodeState {
    /// Kubernetes reports it as ready.
    Ready,
    /// Its machine runs, but Kubernetes does not report it as ready.
    NotReady,
    /// It lacks nothing but the pod network that the user is to install.
    NoNetwork,
    /// Its machine is stopped.
    Stopped,
    /// Its machine is gone, though its data may remain.
    #[default]
    Missing,
}

impl NodeState {
    /// Returns whether the node is as far as Skerry can take it.
    pub fn is_healthy(self) -> bool {
        matches!(self, Self::Ready | Self::NoNetwork)
    }

    /// Returns whether the node's machine runs.
    pub fn is_up(self) -> bool {
        self.is_healthy() || self == Self::NotReady
    }
}

impl Observed {
    /// Returns whether every node is in this state.
    pub fn all_nodes_are(&self, state: NodeState) -> bool {
        self.nodes.iter().all(|node| node.state == state)
    }
}

/// What a running node uses now, and may use.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct NodeUsage {
    /// The name of the node.
    pub name: String,
    /// The processor time that it uses, in thousandths of a core.
    pub millicores: u32,
    /// The processor time that it may use, in thousandths of a core.
    pub millicores_limit: u32,
    /// The memory that it uses, without the file cache.
    pub memory_bytes: u64,
    /// The memory that it may use.
    pub memory_bytes_limit: u64,
    /// The number of its pods, if that is known.
    pub pods: Option<u32>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn working(word: &str, activity: Activity) -> ManagedStatus {
        ManagedStatus { state: ServiceState::Working(word.into()), activity, ..ManagedStatus::default() }
    }

    #[test]
    fn work_is_known_by_its_activity_or_by_the_services_word() {
        assert!(working("Halting", Activity::Stopping).is_stopping());
        assert!(working("Removing", Activity::Deleting).is_deleting());
        assert!(working("Stopping", Activity::Other).is_stopping());
        assert!(working("TO-BE-DELETED", Activity::Other).is_deleting());

        let scaling = working("Scaling", Activity::Other);
        assert!(!scaling.is_stopping() && !scaling.is_deleting());
    }

    #[test]
    fn a_failed_deletion_is_not_under_way() {
        let state = ServiceState::Failed("deletion-failed".into());
        assert!(!ManagedStatus { state, ..ManagedStatus::default() }.is_deleting());
    }
}
