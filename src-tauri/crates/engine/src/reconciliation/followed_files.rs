//! Clusters that follow a spec file. A change to the file makes a plan, which waits for approval unless auto-apply
//! covers it.

use std::path::Path;
use std::time::Duration;

use skerry_core::lifecycle::approval::Approval;
use skerry_core::lifecycle::state::{AutoApply, FileCheck, FollowedFile, Lifecycle, Pending};
use skerry_core::plan::drift::reason_to_ask;
use skerry_core::{Code, Error, Result};

use crate::connections::connector::Endpoint;
use crate::host::notice::Notice;
use crate::inventory::views::Following;
use crate::planning::nothing_waits;
use crate::planning::request::Request;
use crate::reconciliation::{Reconciler, in_one_line};
use crate::specs::followed::{followed_fingerprint, read_followed_spec};
use crate::state::operation::Origin;
use crate::state::store::clusters::Record;

/// How long the files must have stayed the same before they are planned, since a save or a branch switch takes a
/// moment.
const SETTLE_DELAY: Duration = Duration::from_millis(700);

impl Reconciler {
    /// Returns the request for the change that waits. One on a hub comes before one in a followed file.
    pub fn approval_request(&self, name: &str) -> Result<Request> {
        let lifecycle = self.lifecycle_of(name)?;
        let is_for_hub =
            lifecycle.hub.is_some_and(|hub| hub.pending.is_some() || lifecycle.followed_file.is_none());
        let name = name.into();
        Ok(if is_for_hub { Request::Approve { name } } else { Request::Follow { name } })
    }

    fn lifecycle_of(&self, name: &str) -> Result<Lifecycle> {
        self.store
            .lifecycle(&self.store.record(name)?.ok_or_else(|| self.inventory.no_such_cluster(name))?.id)
    }

    /// Returns the id of the plan that [`Self::approval_request`] would carry out.
    pub fn waiting_plan(&self, name: &str) -> Result<String> {
        if matches!(self.approval_request(name)?, Request::Approve { .. }) {
            let pending = self.lifecycle_of(name)?.hub.and_then(|hub| hub.pending);
            return pending.map(|pending| pending.plan).ok_or_else(|| nothing_waits(name));
        }
        let (record, followed) = self.inventory.require_followed_file(name)?;
        Following::new(followed, record.revision).pending.map(|pending| pending.plan).ok_or_else(|| {
            Error::new(Code::NotFound, format!("No change to {name} waits for approval."))
                .remedy(format!("`skerry follow {name}` shows what its file comes to."))
        })
    }

    /// Makes the cluster follow a spec file.
    pub async fn follow(&self, name: &str, path: &Path) -> Result<()> {
        self.inventory.refuse_unclaimed(name)?;
        let record = self.inventory.require_provisioned(name)?;
        let path = std::path::absolute(path).map_err(|error| Error::file("find", path, error))?;
        if path.to_str().is_none() {
            return Err(Error::new(
                Code::Invalid,
                format!("The path {} is not valid UTF-8.", path.display()),
            )
            .remedy("Rename the file or its folder, or move the file elsewhere."));
        }
        if !path.is_file() {
            return Err(Error::new(Code::Invalid, format!("{} is not a file.", path.display()))
                .remedy("Name the cluster's spec file."));
        }
        read_followed_spec(name, &path)?;
        if let Some(problem) = self.connections.keeper_access_problem(&record.cluster.spec, "spec.connection")
        {
            return Err(Error::invalid(vec![problem]));
        }
        self.store.change_lifecycle(&record.id, |lifecycle| {
            if lifecycle.followed_file.as_ref().is_none_or(|followed| followed.path != path) {
                lifecycle.followed_file = Some(FollowedFile { path, ..FollowedFile::default() });
            }
        })?;
        self.check_file(name, &Endpoint::Current).await?;
        Ok(())
    }

    /// Makes the cluster stop following its file.
    pub fn unfollow(&self, name: &str) -> Result<()> {
        let (record, _) = self.inventory.require_followed_file(name)?;
        self.store.change_lifecycle(&record.id, |lifecycle| lifecycle.followed_file = None)
    }

    /// Sets whether changes to the followed file are applied without asking.
    pub fn set_auto_apply(&self, name: &str, auto_apply: AutoApply) -> Result<()> {
        let (record, _) = self.inventory.require_followed_file(name)?;
        self.change_followed_file(&record, |followed| followed.auto_apply = auto_apply)
    }

    /// Changes what is stored about the followed file, unless the cluster has stopped following one.
    fn change_followed_file(&self, record: &Record, change: impl FnOnce(&mut FollowedFile)) -> Result<()> {
        self.store.change_lifecycle(&record.id, |lifecycle| {
            if let Some(followed) = &mut lifecycle.followed_file {
                change(followed);
            }
        })
    }

