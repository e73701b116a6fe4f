//! Keeps exports in step with what operations do to their clusters. A failure here is only a notice, since the cluster
//! itself is as it should be.

use std::collections::BTreeSet;

use skerry_core::error::LogError;
use skerry_core::lifecycle::state::Phase;
use skerry_core::provider::Progress;
use skerry_core::{Code, Error, Result};

use crate::access::AccessService;
use crate::access::withdraw::Selection;
use crate::host::tools::Tool;
use crate::settings::MergePolicy;
use crate::state::store::clusters::Record;
use crate::state::store::exports::Export;

impl AccessService {
    /// Fails, before an operation starts, if the user's kubeconfig could not take the cluster afterwards.
    pub async fn check_merge(&self, record: &Record) -> Result<()> {
        let name = record.cluster.name.clone();
        let context = self.context_of(record)?;
        self.with_exports(move |service| {
            service.user_kubeconfigs().check_merge(service.owner(&name), &context)
        })
        .await
    }

    /// Returns a warning if the user's settings ask for new clusters to be merged, and that would fail.
    pub fn merge_warning(&self, record: &Record) -> Option<String> {
        if self.settings.merge_policy() == MergePolicy::Separate {
            return None;
        }
        let name = &record.cluster.name;
        let context = self.context_of(record).ok()?;
        let error = self.user_kubeconfigs().check_merge_without_locks(self.owner(name), &context).err()?;
        Some(format!("{name} cannot be added to your kubeconfig. {}", error.explanation()))
    }

    /// Merges a cluster that is ready into the user's kubeconfig, as far as `policy` asks. Returns what went wrong.
    pub async fn merge_by_policy(&self, name: &str, policy: MergePolicy) -> Option<String> {
        if policy == MergePolicy::Separate {
            return None;
        }
        let error = self.merge(name, policy == MergePolicy::Switch).await.err()?;
        Some(format!("{name} was not added to your kubeconfig. {}", error.explanation()))
    }

    /// Refreshes the cluster's exports, or withdraws them if it is gone.
    pub async fn update_exports(&self, name: &str, progress: &dyn Progress) {
        let outcome = match self.store.record(name) {
            Ok(Some(record)) if self.inventory.is_unused_copy(&record).unwrap_or(false) => Ok(()),
            Ok(Some(record)) if record.phase == Phase::Provisioned => self.refresh_exports(record).await,
            Ok(Some(_)) => Ok(()),
            Ok(None) => return self.withdraw_all(name, progress).await,
            Err(error) => Err(error),
        };
        if let Err(error) = outcome {
            progress
                .notice(&format!("Not every copy of the kubeconfig is up to date. {}", error.explanation()));
        }
    }

    /// Renews the cluster's credentials if need be, and writes them wherever they are kept.
    pub async fn refresh_exports(&self, record: Record) -> Result<()> {
        self.reissue(&record).await?;
        self.sync_exports(record).await
    }

    /// Writes the cluster's current keys into its own kubeconfig, and into every export that holds a copy of them.
    pub async fn sync_exports(&self, record: Record) -> Result<()> {
        let keys = self.keys(&record).await?;
        self.with_exports(move |service| {
            let name = &record.cluster.name;
            let credentials = service.with_exec_plugin(name, keys.clone());
            service.write_own_kubeconfig(name, &credentials)?;
            let refresh = |export: Export| match export.tool {
                Tool::Kubectl => service
                    .kubeconfigs(export.withdrawal.kubeconfigs)
                    .refresh(service.owner(name), &credentials),
                Tool::Container => service.write_for_container(&record, keys.clone()),
                // The other exports hold no keys, but only the path of the cluster's own file.
                _ => Ok(()),
            };
            service.exports_of(name)?.into_iter().map(refresh).fold(Ok(()), Result::and)
        })
        .await
    }

    /// Withdraws every export of the cluster, and reports each as a notice.
    pub async fn withdraw_all(&self, name: &str, progress: &dyn Progress) {
        let cluster = name.to_owned();
        let outcomes =
            self.with_exports(move |service| service.withdraw_each(&cluster, &Selection::default())).await;
        for outcome in outcomes.unwrap_or_else(|error| vec![Err(error)]) {
            progress.notice(&outcome.unwrap_or_else(|error| left_behind(name, &error).explanation()));
        }
    }

    /// Tries again to withdraw the exports of clusters that are gone, other than `except`.
    pub async fn sweep_exports(&self, except: &str, progress: &dyn Progress) {
        let except = except.to_owned();
        let sweeping = self.with_exports(move |service| {
            let names: BTreeSet<_> =
                service.store.exports()?.into_iter().map(|export| export.cluster).collect();
            let is_gone = |name: &&String| **name != except && service.is_gone(name);
            let outcomes = names.iter().filter(is_gone).filter_map(|name| {
                service
                    .withdraw_each(name, &Selection::default())
                    .or_log("reading the exports that were left behind")
            });
            Ok(outcomes
                .flatten()
                .filter_map(|outcome| outcome.or_debug("withdrawing an export that was left behind"))
                .collect::<Vec<_>>())
        });
        for note in sweeping.await.or_log("sweeping the exports").unwrap_or_default() {
            progress.notice(&note);
        }
    }

    /// Returns whether the cluster no longer exists. Having no record is not enough, since a cluster has none in the
    /// middle of its replacement.
    pub fn is_gone(&self, name: &str) -> bool {
        self.store.record(name).is_ok_and(|record| record.is_none())
            && !self.inventory.is_busy(name)
            && self.inventory.kind_cluster(name).is_none()
    }
}

fn left_behind(name: &str, cause: &Error) -> Error {
    Error::new(Code::FileRefused, format!("An export of {name} is left behind. {}", cause.explanation()))
        .remedy(format!("Then run `skerry kubeconfig {name} --withdraw`."))
}
