//! Creates resources, and watches them become Ready.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use kube::ResourceExt;
use kube::api::PostParams;
use kube::runtime::{WatchStreamExt, watcher};
use serde::Serialize;
use skerry_crds::claim::ClusterClaim;
use skerry_crds::cluster::ClusterResource;
use skerry_crds::conditions::READY;
use skerry_fake_hub::{Hub, Kind};

const PARALLEL_CREATES: usize = 100;
/// The benchmark fails if nothing changes for this long.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

pub trait Readiness: Kind + Serialize + Send + 'static {
    fn is_ready(&self) -> bool;
}

impl Readiness for ClusterResource {
    fn is_ready(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.conditions.holds(READY))
    }
}

impl Readiness for ClusterClaim {
    fn is_ready(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.conditions.holds(READY))
    }
}

/// Returns the resources as they were when each became Ready.
pub fn create_and_await<K: Readiness>(hub: &Hub, resources: &[K]) -> Vec<K> {
    let (api, parameters) = (hub.api::<K>(), PostParams::default());
    let names: HashSet<_> = resources.iter().map(ResourceExt::name_any).collect();
    // One resource is watched by its name, as `kubectl wait` does.
    let config = match resources {
        [only] => watcher::Config::default().fields(&format!("metadata.name={}", only.name_any())),
        _ => watcher::Config::default(),
    };
    let creating = stream::iter(resources)
        .map(|resource| api.create(&parameters, resource))
        .buffer_unordered(PARALLEL_CREATES)
        .try_for_each(|_| async { Ok(()) });
    let watching = async {
        let mut changes = watcher(api.clone(), config).default_backoff().applied_objects().boxed();
        let mut ready = HashMap::new();
        while ready.len() < names.len() {
            let next = tokio::time::timeout(STALL_TIMEOUT, changes.next()).await;
            let change = next.expect("the operator to go on").unwrap().ok();
            let wanted = change.filter(|it| it.is_ready() && names.contains(&it.name_any()));
            ready.extend(wanted.map(|it| (it.name_any(), it)));
        }
        Ok(ready.into_values().collect())
    };
    hub.block_on(Box::pin(futures::future::try_join(creating, watching))).unwrap().1
}
