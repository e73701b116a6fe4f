//! Sets when a cluster expires. The keeper does the deleting.

use serde::Deserialize;
use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::lifecycle::state::Lifecycle;
use skerry_core::spec::values::Seconds;
use skerry_core::{Code, Error, Result};
use specta::Type;

use crate::operations::Operations;
use crate::state::clock::format_time;
use crate::state::lock::Lock;
use crate::state::store::clusters::Record;

/// A change to a cluster's lifetime. Lengths of time are text as the user typed it, such as `2h`.
#[derive(Clone, Debug, Deserialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum Extension {
    /// Adds to the time that is left.
    By(String),
    /// Sets the time that is left, also for a cluster that has been kept so far.
    FromNow(String),
    /// Keeps the cluster until the user deletes it.
    Forever,
}

impl Extension {
    /// Returns the length of time that it states.
    pub(super) fn length(&self) -> Result<Option<Seconds>> {
        let (Self::By(text) | Self::FromNow(text)) = self else { return Ok(None) };
        text.parse::<Seconds>().map(Some).map_err(|error| Error::invalid(vec![error.at("duration")]))
    }
}

pub(super) fn nothing_to_extend(name: &str, length: &str) -> Error {
    Error::new(Code::Invalid, format!("{name} is kept, so it has no lifetime to extend."))
        .remedy(format!("To give it one, run `skerry extend {name} {length} --from-now`."))
}

impl Operations {
    /// Starts the lifetime that the cluster's spec states, unless that is the one last acted on. This also applies to a
    /// create that was cut short, since its remains may be billed.
    pub fn start_lifetime(&self, name: &str, now: i64) -> Result<()> {
        let Some(Record { id, cluster, .. }) = self.store.record(name)? else {
            return Ok(());
        };
        let is_due = |ttl, lifecycle: &Lifecycle| {
            lifecycle.lifetime.ttl != ttl && lifecycle.unclaimed_in().is_none() && lifecycle.hub.is_none()
        };
        if is_due(cluster.spec.ttl, &self.store.lifecycle(&id)?) {
            self.store.change_cluster(&id, |record, lifecycle| {
                if is_due(record.cluster.spec.ttl, lifecycle) {
                    lifecycle.lifetime.ttl = record.cluster.spec.ttl;
                    lifecycle.live_for(lifecycle.lifetime.ttl, now);
                }
            })?;
        }
        Ok(())
    }

    /// Changes when the cluster expires, and returns the new end in RFC 3339.
    pub fn extend(&self, name: &str, extension: &Extension) -> Result<Option<String>> {
        self.inventory.refuse_unclaimed(name)?;
        let record = self.inventory.require_provisioned(name)?;
        if self.store.lifecycle(&record.id)?.hub.is_some() {
            return Err(Error::new(
                Code::EngineUnsupported,
                format!("{name} is on a hub, which has to be asked."),
            )
            .remedy("Call `Engine::change_lifetime`."));
        }
        let length = extension.length()?;
        if length.is_some()
            && let Some(problem) = self.connections.keeper_access_problem(&record.cluster.spec, "duration")
        {
            return Err(Error::invalid(vec![problem]));
        }
        // It is too late once a deletion holds the lock. Any other operation holds the deletion up, which leaves time.
        let lock = Lock::try_take(&self.home, name)?;
        let is_safe = lock.is_some()
            || self
                .store
                .running_operations()?
                .iter()
                .any(|running| running.cluster == name && running.kind != OperationKind::Delete);
        let now = self.clock.seconds();
        self.store.change_lifecycle(&record.id, |lifecycle| {
            let left = match (extension, lifecycle.lifetime.expiry) {
                _ if lifecycle.deletion.is_requested && !is_safe => {
                    return Err(Error::new(Code::Busy, format!("{name} is being deleted."))
                        .remedy("Create it again."));
                }
                (Extension::By(_), Some(expiry)) => (expiry.at - now).try_into().unwrap_or(0),
                (Extension::By(text), None) => return Err(nothing_to_extend(name, text)),
                _ => 0,
            };
            // The user wants the cluster for longer than its run.
            lifecycle.run = None;
            lifecycle.live_for(length.map(|Seconds(seconds)| Seconds(seconds.saturating_add(left))), now);
            Ok(lifecycle.lifetime.expiry.and_then(|expiry| format_time(expiry.at)))
        })?
    }
}
