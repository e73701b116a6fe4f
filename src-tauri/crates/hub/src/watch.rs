//! Follows one object, through short outages of the hub.

use std::marker::PhantomData;
use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use kube::ResourceExt;
use kube::api::{WatchEvent, WatchParams};
use skerry_core::{Code, Result};
use tokio::time::{Instant, sleep, timeout};

use crate::client::{Hub, Kind};

/// The object is read again after this long without news, which also lets the caller look at its own deadline.
const QUIET_TIME: Duration = Duration::from_secs(2);
const OUTAGE_PATIENCE: Duration = Duration::from_secs(60);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// The states of one object.
pub struct Watch<'a, K> {
    hub: &'a Hub,
    name: String,
    uid: Option<String>,
    /// The version that was returned last.
    seen: Option<String>,
    kind: PhantomData<K>,
}

impl<'a, K: Kind> Watch<'a, K> {
    pub fn of(hub: &'a Hub, object: &K) -> Self {
        Self { hub, name: object.name_any(), uid: object.uid(), seen: None, kind: PhantomData }
    }

    /// Returns the object, or `None` once it is gone. Each call but the first waits a while for it to change.
    pub async fn next(&mut self) -> Result<Option<K>> {
        if let Some(version) = self.seen.take()
            && matches!(timeout(QUIET_TIME, Box::pin(self.changes_after(&version))).await, Ok(false))
        {
            sleep(RETRY_INTERVAL).await;
        }
        let since = Instant::now();
        let mut was_denied = false;
        let object = loop {
            match self.hub.get::<K>(&self.name).await {
                Err(error) if error.code == Code::EngineUnavailable && since.elapsed() < OUTAGE_PATIENCE => {}
                // A token that has run out is replaced by the next request.
                Err(error) if error.code == Code::Denied && !was_denied => was_denied = true,
                answer => break answer?,
            }
            sleep(RETRY_INTERVAL).await;
        };
        self.seen = object.as_ref().and_then(ResourceExt::resource_version);
        Ok(object.filter(|object| object.uid() == self.uid))
    }

    /// Waits for the object to change, and returns `false` if it cannot be watched.
    async fn changes_after(&self, version: &str) -> bool {
        let Ok(api) = self.hub.api::<K>().await else { return false };
        let options =
            WatchParams::default().fields(&format!("metadata.name={}", self.name)).disable_bookmarks();
        let Ok(events) = api.watch(&options, version).await else { return false };
        !matches!(pin!(events).next().await, None | Some(Err(_) | Ok(WatchEvent::Error(_))))
    }
}
