//! Counts each cluster's failing pods for the list. It polls, so that no watch is held while nobody looks.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{RemoteHandle, join_all};
use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_core::lifecycle::status::Status;
use skerry_core::workloads::ClusterWorkloads;
use skerry_kubernetes::apps::failing_pods;
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, timeout};

use crate::inventory::feed::OverviewFeed;
use crate::inventory::views::{ClusterView, Overview};
use crate::state::store::clusters::Record;
use crate::workloads::WorkloadService;

/// How long a command waits for a count before it does without.
const COUNT_TIMEOUT: Duration = Duration::from_secs(2);
const LOCAL_INTERVAL: Duration = Duration::from_secs(10);
const MANAGED_INTERVAL: Duration = Duration::from_secs(30);
const MAX_INTERVAL: Duration = Duration::from_secs(120);
/// The pause after a count is at least this many times as long as the count took, so that a large cluster costs little.
const PAUSE_FACTOR: u32 = 50;

/// Returns whether the cluster's pods can be expected to run. While it changes, some fail for a moment.
fn is_countable(cluster: &ClusterView) -> bool {
    matches!(cluster.status, Status::Ready | Status::Degraded) && cluster.kubeconfig.is_some()
}

impl WorkloadService {
    /// Fills in the failing pods of each cluster that answers in time.
    pub async fn count_failing_pods(&self, clusters: &mut [ClusterView]) {
        self.finish_counts(clusters, HashMap::new()).await;
    }

    /// Awaits an overview, and fills in its failing pods. Local clusters are asked meanwhile, in case they run.
    pub async fn counted(
        self: &Arc<Self>,
        overview: impl Future<Output = Result<Overview>>,
    ) -> Result<Overview> {
        let mut begun = HashMap::new();
        for Record { id, cluster, .. } in self.store.records()? {
            if self.connections.is_local(cluster.spec.connection())
                && self.home.kubeconfig(&cluster.name).exists()
            {
                let service = self.clone();
                let (counting, count) =
                    async move { service.count_in_time(&cluster.name).await }.remote_handle();
                tokio::spawn(counting);
                begun.insert(id, count);
            }
        }
        let mut overview = overview.await?;
        self.finish_counts(&mut overview.clusters, begun).await;
        Ok(overview)
    }

    /// `begun` has the counts that are under way, by their clusters' ids. Those that are not needed end here.
    async fn finish_counts(
        &self,
        clusters: &mut [ClusterView],
        mut begun: HashMap<String, RemoteHandle<Option<u32>>>,
    ) {
        let counts = clusters.iter_mut().filter(|cluster| is_countable(cluster)).map(|cluster| {
            let count = begun.remove(&cluster.id);
            async move {
                cluster.failing_pods = match count {
                    Some(count) => count.await,
                    None => self.count_in_time(&cluster.name).await,
                };
            }
        });
        join_all(counts).await;
    }

    async fn count_in_time(&self, name: &str) -> Option<u32> {
        let count = timeout(COUNT_TIMEOUT, self.count(name)).await.or_debug("waiting for a count of pods")?;
        count.or_debug("counting failing pods")?
    }

    /// Passes an overview on with the failing pods filled in, until the last receiver is dropped.
    pub fn with_failing_pods(self: Arc<Self>, mut plain: OverviewFeed) -> OverviewFeed {
        let (sender, receiver) = watch::channel(None);
        let mut last_seen = self.last_seen.subscribe();
        let mut pollers = Pollers { service: self, tasks: JoinSet::new(), by_cluster: HashMap::new() };
        tokio::spawn(async move {
            loop {
                let mut overview = plain.borrow_and_update().clone();
                if let Some(Ok(overview)) = &mut overview {
                    pollers.follow(&overview.clusters);
                    let last_seen = last_seen.borrow_and_update();
                    for cluster in overview.clusters.iter_mut().filter(|cluster| is_countable(cluster)) {
                        cluster.failing_pods = last_seen.get(&cluster.id).map(ClusterWorkloads::failing_pods);
                    }
                }
                sender.send_if_modified(|old| std::mem::replace(old, overview) != *old);
                tokio::select! {
                    () = sender.closed() => return,
                    Ok(()) = plain.changed() => {}
                    Ok(()) = last_seen.changed() => {}
                }
            }
        });
        receiver
    }

    /// Keeps what was seen of a cluster, or forgets it.
    pub(super) fn remember(&self, id: &str, workloads: Option<ClusterWorkloads>) {
        let count = workloads.as_ref().map(ClusterWorkloads::failing_pods);
        self.last_seen.send_if_modified(|last_seen| {
            let before = match workloads {
                Some(workloads) => last_seen.insert(id.into(), workloads),
                None => last_seen.remove(id),
            };
            before.as_ref().map(ClusterWorkloads::failing_pods) != count
        });
    }

    async fn count(&self, name: &str) -> Result<Option<u32>> {
        let record = self.access.require_exportable(name)?;
        let Some(client) = self.unattended_client(&record).await? else { return Ok(None) };
        Ok(Some(failing_pods(&client.list_pods().await?, jiff::Timestamp::now())))
    }

    /// Looks at all of the workloads, and not only at the pods, so that their tab has something to open with.
    async fn look(&self, name: &str) -> Result<Option<ClusterWorkloads>> {
        let record = self.access.require_exportable(name)?;
        let Some(client) = self.unattended_client(&record).await? else { return Ok(None) };
        Ok(Some(self.describe(&record, &client.list().await?, &mut Default::default()).await))
    }

    async fn keep_counting(self: Arc<Self>, cluster: ClusterView) {
        let interval = if cluster.is_managed { MANAGED_INTERVAL } else { LOCAL_INTERVAL };
        loop {
            let start = Instant::now();
            let workloads = Box::pin(self.look(&cluster.name)).await.or_debug("counting failing pods");
            self.remember(&cluster.id, workloads.flatten());
            tokio::time::sleep((start.elapsed() * PAUSE_FACTOR).clamp(interval, MAX_INTERVAL)).await;
        }
    }
}

/// One task for each cluster that is counted. Dropping this ends them.
struct Pollers {
    service: Arc<WorkloadService>,
    tasks: JoinSet<()>,
    by_cluster: HashMap<String, AbortHandle>,
}

impl Pollers {
    fn follow(&mut self, clusters: &[ClusterView]) {
        let counted: Vec<_> = clusters.iter().filter(|cluster| is_countable(cluster)).collect();
        for (id, task) in self.by_cluster.extract_if(|id, _| counted.iter().all(|cluster| cluster.id != *id))
        {
            task.abort();
            self.service.remember(&id, None);
        }
        while self.tasks.try_join_next().is_some() {}
        for cluster in counted {
            let start = || self.tasks.spawn(self.service.clone().keep_counting(cluster.clone()));
            self.by_cluster.entry(cluster.id.clone()).or_insert_with(start);
        }
    }
}
