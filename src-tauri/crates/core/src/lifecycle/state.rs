//! What is stored about a cluster beside its spec: how long it lives, who owns it, and what watches it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use specta::Type;

use super::backoff::Backoff;
use super::forward::PortForward;
use super::hub::HubStatus;
use crate::error::{Code, Error};
use crate::spec::Spec;
use crate::spec::values::Seconds;

/// How far a cluster's creation or deletion has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// The cluster has never been usable, so it holds nothing of the user's.
    Creating,
    /// The cluster has been usable.
    #[serde(rename = "made")]
    Provisioned,
    /// The deletion of the cluster has begun.
    Deleting,
}

/// The terms on which a cluster exists, which decide when Skerry may change or delete it unasked.
///
/// The parts are stored as one flat JSON object, whose keys must not change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lifecycle {
    /// When the cluster expires.
    #[serde(flatten)]
    pub lifetime: Lifetime,
    /// The ready pool for which the cluster was made, if any.
    pub membership: Option<PoolMembership>,
    /// The name of the lock that the cluster's `skerry run` holds while it lives, if it belongs to one.
    pub run: Option<String>,
    /// Whether the keeper is to delete the cluster.
    #[serde(flatten)]
    pub deletion: Deletion,
    /// What the last check for drift found, if it found anything.
    pub drift: Option<Drift>,
    /// The spec file that the cluster follows, if any.
    #[serde(rename = "link")]
    pub followed_file: Option<FollowedFile>,
    /// The ports on this computer that lead to the cluster's Services.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forwards: Vec<PortForward>,
    /// The images that the keeper loads, restarting their workloads, whenever they are rebuilt.
    #[serde(rename = "watchedImages", skip_serializing_if = "Vec::is_empty")]
    pub watched_images: Vec<WatchedImage>,
    /// What its hub has last said of it, if it is on one. The record is then only a copy of the hub's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hub: Option<Box<HubStatus>>,
    /// The port on loopback that leads to its API server through the hub, once it has been used here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tunnel: Option<u16>,
}

/// The lifetime that a cluster's spec states, and the end that is in force.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lifetime {
    /// The spec's `ttl` when it was last acted on. The user may have moved or removed the expiry since.
    pub ttl: Option<Seconds>,
    /// The end that is in force. It is absent for a cluster that is kept.
    pub expiry: Option<Expiry>,
}

/// The time at which a cluster is to be deleted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Expiry {
    /// The time at which the lifetime was last set.
    pub since: i64,
    /// The time at which it ends.
    pub at: i64,
    /// Whether the user has been warned of the end.
    pub is_announced: bool,
    /// The original end, if a grace period has replaced it.
    #[serde(default)]
    pub postponed_from: Option<i64>,
}

/// A request that the keeper delete a cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deletion {
    /// Whether the cluster is to be deleted, however many tries that takes.
    #[serde(rename = "isDoomed")]
    pub is_requested: bool,
    /// The tries that have failed so far.
    #[serde(rename = "setback")]
    pub backoff: Option<Backoff>,
}

/// A cluster's tie to the ready pool for which it was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolMembership {
    /// The name of the pool.
    pub pool: String,
    /// The pool's spec when the member was made.
    pub spec: Spec,
    /// The fingerprint of the files that the spec names, when the member was made.
    #[serde(default)]
    pub files: String,
    /// Whether those files have changed since.
    #[serde(default)]
    pub has_stale_files: bool,
    /// Whether somebody has claimed the member.
    pub is_claimed: bool,
}

/// How a cluster differed from its spec at the last check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    /// The revision of the record that was checked. The result is void for any other revision.
    pub revision: u32,
    /// The summaries of the actions that would undo the drift.
    pub actions: Vec<String>,
    /// Why the add-ons could not be compared.
    #[serde(rename = "trouble")]
    pub error: Option<Error>,
}

/// The spec file that a cluster follows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FollowedFile {
    /// The absolute path of the file.
    pub path: PathBuf,
    /// Whether changes to the file are applied without asking.
    pub auto_apply: AutoApply,
    /// The fingerprint of the files when they last matched the cluster, or were applied without asking.
    #[serde(rename = "settled")]
    pub synced_fingerprint: String,
    /// The result of the last check of the file.
    #[serde(rename = "finding")]
    pub last_check: Option<FileCheck>,
}

/// Whether changes to a followed file are applied without asking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum AutoApply {
    /// Every change waits for approval.
    #[default]
    Off,
    /// Safe changes are applied at once.
    On,
    /// Every change waits for approval, until the user turns it on again.
    Paused,
}

/// The result of planning a followed file against its cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileCheck {
    /// The fingerprint of the file, and of the files that it names.
    #[serde(rename = "files")]
    pub fingerprint: String,
    /// The revision of the record that was planned against.
    pub revision: u32,
    /// The plan, unless the cluster matches the file.
    pub pending: Option<Pending>,
    /// Why no plan could be made.
    #[serde(rename = "trouble")]
    pub error: Option<Error>,
}

/// A plan that waits for approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct Pending {
    /// The id of the plan.
    pub plan: String,
    /// The summaries of its actions.
    pub actions: Vec<String>,
    /// Why auto-apply does not cover the plan, if auto-apply is on.
    pub reason: Option<String>,
}

