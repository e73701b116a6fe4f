//! The list of clusters: the store's intent joined with what the providers see.

use std::collections::BTreeMap;

use futures::future::join_all;
use serde::Serialize;
use skerry_core::labels::Labels;
use skerry_core::observed::{Node, Observed, Survey};
use skerry_core::release::Release;
use skerry_core::spec::{Cluster, NodePool};
use skerry_core::{Error, Result};
use specta::Type;

use crate::Engine;
use crate::operation::{Operation, OperationStatus};
use crate::planning::require_place;
use crate::status::{self, Status};
use crate::store::{Phase, Record, Snapshot, Template};

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub clusters: Vec<ClusterView>,
    /// Creates that failed and left nothing behind, until they are dismissed or tried again.
    pub failed_creates: Vec<Operation>,
    pub templates: Vec<Template>,
    /// Why a connection does not answer.
    pub outages: Vec<Error>,
    /// Grows whenever an operation ends.
    pub ended_operations: u32,
    /// The last successful creates, oldest first.
    pub create_times_ms: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ClusterView {
    pub name: String,
    pub status: Status,
    /// Why the status is not a healthy one, or else why the last operation failed.
    pub trouble: Option<Error>,
    pub id: String,
    pub connection: String,
    pub runs_on: String,
    pub release: Option<Release>,
    pub version: Option<String>,
    pub image: Option<String>,
    pub labels: Labels,
    pub node_pools: Vec<NodePool>,
    /// How many nodes it should have, the control plane included.
    pub node_count: u32,
    pub nodes: Vec<Node>,
    pub context: String,
    /// The path of its own kubeconfig.
    pub kubeconfig: Option<String>,
    pub created_at: Option<String>,
    /// The running operation, or else the last one.
    pub operation: Option<Operation>,
}

/// What every connection answered, and what the store held just before they were asked.
pub(crate) struct Sight {
    pub surveys: BTreeMap<&'static str, Result<Survey>>,
    pub before: Snapshot,
}

impl Engine {
    pub async fn overview(&self) -> Result<Overview> {
        let sight = self.look().await?;
        Ok(self.compose(&sight, &sight.before, &self.store.records()?))
    }

    pub async fn cluster(&self, name: &str) -> Result<ClusterView> {
        let found = self.overview().await?.clusters.into_iter().find(|cluster| cluster.name == name);
        found.ok_or_else(|| self.no_such_cluster(name))
    }

    pub(crate) async fn look(&self) -> Result<Sight> {
        self.find_interrupted()?;
        let before = self.store.snapshot()?;
        let targets: Vec<_> = before.records.iter().map(|record| self.target_of(record)).collect();
        let surveys =
            self.providers.iter().map(|(name, provider)| async { (*name, provider.survey(&targets).await) });
        Ok(Sight { surveys: join_all(surveys).await.into_iter().collect(), before })
    }

    /// `since` holds records made after the snapshot, whose resources the survey may have seen.
    pub(crate) fn compose(&self, sight: &Sight, snapshot: &Snapshot, since: &[Record]) -> Overview {
        let latest = |name: &str| snapshot.latest.iter().find(|operation| operation.cluster == name);
        let mut clusters: Vec<_> = snapshot
            .records
            .iter()
            .map(|record| self.recorded(record, sight, latest(&record.cluster.name)))
            .collect();
        let is_known = |id: &str| {
            [&snapshot.records, &sight.before.records, since]
                .into_iter()
                .flatten()
                .any(|record| record.id == id)
        };
        for (connection, survey) in &sight.surveys {
            for observed in
                survey.iter().flat_map(|survey| &survey.clusters).filter(|observed| !is_known(&observed.id))
            {
                let mut cluster = Cluster { name: observed.name.clone(), ..Cluster::default() };
                cluster.spec.connection = Some((*connection).into());
                let view = self.view(&observed.id, &cluster, Some(observed), status::unrecorded());
                clusters.push(ClusterView { node_count: observed.nodes.len() as u32, ..view });
            }
        }
        clusters.sort_by(|one, other| one.name.cmp(&other.name));
        let left_nothing = |operation: &&Operation| {
            operation.status == OperationStatus::Failed
                && clusters.iter().all(|cluster| cluster.name != operation.cluster)
        };
        Overview {
            failed_creates: snapshot.latest.iter().filter(left_nothing).cloned().collect(),
            clusters,
            templates: snapshot.templates.clone(),
            outages: sight.surveys.values().filter_map(|survey| survey.as_ref().err().cloned()).collect(),
            ended_operations: snapshot.ended,
            create_times_ms: snapshot.create_times_ms.clone(),
        }
    }

    fn recorded(&self, record: &Record, sight: &Sight, latest: Option<&Operation>) -> ClusterView {
        let observed = match sight.surveys.get(record.cluster.spec.connection()) {
            Some(Ok(survey)) => require_place(record, &survey.place)
                .map(|()| survey.clusters.iter().find(|observed| observed.id == record.id)),
            Some(Err(error)) => Err(error.clone()),
            None => self.provider(&record.cluster.spec).map(|_| None),
        };
        let judgement = status::judge(record, latest, &observed);
        let view = self.view(&record.id, &record.cluster, observed.ok().flatten(), judgement);
        ClusterView {
            kubeconfig: view.kubeconfig.filter(|_| record.phase == Phase::Made),
            created_at: Some(record.created_at.clone()),
            operation: latest.cloned(),
            ..view
        }
    }

    fn view(
        &self,
        id: &str,
        cluster: &Cluster,
        observed: Option<&Observed>,
        judgement: (Status, Option<Error>),
    ) -> ClusterView {
        let Cluster { name, labels, spec } = cluster;
        let provider = self.provider(spec).ok();
        let version = observed.and_then(|observed| observed.version.clone());
        let kubeconfig = Some(self.home.kubeconfig(name)).filter(|path| path.exists());
        ClusterView {
            name: name.clone(),
            status: judgement.0,
            trouble: judgement.1,
            id: id.into(),
            connection: spec.connection().into(),
            runs_on: provider.map_or(spec.connection(), |provider| provider.title()).into(),
            release: version.as_deref().and_then(Release::of_version).or(spec.release),
            version,
            image: observed.and_then(|observed| observed.image.clone()),
            labels: labels.clone(),
            node_pools: spec.node_pools.clone(),
            node_count: spec.node_count(),
            nodes: observed.map(|observed| observed.nodes.clone()).unwrap_or_default(),
            context: provider.map(|provider| provider.context_name(name)).unwrap_or_default(),
            kubeconfig: kubeconfig.map(|path| path.display().to_string()),
            created_at: None,
            operation: None,
        }
    }
}
