//! The drafts of a cluster and of its node pools.

use serde::{Deserialize, Serialize};
use specta::Type;

use super::addon::{AddonDraft, read_addons};
use super::docker::{DockerDraft, NodeDraft};
use super::reader::optional_text;
use crate::error::{Problem, ValueError};
use crate::spec::fields::pool_field;
use crate::spec::model::{
    AksOptions, AksPoolOptions, ApprovalMode, Cluster, GridscaleOptions, NodePool, Spec, Timeouts,
};
use crate::spec::rules::Checker;
use crate::spec::values::names::check_cluster_name;
use crate::spec::values::{Taint, label_texts, parse_count, parse_switch};
use crate::text::{quoted, stated, written};

/// A cluster or a ready pool as it was typed. An empty text stands for a field that was left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    /// The name of the cluster or the ready pool.
    pub name: String,
    /// The cluster's labels, each as `key=value`.
    pub labels: Vec<String>,
    /// The name of the connection.
    pub connection: String,
    /// The release of Kubernetes, such as `1.34`.
    pub release: String,
    /// The cluster's lifetime, such as `2h`.
    pub ttl: String,
    /// The value of `approval`.
    pub approval: String,
    /// The node image, which a file states as `docker.image`.
    pub image: String,
    /// The value of `timeouts.create`.
    pub create_timeout: String,
    /// The value of `timeouts.update`.
    pub update_timeout: String,
    /// The value of `timeouts.delete`.
    pub delete_timeout: String,
    /// The value of `timeouts.drain`.
    pub drain_timeout: String,
    /// The value of `gridscale.clusterCidr`.
    pub cluster_cidr: String,
    /// The value of `gridscale.surgeNode`.
    pub surge_node: String,
    /// The value of `aks.location`.
    pub location: String,
    /// The value of `aks.resourceGroup`.
    pub resource_group: String,
    /// The options under `docker`, but for the image.
    pub docker: DockerDraft,
    /// The groups of identical workers.
    pub node_pools: Vec<PoolDraft>,
    /// What is installed into the cluster.
    pub addons: Vec<AddonDraft>,
    /// The sizes, if this is a ready pool. The other fields then describe its members.
    pub stock: Option<ReadyPoolDraft>,
}

/// A node pool as it was typed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct PoolDraft {
    /// The name of the pool.
    pub name: String,
    /// The number of nodes. Empty means one.
    pub count: String,
    /// The value of the pool's own `minCount`.
    pub min_nodes: String,
    /// The value of the pool's own `maxCount`.
    pub max_nodes: String,
    /// The cores of each node, such as `2` or `500m`.
    pub cores: String,
    /// The memory of each node, such as `2Gi`.
    pub memory: String,
    /// The size of each node's disk, such as `30Gi`.
    pub storage: String,
    /// The service's name for the kind of disk.
    pub storage_type: String,
    /// The service's name for the kind of machine.
    pub machine_type: String,
    /// The value of `aks.mode`.
    pub mode: String,
    /// The value of `aks.minCount`.
    pub min_count: String,
    /// The value of `aks.maxCount`.
    pub max_count: String,
    /// The nodes' labels, each as `key=value`.
    pub labels: Vec<String>,
    /// The nodes' taints, each as `key=value:Effect`.
    pub taints: Vec<String>,
    /// The options under the pool's `docker`.
    pub docker: NodeDraft,
}

/// The sizes of a ready pool as they were typed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ReadyPoolDraft {
    /// How many members are kept unclaimed. Empty means one.
    pub size: String,
    /// The most members, claimed ones included.
    pub max_size: String,
}

impl Draft {
    /// Reads every field. Invalid ones are left out of the cluster, so that the rest can still be checked.
    pub fn read(&self) -> (Cluster, Vec<Problem>) {
        let mut checker = Checker::default();
        let name = self.name.trim();
        checker.keep("metadata.name", check_cluster_name(name));
        let labels = checker.labels("metadata.labels", &self.labels);
        let spec = Spec {
            connection: optional_text(&self.connection),
            release: checker.optional("spec.release", &self.release, str::parse),
            ttl: checker.optional("spec.ttl", &self.ttl, str::parse),
            approval: checker.optional("spec.approval", &self.approval, parse_approval),
            timeouts: Timeouts {
                create: checker.optional("spec.timeouts.create", &self.create_timeout, str::parse),
                update: checker.optional("spec.timeouts.update", &self.update_timeout, str::parse),
                delete: checker.optional("spec.timeouts.delete", &self.delete_timeout, str::parse),
                drain: checker.optional("spec.timeouts.drain", &self.drain_timeout, str::parse),
            },
            docker: self.docker.read(&self.image, &mut checker),
            gridscale: GridscaleOptions {
                cluster_cidr: optional_text(&self.cluster_cidr),
                surge_node: checker.optional("spec.gridscale.surgeNode", &self.surge_node, parse_switch),
            },
            aks: AksOptions {
                location: optional_text(&self.location),
                resource_group: optional_text(&self.resource_group),
            },
            node_pools: self
                .node_pools
                .iter()
                .enumerate()
                .map(|(index, pool)| pool.read(index, &mut checker))
                .collect(),
            addons: read_addons(&self.addons, &mut checker),
        };
        checker.conflicts(&spec);
        (Cluster { name: name.into(), labels, spec }, checker.problems)
    }
}

fn parse_approval(text: &str) -> Result<ApprovalMode, ValueError> {
    ApprovalMode::from_name_ignoring_case(text).ok_or_else(|| {
        ValueError::new(
            format!("approval cannot be {}.", quoted(text)),
            "Write manual, or leave it out to let harmless changes be applied unasked.",
        )
    })
}

