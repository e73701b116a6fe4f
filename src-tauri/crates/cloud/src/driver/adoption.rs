//! Describes the clusters of an account that this home does not manage, and could adopt.

use skerry_core::Result;
use skerry_core::provider::{ManagedStatus, ServiceState, Target, UnmanagedCluster};
use skerry_core::spec::values::names::{MAX_CLUSTER_NAME_LENGTH, is_adoptable_pool_name, slug};
use skerry_core::spec::values::{is_reserved, parse_label};
use skerry_core::text::quoted;

use super::Driver;
use super::lookup::{HOME_LABEL, ID_LABEL};
use crate::service::{ManagedService, RemoteCluster};

impl<S: ManagedService> Driver<S> {
    /// Returns the account's clusters that are not among the `known` ones, sorted by name.
    pub(super) async fn list_unmanaged(&self, known: &[Target]) -> Result<Vec<UnmanagedCluster>> {
        let mut listed = self.service.list().await?;
        listed.retain(|remote| !known.iter().any(|target| remote.is_recorded_as(target)));
        listed.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(listed.into_iter().map(|remote| self.unmanaged_cluster(remote, known)).collect())
    }

    fn unmanaged_cluster(&self, remote: RemoteCluster, known: &[Target]) -> UnmanagedCluster {
        let is_ours = remote.label(HOME_LABEL) == Some(&self.home);
        let id = remote.label(ID_LABEL).map(String::from);
        let warnings = self.service.warnings(&remote.standing);
        let ManagedStatus { spec, mut labels, state, .. } = remote.standing;
        let is_stopped = state == ServiceState::Stopped;
        // Only the labels that a spec can state are kept.
        labels.retain(|key, value| {
            ![ID_LABEL, HOME_LABEL].contains(&key.as_str())
                && !is_reserved(key)
                && parse_label(&format!("{key}={value}")) == Ok((key.clone(), value.clone()))
        });
        let pool_blocker = spec
            .node_pools
            .iter()
            .find(|pool| !is_adoptable_pool_name(&pool.name))
            .map(|pool| format!("a spec cannot name its pool {}", quoted(&pool.name)));
        UnmanagedCluster {
            suggested_name: slug(&remote.name, MAX_CLUSTER_NAME_LENGTH),
            billing: self.service.billing(&spec, is_stopped),
            is_claimed: id.is_some() && !is_ours,
            own_id: id.filter(|id| is_ours && known.iter().all(|target| target.id != *id)),
            obstacle: remote.obstacle.or(pool_blocker).or(is_stopped.then(|| "it is stopped".into())),
            handle: remote.handle,
            name: remote.name,
            labels,
            spec,
            warnings,
        }
    }
}