/// A tag that is loaded into a cluster whenever it is rebuilt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WatchedImage {
    /// The tag, as the user wrote it.
    pub image: String,
    /// The id of the last build that was loaded, or that failed to load.
    pub build: Option<String>,
    /// The failures to load that build.
    pub backoff: Option<Backoff>,
}

/// A watched image as the user is told of it.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ImageWatch {
    /// The tag, as the user wrote it.
    pub image: String,
    /// Why its last build could not be loaded.
    pub error: Option<Error>,
}

impl WatchedImage {
    /// Returns whether `build`, which the tag names now, is to be loaded.
    pub fn is_due(&self, build: &str, now: i64) -> bool {
        self.build.as_deref() != Some(build)
            || self.backoff.as_ref().is_some_and(|backoff| backoff.is_due(now))
    }

    /// Notes how the load of `build` has ended. It stays due for as long as the cluster is stopped or busy.
    pub fn note_load(&mut self, build: &str, error: Option<&Error>, now: i64) {
        let earlier = self.backoff.as_ref().filter(|_| self.build.as_deref() == Some(build));
        self.backoff = match error {
            Some(error) if matches!(error.code, Code::Blocked | Code::Busy | Code::EngineUnavailable) => {
                return;
            }
            Some(error) if error.code != Code::Cancelled => Some(Backoff::after(earlier, error.clone(), now)),
            _ => None,
        };
        self.build = Some(build.into());
    }
}

impl Lifetime {
    /// Returns whether the user has extended or kept the cluster, so that `ttl` no longer says when it ends.
    pub fn is_overridden(&self) -> bool {
        let length = self.expiry.map(|expiry| expiry.postponed_from.unwrap_or(expiry.at) - expiry.since);
        length != self.ttl.map(|Seconds(seconds)| seconds.into())
    }
}

impl Lifecycle {
    /// Returns the name of the ready pool in which the cluster waits to be claimed.
    pub fn unclaimed_in(&self) -> Option<&str> {
        let membership = self.membership.as_ref().filter(|membership| !membership.is_claimed)?;
        Some(&membership.pool)
    }

    /// Makes the cluster expire `length` after `now`, or never, and withdraws any request to delete it.
    pub fn live_for(&mut self, length: Option<Seconds>, now: i64) {
        self.lifetime.expiry = length.map(|Seconds(seconds)| Expiry {
            since: now,
            at: now + i64::from(seconds),
            is_announced: false,
            postponed_from: None,
        });
        self.deletion = Deletion::default();
    }

    /// Returns the watched images as the user is told of them.
    pub fn image_watches(&self) -> Vec<ImageWatch> {
        let view = |watched: &WatchedImage| ImageWatch {
            image: watched.image.clone(),
            error: watched.backoff.as_ref().map(|backoff| backoff.error.clone()),
        };
        self.watched_images.iter().map(view).collect()
    }

    /// Returns whether a keeper has to run for the sake of this cluster.
    pub fn needs_keeper(&self) -> bool {
        self.deletion.is_requested
            || self.followed_file.is_some()
            || !self.forwards.is_empty()
            || self.tunnel.is_some()
            || !self.watched_images.is_empty()
            || self.lifetime.expiry.is_some()
            || self.run.is_some()
            || self.unclaimed_in().is_some()
    }
}

impl Deletion {
    /// Returns whether the deletion is to be tried at `now`.
    pub fn is_due(&self, now: i64) -> bool {
        self.is_requested && self.backoff.as_ref().is_none_or(|backoff| backoff.is_due(now))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_stored_keys_are_those_of_the_release() {
        let error = Error::new(Code::Provider, "No.");
        let stored = json!({
            "ttl": "1h",
            "expiry": {"since": 1, "at": 2, "isAnnounced": true, "postponedFrom": 3},
            "membership": {"pool": "ci", "spec": Spec::default(), "files": "a", "hasStaleFiles": true, "isClaimed": true},
            "run": "run.1",
            "isDoomed": true,
            "setback": {"count": 1, "retryAt": 4, "error": error},
            "drift": {"revision": 1, "actions": ["Act"], "trouble": error},
            "link": {"path": "/a", "autoApply": "on", "settled": "b", "finding": {
                "files": "c", "revision": 2, "pending": {"plan": "d", "actions": [], "reason": null}, "trouble": error,
            }},
        });
        let lifecycle: Lifecycle = serde_json::from_str(&stored.to_string()).unwrap();
        assert_eq!(json!(lifecycle), stored);
        assert_eq!(serde_json::from_str::<Lifecycle>("{}").unwrap(), Lifecycle::default());
        assert_eq!(json!(Phase::Provisioned), "made");
    }

    #[test]
    fn extending_or_keeping_overrides_the_ttl() {
        let mut lifecycle = Lifecycle::default();
        lifecycle.lifetime.ttl = Some(Seconds(60));
        for (length, is_overridden) in [(Some(Seconds(60)), false), (Some(Seconds(90)), true), (None, true)] {
            lifecycle.live_for(length, 1000);
            assert_eq!(lifecycle.lifetime.is_overridden(), is_overridden);
        }
    }
}