impl PoolDraft {
    fn read(&self, index: usize, checker: &mut Checker) -> NodePool {
        let field = |key| pool_field(index, key);
        let name = self.name.trim();
        checker.pool_name(index, name);
        let count = stated(&self.count).map_or(Ok(1), parse_count);
        NodePool {
            name: name.into(),
            count: checker.keep(&field("count"), count).unwrap_or(0),
            min_count: checker.optional(&field("minCount"), &self.min_nodes, parse_count),
            max_count: checker.optional(&field("maxCount"), &self.max_nodes, parse_count),
            cores: checker.optional(&field("cores"), &self.cores, str::parse),
            memory: checker.optional(&field("memory"), &self.memory, str::parse),
            storage: checker.optional(&field("storage"), &self.storage, str::parse),
            storage_type: optional_text(&self.storage_type),
            machine_type: optional_text(&self.machine_type),
            aks: AksPoolOptions {
                // An unknown mode is kept, and refused with the other values that a provider does not offer.
                mode: stated(&self.mode).map(str::to_lowercase),
                min_count: checker.optional(&field("aks.minCount"), &self.min_count, parse_count),
                max_count: checker.optional(&field("aks.maxCount"), &self.max_count, parse_count),
            },
            labels: checker.labels(&field("labels"), &self.labels),
            taints: checker.taints(&field("taints"), &self.taints),
            docker: self.docker.read(&field("docker"), checker),
        }
    }
}

impl From<&NodePool> for PoolDraft {
    fn from(pool: &NodePool) -> Self {
        Self {
            name: pool.name.clone(),
            count: pool.count.to_string(),
            min_nodes: written(&pool.min_count),
            max_nodes: written(&pool.max_count),
            cores: written(&pool.cores),
            memory: written(&pool.memory),
            storage: written(&pool.storage),
            storage_type: written(&pool.storage_type),
            machine_type: written(&pool.machine_type),
            mode: written(&pool.aks.mode),
            min_count: written(&pool.aks.min_count),
            max_count: written(&pool.aks.max_count),
            labels: label_texts(&pool.labels),
            taints: pool.taints.iter().map(Taint::to_string).collect(),
            docker: (&pool.docker).into(),
        }
    }
}

impl From<&Cluster> for Draft {
    fn from(Cluster { name, labels, spec }: &Cluster) -> Self {
        Self {
            name: name.clone(),
            labels: label_texts(labels),
            connection: written(&spec.connection),
            release: written(&spec.release),
            ttl: written(&spec.ttl),
            approval: written(&spec.approval),
            stock: None,
            addons: spec.addons.iter().map(AddonDraft::from).collect(),
            image: written(&spec.docker.image),
            docker: (&spec.docker).into(),
            create_timeout: written(&spec.timeouts.create),
            drain_timeout: written(&spec.timeouts.drain),
            update_timeout: written(&spec.timeouts.update),
            delete_timeout: written(&spec.timeouts.delete),
            cluster_cidr: written(&spec.gridscale.cluster_cidr),
            surge_node: written(&spec.gridscale.surge_node),
            location: written(&spec.aks.location),
            resource_group: written(&spec.aks.resource_group),
            node_pools: spec.node_pools.iter().map(PoolDraft::from).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(name: &str, memory: &str) -> PoolDraft {
        PoolDraft { name: name.into(), memory: memory.into(), ..PoolDraft::default() }
    }

    #[test]
    fn reports_every_problem_with_its_field() {
        let reserved = PoolDraft { labels: vec!["skerry.dev/pool=x".into()], ..pool("web", "") };
        let draft = Draft {
            name: "Bad".into(),
            release: "new".into(),
            node_pools: vec![pool("web", "lots"), reserved],
            ..Draft::default()
        };
        let fields: Vec<_> = draft.read().1.into_iter().map(|problem| problem.field).collect();
        assert_eq!(
            fields,
            [
                "metadata.name",
                "spec.release",
                "spec.nodePools[0].memory",
                "spec.nodePools[1].name",
                "spec.nodePools[1].labels[0]"
            ]
        );
    }

    #[test]
    fn a_cluster_survives_the_trip_through_a_form() {
        let web = PoolDraft {
            cores: "500m".into(),
            labels: vec!["tier=web".into()],
            taints: vec!["a=b:NoSchedule".into()],
            ..pool("web", "1.5 GB")
        };
        let draft =
            Draft { name: "a".into(), release: "1.30".into(), node_pools: vec![web], ..Draft::default() };
        let (cluster, problems) = draft.read();
        assert_eq!(problems, []);
        assert_eq!(cluster.spec.node_pools[0].count, 1);
        assert_eq!(Draft::from(&cluster).read(), (cluster, vec![]));
    }

    #[test]
    fn a_cluster_from_elsewhere_is_checked_as_its_draft_would_be() {
        let mut pool = NodePool { name: "Web_1".into(), count: 300, ..NodePool::default() };
        pool.labels.extend([("a b".into(), "c".into()), ("skerry.dev/pool".into(), "x".into())]);
        pool.taints =
            ["b:NoExecute", "a:NoSchedule", "b=c:NoExecute"].map(|text| text.parse().unwrap()).into();
        pool.memory = Some(crate::spec::values::ByteSize(1_000_000_000));
        pool.machine_type = Some(String::new());
        pool.aks.mode = Some("System".into());
        let spec = Spec { node_pools: vec![pool.clone(), pool], ..Spec::default() };
        let cluster = Cluster { name: "a".into(), spec, ..Cluster::default() };
        let expected = Draft::from(&cluster).read();
        assert_eq!(expected.1.len(), 10);
        assert_eq!(cluster.checked(), expected);
    }
}
