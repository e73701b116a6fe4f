//! Tells which of an account's clusters a record stands for.

use skerry_core::Result;
use skerry_core::labels::Labels;
use skerry_core::provider::Target;

use crate::journal::Journal;
use crate::{Driver, Remote, Service};

/// Without a slash, which Azure's tags cannot hold.
pub const ID_LABEL: &str = "skerry-id";
pub const HOME_LABEL: &str = "skerry-home";

pub enum Whereabouts {
    Here(Box<Remote>),
    /// It may exist, and cannot be seen or is no longer this record's. With the reason.
    Hidden(String),
    Nowhere,
}

impl Remote {
    pub(crate) fn label(&self, key: &str) -> Option<&str> {
        self.standing.labels.get(key).map(String::as_str)
    }

    pub(crate) fn is_of(&self, target: &Target) -> bool {
        self.label(ID_LABEL) == Some(&target.id)
    }

    /// A copy of a cluster has its labels too, so the handle decides once it is known.
    pub(crate) fn is_recorded_as(&self, target: &Target) -> bool {
        Journal::read(&target.folder)
            .handle
            .map_or(self.is_of(target), |handle| handle.eq_ignore_ascii_case(&self.handle))
    }
}

impl<S: Service> Driver<S> {
    pub(crate) fn own_labels(&self, target: &Target) -> Labels {
        [(ID_LABEL.into(), target.id.clone()), (HOME_LABEL.into(), self.home.clone())].into()
    }

    pub(crate) async fn locate(&self, target: &Target) -> Result<Whereabouts> {
        let Journal { handle, credentials_digest, unanswered_until, .. } = Journal::read(&target.folder);
        let are_same_credentials = credentials_digest == self.service.credentials_digest().await?;
        let Some(handle) = handle else {
            return Ok(match self.labelled(target).await?.into_iter().next() {
                Some(remote) => Whereabouts::Here(remote.into()),
                None if unanswered_until.is_none() || are_same_credentials => Whereabouts::Nowhere,
                None => elsewhere(target),
            });
        };
        let (name, title) = (&target.cluster.name, S::TITLE);
        // Someone may have removed the labels. That only matters where another cluster can take the handle.
        let is_handle_proof = self.service.handle_for(&target.cluster).is_none();
        Ok(match self.service.get(&handle).await? {
            Some(remote) if remote.is_of(target) || (is_handle_proof && remote.label(ID_LABEL).is_none()) => {
                Whereabouts::Here(remote.into())
            }
            Some(_) => Whereabouts::Hidden(format!(
                "{name} on {title} no longer has this Skerry's label {ID_LABEL}."
            )),
            None if are_same_credentials || self.service.recalls_deleting(&handle).await? => {
                Whereabouts::Nowhere
            }
            None => elsewhere(target),
        })
    }

    pub(crate) async fn labelled(&self, target: &Target) -> Result<Vec<Remote>> {
        let mut candidates = match self.service.handle_for(&target.cluster) {
            Some(handle) => self.service.get(&handle).await?.into_iter().collect(),
            None => self.service.list().await?,
        };
        candidates.retain(|remote| remote.is_of(target));
        Ok(candidates)
    }

    pub(crate) async fn remember(&self, target: &Target, handle: &str) -> Result<()> {
        let credentials_digest = self.service.credentials_digest().await?;
        let known = Journal::read(&target.folder);
        Journal { handle: Some(handle.into()), unanswered_until: None, credentials_digest, ..known }
            .save(&target.folder)
    }
}

fn elsewhere(target: &Target) -> Whereabouts {
    let name = &target.cluster.name;
    Whereabouts::Hidden(format!(
        "{name} was made with other credentials, and these do not see it. They may be another project's."
    ))
}
