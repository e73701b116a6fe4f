//! A spec as typed. Forms and flags fill in a draft, so all are read by the same rules.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::error::{Problem, ValueError};
use crate::spec::draft::addon::AddonDraft;
use crate::spec::draft::docker::{DockerDraft, NodeDraft, parse_switch};
use crate::spec::model::{AksOptions, AksPoolOptions, Cluster, GridscaleOptions, NodePool, Spec, Timeouts};
use crate::spec::ready_pool::ReadyPoolDraft;
use crate::spec::values::labels::{Labels, Taint, is_reserved, label_texts, parse_label};
use crate::spec::values::names::{check_cluster_name, check_pool_name};
use crate::text::quoted;

/// An empty text stands for a field that was left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    pub name: String,
    pub labels: Vec<String>,
    pub connection: String,
    pub release: String,
    pub ttl: String,
    pub image: String,
    pub create_timeout: String,
    pub update_timeout: String,
    pub delete_timeout: String,
    pub drain_timeout: String,
    pub cluster_cidr: String,
    pub surge_node: String,
    pub location: String,
    pub resource_group: String,
    pub docker: DockerDraft,
    pub node_pools: Vec<PoolDraft>,
    pub addons: Vec<AddonDraft>,
    /// Present if this is a ready pool, whose members get the rest.
    pub stock: Option<ReadyPoolDraft>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct PoolDraft {
    pub name: String,
    pub count: String,
    /// The pool's own `minCount` and `maxCount`. Those under `aks` are `min_count` and `max_count`.
    pub min_nodes: String,
    pub max_nodes: String,
    pub cores: String,
    pub memory: String,
    pub storage: String,
    pub storage_type: String,
    pub machine_type: String,
    pub mode: String,
    pub min_count: String,
    pub max_count: String,
    pub labels: Vec<String>,
    pub taints: Vec<String>,
    pub docker: NodeDraft,
}

pub fn pool_field(index: usize, field: &str) -> String {
    format!("spec.nodePools[{index}].{field}")
}

