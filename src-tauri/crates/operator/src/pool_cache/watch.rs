//! Keeps the cache current.

use std::fmt::Debug;
use std::future::ready;

use futures::StreamExt;
use futures::stream::BoxStream;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{Secret, Service};
use kube::Resource;
use kube::core::{ObjectMeta, PartialObjectMeta};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{Config, Event, watcher};
use serde::de::DeserializeOwned;
use skerry_core::error::LogError;
use skerry_crds::names::{CLAIM_LABEL, CLUSTER_LABEL, POOL_LABEL, kubeconfig_secret};
use tokio::sync::Notify;

use super::{BATCH_DELAY, Cached, Claim, Member, Pool, PoolCache};
use crate::context::Context;

/// A page is held whole while it is read, so a small one keeps the memory low at the start.
const PAGE_SIZE: u32 = 100;

impl PoolCache {
    /// Watches for ever. `controllers` is run alongside, from the moment at which the cache is complete.
    pub async fn serve(&self, context: &Context, controllers: impl Future<Output = ()>) {
        let listed = [(); 3].map(|()| Notify::new());
        let once_listed = async {
            for table in &listed {
                table.notified().await;
            }
            controllers.await;
        };
        let claim_of_copy = |copy: &ObjectMeta| copy.labels.as_ref()?.get(CLAIM_LABEL).cloned();
        tokio::join!(
            self.follow::<Pool>(context, "", &listed[0]),
            self.follow::<Member>(context, POOL_LABEL, &listed[1]),
            self.follow::<Claim>(context, "", &listed[2]),
            self.wake_claims::<Secret>(context, CLAIM_LABEL, claim_of_copy),
            self.wake_claims::<Service>(context, CLAIM_LABEL, claim_of_copy),
            self.wake_claims::<Secret>(context, CLUSTER_LABEL, |secret| self.claim_of_kubeconfig(secret)),
            once_listed,
        );
    }

    /// Keeps a table of the resources with this label.
    async fn follow<T: Cached>(&self, context: &Context, label: &str, listed: &Notify) {
        let mut events = watch::<T::Resource>(context, label);
        while let Some(event) = events.next().await {
            match event {
                Event::Init => T::table(&mut self.tables()).begin_listing(),
                Event::InitApply(it) | Event::Apply(it) => self.update::<T, _>(|table| table.observe(&it)),
                Event::Delete(it) => self.update::<T, _>(|table| table.observe_deletion(&it)),
                Event::InitDone => {
                    self.update::<T, _>(|table| table.finish_listing());
                    listed.notify_one();
                }
            }
        }
    }

    /// Queues the claim that an object with this label matters to, whenever that changes. Only metadata is sent.
    async fn wake_claims<K>(
        &self,
        context: &Context,
        label: &str,
        claim_of: impl Fn(&ObjectMeta) -> Option<String>,
    ) where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + Send + 'static,
    {
        let mut events = watch::<PartialObjectMeta<K>>(context, label);
        while let Some(event) = events.next().await {
            if let Event::InitApply(object) | Event::Apply(object) | Event::Delete(object) = event
                && let Some(claim) = claim_of(&object.metadata)
            {
                self.claims.add(&claim, BATCH_DELAY);
            }
        }
    }

    fn claim_of_kubeconfig(&self, secret: &ObjectMeta) -> Option<String> {
        let cluster = secret.labels.as_ref()?.get(CLUSTER_LABEL)?;
        let member = self.tables().members.get(cluster)?;
        let binding = member.binding().filter(|_| secret.name == Some(kubeconfig_secret(cluster)))?;
        Some(binding.claim.clone())
    }
}

fn watch<K>(context: &Context, label: &str) -> BoxStream<'static, Event<K>>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
    K: Clone + Debug + DeserializeOwned + Send + 'static,
{
    let events = watcher(context.api(), Config::default().labels(label).page_size(PAGE_SIZE));
    events
        .default_backoff()
        .filter_map(|event| ready(event.or_log(&format!("watching {}", K::plural(&())))))
        .boxed()
}