    /// Plans the file, and stores the result. Returns the plan's id if it may be applied without asking.
    async fn check_file(&self, name: &str, endpoint: &Endpoint) -> Result<Option<String>> {
        let (record, followed) = self.inventory.require_followed_file(name)?;
        let fingerprint = followed_fingerprint(&followed.path);
        let planned = Box::pin(self.planner.plan(&Request::Follow { name: name.into() }, endpoint)).await;
        // If the file cannot be read, planning has failed too, and that error is stored.
        let wanted =
            read_followed_spec(name, &followed.path).map(|source| source.read().0.spec).unwrap_or_default();
        let wanted = self.inventory.home.over_origin(name, &wanted).ok().flatten().unwrap_or(wanted);
        if followed_fingerprint(&followed.path) != fingerprint
            || planned.as_ref().is_err_and(|error| error.code == Code::Busy)
        {
            return Ok(None);
        }
        let is_on = followed.auto_apply == AutoApply::On;
        let is_in_sync = planned.as_ref().is_ok_and(|plan| plan.actions.is_empty());
        let pending = planned.as_ref().ok().filter(|_| !is_in_sync).map(|plan| {
            let unchanged = (fingerprint == followed.synced_fingerprint)
                .then_some("the file has not changed since it was last acted on");
            let reason = reason_to_ask(plan, &record.cluster.spec, &wanted)
                .or_else(|| skerry_addons::has_empty_file(&wanted).then_some("a file that it names is empty"))
                .or(unchanged)
                .filter(|_| is_on)
                .map(String::from);
            Pending {
                plan: plan.id.clone(),
                actions: plan.actions.iter().map(|action| action.summary.clone()).collect(),
                reason,
            }
        });
        let approved = pending
            .as_ref()
            .filter(|pending| is_on && pending.reason.is_none())
            .map(|pending| pending.plan.clone());
        let check = FileCheck {
            fingerprint: fingerprint.clone(),
            revision: record.revision,
            pending,
            error: planned.err().map(in_one_line),
        };
        if followed.last_check.as_ref() != Some(&check) {
            self.change_followed_file(&record, |followed| {
                followed.last_check = Some(check);
                if is_in_sync {
                    followed.synced_fingerprint = fingerprint;
                }
            })?;
        }
        Ok(approved)
    }

    /// Does what [`Self::sync_file`] does, but only if the files have changed since their last check.
    pub async fn sync_file_if_changed(&self, name: &str, endpoint: &Endpoint) -> Result<Option<Notice>> {
        let (_, followed) = self.inventory.require_followed_file(name)?;
        if followed.last_check.is_some_and(|check| check.fingerprint == followed_fingerprint(&followed.path))
        {
            return Ok(None);
        }
        self.sync_file(name, endpoint).await
    }

    /// Plans the followed file, and applies it if auto-apply covers the plan. Returns what the user should be told.
    pub async fn sync_file(&self, name: &str, endpoint: &Endpoint) -> Result<Option<Notice>> {
        let (record, before) = self.inventory.require_followed_file(name)?;
        let mut fingerprint = followed_fingerprint(&before.path);
        let has_changed = before.last_check.as_ref().is_none_or(|check| check.fingerprint != fingerprint);
        if has_changed {
            fingerprint = settled_fingerprint(&before.path, fingerprint).await;
        }
        let approved = self.check_file(name, endpoint).await?;

        // The user may have paused auto-apply while the plan was being made.
        let (_, after) = self.inventory.require_followed_file(name)?;
        let Some(check) = after.last_check else { return Ok(None) };
        let notice = |title: String| Notice {
            title,
            body: format!("Open it in Skerry, or run: skerry follow {name}"),
        };
        if let Some(plan) =
            approved.filter(|_| after.auto_apply == AutoApply::On && check.fingerprint == fingerprint)
        {
            tracing::info!(cluster = name, plan, "applying a change to a followed file");
            let request = Request::Follow { name: name.into() };
            let approval = Approval { plan: Some(plan), ..Approval::default() };
            let (_, running) =
                Box::pin(self.operations.start(&request, &approval, Origin::File, endpoint)).await?;
            self.change_followed_file(&record, |followed| followed.synced_fingerprint = fingerprint)?;
            let Some(running) = running else { return Ok(None) };
            let has_failed = running.outcome().await.is_err();
            return Ok(has_failed.then(|| notice(format!("A change to the file of {name} failed"))));
        }
        Ok(if has_changed && check.error.is_some() {
            Some(notice(format!("The file of {name} cannot be applied")))
        } else if has_changed && check.pending.is_some() {
            Some(notice(format!("A change to {name} waits for your approval")))
        } else {
            None
        })
    }
}

/// Waits until the files have stopped changing, and returns their fingerprint then.
async fn settled_fingerprint(path: &Path, mut last: String) -> String {
    loop {
        tokio::time::sleep(SETTLE_DELAY).await;
        let current = followed_fingerprint(path);
        if current == last {
            return current;
        }
        last = current;
    }
}