impl Draft {
    /// Reads every field. Faulty ones are left out of the cluster, so that the rest can still be checked.
    pub fn read(&self) -> (Cluster, Vec<Problem>) {
        let mut reader = Reader::default();
        let name = self.name.trim();
        reader.keep("metadata.name", check_cluster_name(name));
        let labels = reader.labels("metadata.labels", &self.labels);
        let spec = Spec {
            connection: stated(&self.connection).map(String::from),
            release: reader.optional("spec.release", &self.release),
            ttl: reader.optional("spec.ttl", &self.ttl),
            timeouts: Timeouts {
                create: reader.optional("spec.timeouts.create", &self.create_timeout),
                update: reader.optional("spec.timeouts.update", &self.update_timeout),
                delete: reader.optional("spec.timeouts.delete", &self.delete_timeout),
                drain: reader.optional("spec.timeouts.drain", &self.drain_timeout),
            },
            docker: reader.docker(&self.image, &self.docker),
            gridscale: GridscaleOptions {
                cluster_cidr: stated(&self.cluster_cidr).map(String::from),
                surge_node: stated(&self.surge_node)
                    .and_then(|text| reader.keep("spec.gridscale.surgeNode", parse_switch(text))),
            },
            aks: AksOptions {
                location: stated(&self.location).map(String::from),
                resource_group: stated(&self.resource_group).map(String::from),
            },
            node_pools: self
                .node_pools
                .iter()
                .enumerate()
                .map(|(index, pool)| reader.pool(index, pool))
                .collect(),
            addons: reader.addons(&self.addons),
        };
        reader.problems.extend(spec.docker_conflicts());
        (Cluster { name: name.into(), labels, spec }, reader.problems)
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

pub(crate) fn stated(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

/// A form's list may hold blanks, as after a trailing comma.
pub(crate) fn entries(texts: &[String]) -> impl Iterator<Item = (usize, &str)> {
    texts.iter().enumerate().filter_map(|(index, text)| Some((index, stated(text)?)))
}

pub(crate) fn written(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn parse_count(text: &str) -> Result<u32, ValueError> {
    match stated(text) {
        None => Ok(1),
        Some(text) => text.parse().map_err(|_| {
            ValueError::new(
                format!("{} is not a number of nodes.", quoted(text)),
                "Write a whole number, 0 or more.",
            )
        }),
    }
}

#[derive(Default)]
pub(crate) struct Reader {
    pub problems: Vec<Problem>,
    pool_names: std::collections::HashSet<String>,
}

impl Reader {
    pub fn keep<T>(&mut self, field: &str, value: Result<T, ValueError>) -> Option<T> {
        value.map_err(|fault| self.problems.push(fault.at(field))).ok()
    }

    pub fn optional<T: FromStr<Err = ValueError>>(&mut self, field: &str, text: &str) -> Option<T> {
        self.keep(field, stated(text)?.parse())
    }

    fn bound(&mut self, field: &str, text: &str) -> Option<u32> {
        self.keep(field, parse_count(stated(text)?))
    }

    pub fn twice(&mut self, field: &str, what: &str, name: &str) {
        let message = format!("The {what} {} appears twice.", quoted(name));
        self.problems.push(Problem::new(field, message, "Remove or rename one of them."));
    }

    fn refuse_reserved(&mut self, field: &str, key: &str) {
        if is_reserved(key) {
            let message = format!("{key} is set by Skerry or Kubernetes.");
            self.problems.push(Problem::new(field, message, "Use a key of your own."));
        }
    }

    pub fn labels(&mut self, field: &str, texts: &[String]) -> Labels {
        let mut labels = Labels::new();
        for (index, text) in entries(texts) {
            let field = format!("{field}[{index}]");
            let Some((key, value)) = self.keep(&field, parse_label(text)) else { continue };
            self.refuse_reserved(&field, &key);
            if labels.insert(key.clone(), value).is_some() {
                self.twice(&field, "label", &key);
            }
        }
        labels
    }

    fn taints(&mut self, field: &str, texts: &[String]) -> Vec<Taint> {
        let mut seen = std::collections::HashSet::new();
        let mut taints = Vec::new();
        for (index, text) in entries(texts) {
            let field = format!("{field}[{index}]");
            let Some(taint) = self.keep(&field, text.parse::<Taint>()) else { continue };
            self.refuse_reserved(&field, &taint.key);
            if !seen.insert((taint.key.clone(), taint.effect.clone())) {
                self.twice(&field, "taint", &taint.key);
            }
            taints.push(taint);
        }
        // Their order means nothing, so it must not count as a change.
        taints.sort();
        taints
    }

    fn pool(&mut self, index: usize, draft: &PoolDraft) -> NodePool {
        let field = |name| pool_field(index, name);
        let name = draft.name.trim();
        self.keep(&field("name"), check_pool_name(name));
        if !name.is_empty() && !self.pool_names.insert(name.into()) {
            self.twice(&field("name"), "pool", name);
        }
        NodePool {
            name: name.into(),
            count: self.keep(&field("count"), parse_count(&draft.count)).unwrap_or(0),
            min_count: self.bound(&field("minCount"), &draft.min_nodes),
            max_count: self.bound(&field("maxCount"), &draft.max_nodes),
            cores: self.optional(&field("cores"), &draft.cores),
            memory: self.optional(&field("memory"), &draft.memory),
            storage: self.optional(&field("storage"), &draft.storage),
            storage_type: stated(&draft.storage_type).map(String::from),
            machine_type: stated(&draft.machine_type).map(String::from),
            aks: AksPoolOptions {
                mode: stated(&draft.mode).map(str::to_lowercase),
                min_count: self.bound(&field("aks.minCount"), &draft.min_count),
                max_count: self.bound(&field("aks.maxCount"), &draft.max_count),
            },
            labels: self.labels(&field("labels"), &draft.labels),
            taints: self.taints(&field("taints"), &draft.taints),
            docker: self.node_options(&field("docker"), &draft.docker),
        }
    }
}

impl Cluster {
    /// Checks a cluster that did not come from a draft, by the rules that a draft is read by.
    /// Returns it in its canonical form, with every problem.
    pub fn checked(self) -> (Self, Vec<Problem>) {
        Draft::from(&self).read()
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
}
