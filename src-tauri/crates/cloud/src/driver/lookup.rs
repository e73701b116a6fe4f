//! Finds which of an account's clusters a record stands for.

use skerry_core::provider::Target;
use skerry_core::spec::values::Labels;
use skerry_core::spec::{Cluster, Spec};
use skerry_core::{Code, Error, Problem, Result};

use super::Driver;
use super::journal::Journal;
use crate::service::{ManagedService, RemoteCluster};

/// The key of the label that holds a cluster's id in Skerry. It has no slash, which Azure's tags cannot hold.
pub const ID_LABEL: &str = "skerry-id";
/// The key of the label that holds the id of the home which manages a cluster.
pub const HOME_LABEL: &str = "skerry-home";

/// The result of looking for a record's cluster at its service.
pub enum Lookup {
    Found(Box<RemoteCluster>),
    /// The cluster may exist, but cannot be seen or is no longer this record's. The text says why.
    Hidden(String),
    Absent,
}

impl RemoteCluster {
    pub(super) fn label(&self, key: &str) -> Option<&str> {
        self.standing.labels.get(key).map(String::as_str)
    }

    /// Returns whether the cluster is labelled with the target's id.
    pub(super) fn has_id_of(&self, target: &Target) -> bool {
        self.label(ID_LABEL) == Some(&target.id)
    }

    /// Returns whether this is the target's cluster. A copy of a cluster has its labels too, so the handle decides
    /// once it is known.
    pub(super) fn is_recorded_as(&self, target: &Target) -> bool {
        match Journal::read(target).handle {
            Some(handle) => handle.eq_ignore_ascii_case(&self.handle),
            None => self.has_id_of(target),
        }
    }
}

impl<S: ManagedService> Driver<S> {
    /// Returns the labels that mark the target's cluster as this home's.
    pub(super) fn own_labels(&self, target: &Target) -> Labels {
        [(ID_LABEL.into(), target.id.clone()), (HOME_LABEL.into(), self.home.clone())].into()
    }

    /// Looks for the target's cluster by the handle in its journal, or else by its labels.
    pub(super) async fn look_up(&self, target: &Target) -> Result<Lookup> {
        let Journal { handle, credentials_digest, unanswered_until, .. } = Journal::read(target);
        let are_same_credentials = credentials_digest == self.service.credentials_digest().await?;
        let Some(handle) = handle else {
            return Ok(match self.labelled(target).await?.into_iter().next() {
                Some(remote) => Lookup::Found(remote.into()),
                None if unanswered_until.is_none() || are_same_credentials => Lookup::Absent,
                None => hidden_by_credentials(target),
            });
        };
        // Someone may have removed the labels. That only matters where another cluster can take the handle.
        let is_handle_unique = self.service.handle_for(&target.cluster).is_none();
        Ok(match self.service.get(&handle).await? {
            Some(remote)
                if remote.has_id_of(target) || (is_handle_unique && remote.label(ID_LABEL).is_none()) =>
            {
                Lookup::Found(remote.into())
            }
            Some(_) => Lookup::Hidden(format!(
                "{} on {} no longer has this Skerry's label {ID_LABEL}.",
                target.cluster.name,
                S::TITLE
            )),
            None if are_same_credentials || self.service.recalls_deleting(&handle).await? => Lookup::Absent,
            None => hidden_by_credentials(target),
        })
    }

    /// Returns the target's cluster, or fails if it is hidden or gone.
    pub(super) async fn require(&self, target: &Target) -> Result<RemoteCluster> {
        match self.look_up(target).await? {
            Lookup::Found(remote) => Ok(self.with_recorded_counts(*remote, &target.cluster.spec)),
            Lookup::Hidden(reason) => Err(self.hidden_error(target, reason)),
            Lookup::Absent => Err(self.gone_error(target)),
        }
    }

    /// Returns the clusters that are labelled with the target's id.
    pub(super) async fn labelled(&self, target: &Target) -> Result<Vec<RemoteCluster>> {
        let mut candidates = self.candidates(&target.cluster).await?;
        candidates.retain(|remote| remote.has_id_of(target));
        Ok(candidates)
    }

    /// Returns whether another cluster has the name that the target would have with that spec.
    pub(super) async fn is_name_taken(&self, target: &Target, spec: &Spec) -> Result<bool> {
        let cluster = Cluster { spec: spec.clone(), ..target.cluster.clone() };
        let candidates = self.candidates(&cluster).await?;
        Ok(candidates
            .iter()
            .any(|remote| remote.name.eq_ignore_ascii_case(&cluster.name) && !remote.has_id_of(target)))
    }

    /// Returns the clusters that could be this one: that with its handle where the spec gives one, or else all.
    async fn candidates(&self, cluster: &Cluster) -> Result<Vec<RemoteCluster>> {
        match self.service.handle_for(cluster) {
            Some(handle) => Ok(self.service.get(&handle).await?.into_iter().collect()),
            None => self.service.list().await,
        }
    }

    /// Writes the cluster's handle into its journal.
    pub(super) async fn save_handle(&self, target: &Target, handle: &str) -> Result<()> {
        let credentials_digest = self.service.credentials_digest().await?;
        let known = Journal::read(target);
        Journal { handle: Some(handle.into()), unanswered_until: None, credentials_digest, ..known }
            .save(target)
    }

    /// Adds what only the record knows: the range of an autoscaler that runs inside the cluster, and the size of a
    /// pool that is switched off.
    pub(super) fn with_recorded_counts(&self, mut remote: RemoteCluster, recorded: &Spec) -> RemoteCluster {
        for known in &recorded.node_pools {
            let is_switched_off = self.service.is_switched_off(&remote.standing, &known.name);
            let pools = &mut remote.standing.spec.node_pools;
            let Some(pool) = pools.iter_mut().find(|pool| pool.name == known.name) else { continue };
            pool.min_count = known.min_count;
            pool.max_count = known.max_count;
            if is_switched_off && pool.count == 0 {
                pool.count = known.count;
            }
        }
        remote
    }

    pub(super) fn gone_error(&self, target: &Target) -> Error {
        Error::new(Code::NotFound, format!("{} no longer exists on {}.", target.cluster.name, S::TITLE))
            .remedy("Apply its spec to make it anew.")
    }

    pub(super) fn hidden_error(&self, target: &Target, reason: String) -> Error {
        Error::new(Code::Denied, reason)
            .remedy(format!("It is left alone. Put that right to manage {} again.", target.cluster.name))
    }

    pub(super) fn name_taken_error(&self, name: &str) -> Error {
        let message = format!("A cluster called {name} already exists on {}.", S::TITLE);
        Error::invalid(vec![Problem::new(
            "metadata.name",
            message,
            "Choose another name, or adopt that cluster.",
        )])
    }
}

fn hidden_by_credentials(target: &Target) -> Lookup {
    let name = &target.cluster.name;
    Lookup::Hidden(format!(
        "{name} was made with other credentials, and these do not see it. They may be another project's."
    ))
}
