//! Reads and removes the releases that a cluster has.

use std::time::Duration;

use k8s_openapi::api::core::v1::Secret;
use serde_json::Value;
use skerry_core::error::ValueError;
use skerry_kubernetes::ApiResult;
use skerry_kubernetes::object::{ObjectKey, text};

use super::command::{helm, parse_manifest};
use crate::cluster::api::Api;
use crate::environment::Environment;
use crate::program::{self, RENDER_TIMEOUT};

/// One revision of a release.
pub struct Revision {
    pub number: u64,
    pub status: RevisionStatus,
    /// The Secret in which Helm keeps the revision.
    record: ObjectKey,
}

/// The states of a revision that Skerry tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RevisionStatus {
    Deployed,
    /// An installation, an upgrade or a rollback is under way, or was cut short.
    Pending,
    /// The release was uninstalled, and its history kept.
    Uninstalled,
    /// It has failed, was superseded, or is being uninstalled.
    Other,
}

impl RevisionStatus {
    fn from_label(label: &str) -> Self {
        match label {
            "deployed" => Self::Deployed,
            "uninstalled" => Self::Uninstalled,
            _ if label.starts_with("pending") => Self::Pending,
            _ => Self::Other,
        }
    }
}

/// Returns the newest revision of a release, if the cluster has the release.
pub async fn latest_revision(api: &Api, release: &str, namespace: &str) -> ApiResult<Option<Revision>> {
    let records = api.client.list::<Secret>(namespace, &format!("owner=helm,name={release}")).await?;
    let revisions = records.iter().map(|record| Revision {
        number: text(record, "/metadata/labels/version").parse().unwrap_or(0),
        status: RevisionStatus::from_label(text(record, "/metadata/labels/status")),
        record: ObjectKey::of_item("v1", "Secret", record),
    });
    Ok(revisions.max_by_key(|revision| revision.number))
}

/// Deletes the newest revision if it is pending. A helm that was killed leaves one, which would block every later one.
pub async fn clear_pending(api: &Api, release: &str, namespace: &str) -> ApiResult<()> {
    match latest_revision(api, release, namespace).await? {
        Some(latest) if latest.status == RevisionStatus::Pending => {
            tracing::info!(release, revision = latest.number, "deleting a pending revision");
            api.client.delete(&latest.record).await
        }
        _ => Ok(()),
    }
}

/// Returns the objects as they were rendered when the release was installed, random values included.
pub async fn stored_objects(
    environment: &Environment,
    api: &Api,
    release: &str,
    namespace: &str,
) -> Result<Vec<Value>, ValueError> {
    let mut command = helm(environment, Some(api), namespace)?;
    command.args(["get", "manifest", "--", release]);
    let remedy = "Look at it with `helm status`.";
    parse_manifest(&program::run(&mut command, RENDER_TIMEOUT, "read the release", remedy).await?)
}

/// Uninstalls the release if it exists.
pub async fn uninstall(
    environment: &Environment,
    api: &Api,
    release: &str,
    namespace: &str,
    timeout: Duration,
) -> Result<(), ValueError> {
    let mut command = helm(environment, Some(api), namespace)?;
    command.args(["uninstall", "--ignore-not-found", "--", release]);
    program::run(&mut command, timeout, "uninstall the release", "Apply again to retry.").await?;
    Ok(())
}
