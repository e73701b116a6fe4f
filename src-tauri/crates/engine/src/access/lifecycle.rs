//! Keeps exports in step with what operations do to their clusters. A failure here is a notice: the cluster
//! itself is as it should be.

use std::collections::BTreeSet;

use skerry_core::progress::Progress;
use skerry_core::{Code, Error, Result};

use super::{Selection, Tool};
use crate::store::{Phase, Record};
use crate::{Engine, settings};

impl Engine {
    /// Fails before the work if the user's kubeconfig could not take the cluster after it.
    pub(crate) async fn rehearse_merge(&self, record: &Record) -> Result<()> {
        let (name, context) = (record.cluster.name.clone(), self.context_of(record)?);
        self.with_exports(move |engine| engine.user_kubeconfigs().rehearse(engine.owner(&name), &context))
            .await
    }

    /// Tells, before the work, why the user's setting could not be followed for a new cluster.
    pub(crate) fn doubt_merge(&self, record: &Record) -> Option<String> {
        self.setting(settings::NEW_CLUSTERS).ok().filter(|setting| setting.value != settings::SEPARATE)?;
        let (name, context) = (&record.cluster.name, self.context_of(record).ok()?);
        let doubt = self.user_kubeconfigs().foresee(self.owner(name), &context).err()?;
        Some(format!("{name} cannot be added to your kubeconfig. {}", doubt.explanation()))
    }

    /// For a cluster that is ready. `switch` is the user's wish for this once; their setting applies to new ones.
    /// Returns what went wrong.
    pub(crate) async fn hand_over(&self, name: &str, is_new: bool, switch: bool) -> Option<String> {
        let setting = self.setting(settings::NEW_CLUSTERS).ok().filter(|_| is_new);
        let standing = setting.map_or(settings::SEPARATE, |setting| setting.value);
        if !switch && standing == settings::SEPARATE {
            return None;
        }
        let error = self.merge(name, switch || standing == settings::USE).await.err()?;
        Some(format!("{name} was not added to your kubeconfig. {}", error.explanation()))
    }

    /// Refreshes the cluster's exports, or withdraws them if it is gone.
    pub(crate) async fn settle_exports(&self, name: &str, progress: &dyn Progress) {
        let outcome = match self.store.record(name) {
            Ok(Some(record)) if record.phase == Phase::Made => self.refresh_exports(record).await,
            Ok(Some(_)) => Ok(()),
            Ok(None) => return self.withdraw_all(name, progress).await,
            Err(error) => Err(error),
        };
        if let Err(error) = outcome {
            progress
                .notice(&format!("Not every copy of the kubeconfig is up to date. {}", error.explanation()));
        }
    }

    pub(crate) async fn refresh_exports(&self, record: Record) -> Result<()> {
        self.reissue(&record).await?;
        self.spread(record).await
    }

    pub(super) async fn spread(&self, record: Record) -> Result<()> {
        let keys = self.keys(&record).await?;
        self.with_exports(move |engine| {
            let name = &record.cluster.name;
            let credentials = engine.presented(name, keys.clone());
            engine.keep_own_kubeconfig(name, &credentials)?;
            let refresh = |export: crate::store::Export| match export.tool {
                Tool::Kubectl => {
                    engine.kubeconfigs(export.memory.kubeconfigs).refresh(engine.owner(name), &credentials)
                }
                Tool::Container => engine.write_for_container(&record, keys.clone()),
                // The others name the cluster's own file.
                _ => Ok(()),
            };
            engine.exports_of(name)?.into_iter().map(refresh).fold(Ok(()), Result::and)
        })
        .await
    }

    pub(crate) async fn withdraw_all(&self, name: &str, progress: &dyn Progress) {
        let cluster = name.to_owned();
        let outcomes =
            self.with_exports(move |engine| engine.withdraw_each(&cluster, &Selection::default())).await;
        for outcome in outcomes.unwrap_or_else(|error| vec![Err(error)]) {
            progress.notice(&outcome.unwrap_or_else(|error| left_behind(name, &error).explanation()));
        }
    }

    /// Tries again what could not be withdrawn when its cluster went.
    pub(crate) async fn sweep_exports(&self, except: &str, progress: &dyn Progress) {
        let except = except.to_owned();
        let sweeping = self.with_exports(move |engine| {
            let names: BTreeSet<_> =
                engine.store.exports()?.into_iter().map(|export| export.cluster).collect();
            let is_gone = |name: &&String| **name != except && engine.is_gone(name);
            let outcomes = names
                .iter()
                .filter(is_gone)
                .flat_map(|name| engine.withdraw_each(name, &Selection::default()));
            Ok(outcomes.flatten().flatten().collect::<Vec<_>>())
        });
        sweeping.await.iter().flatten().for_each(|note| progress.notice(note));
    }

    /// In the middle of a replacement, it has no record either.
    pub(super) fn is_gone(&self, name: &str) -> bool {
        self.store.record(name).is_ok_and(|record| record.is_none())
            && !self.is_at_work(name)
            && self.guest(name).is_none()
    }
}

fn left_behind(name: &str, cause: &Error) -> Error {
    Error::new(Code::FileRefused, format!("An export of {name} is left behind. {}", cause.explanation()))
        .remedy(format!("Then run `skerry kubeconfig {name} --withdraw`."))
}
