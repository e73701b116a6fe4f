//! Plans the creation of a cluster.

use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::lifecycle::state::{Lifecycle, Phase, WatchedImage};
use skerry_core::plan::{Action, Plan};
use skerry_core::spec::Cluster;
use skerry_core::spec::values::Seconds;
use skerry_core::{Problem, Result, plan};

use crate::connections::connector::Endpoint;
use crate::planning::Planner;
use crate::planning::check::DesiredSpec;
use crate::planning::job::Job;
use crate::state::clock::format_time;
use crate::state::store::clusters::Record;
use crate::state::store::operations::HistoryQuery;

impl Planner {
    pub(super) async fn plan_create(&self, mut desired: DesiredSpec, endpoint: &Endpoint) -> Result<Job> {
        let source = self.open_source(&mut desired);
        let DesiredSpec { cluster, mut problems, notes } = desired;
        // A record that is left after this is of a create or a delete that was cut short.
        let mut remains = self.own_record(&cluster.name)?;
        if remains
            .take_if(|record| record.phase == Phase::Provisioned || self.inventory.is_busy(&cluster.name))
            .is_some()
        {
            problems.push(Problem::new(
                "metadata.name",
                format!("A cluster called {} already exists.", cluster.name),
                "Choose another name, or change or delete that cluster.",
            ));
        }
        if self.inventory.kind_cluster(&cluster.name).is_some()
            && let Some(other) = self.access.find_kind_cluster(&cluster.name).await?
        {
            let message = format!("{} already has a cluster called {}.", other.made_by, cluster.name);
            let remedy = format!("Choose another name, or remove it with `skerry delete {}`.", cluster.name);
            problems.push(Problem::new("metadata.name", message, remedy));
        }
        let (checked, addons) =
            self.check_new(cluster, problems, remains.as_ref(), source.as_ref(), endpoint).await?;
        let warnings = self.plan_warnings(&checked, remains.as_ref());
        let provider = self.connections.provider_at(&checked.cluster.spec, endpoint)?;
        let cluster = checked.cluster.clone();

        // A service has gone on with a create that was cut short, so that one is finished rather than removed.
        let is_managed = self.connections.is_managed(cluster.spec.connection());
        let begun = remains
            .take_if(|record| is_managed && record.phase == Phase::Creating && record.cluster == cluster);
        let clearing = remains.as_ref().map(|_| plan::clearing(&cluster.name));
        let mut creation =
            checked.creation(&*provider).with(begun.as_ref().map(|_| "Picks up the create that was begun"));
        if let Some(replaced) = begun.as_ref().or(remains.as_ref()) {
            self.note_inherited_lifetime(&mut creation, &cluster, replaced)?;
        }
        if let Some(source) = &source {
            source.describe(&mut creation, &cluster.spec);
        }
        let actions = clearing.into_iter().chain([creation]).chain(addons.actions).collect();

        // The plan's id depends on the name's last operation, so an approval is not good again once the cluster is
        // gone.
        let last = self.store.history(&HistoryQuery::latest(&cluster.name, 1))?;
        let basis = (last.first().map(|operation| operation.id), &checked.basis, addons.basis);
        let mut plan = Plan::new(&cluster, &basis, actions);
        let capacity = checked.check_capacity(&*provider, &plan.actions).await?;
        plan.warnings = [notes, warnings, addons.warnings, capacity].concat();
        plan.billing = checked.billing(&*provider, &plan.actions);
        let record = begun.unwrap_or_else(|| {
            Record::new(cluster, checked.capabilities.place.clone(), self.clock.rfc3339())
        });
        plan.warnings.extend(self.access.merge_warning(&record));
        let mut job =
            Job { previous: remains, addons: addons.work, ..Job::new(OperationKind::Create, plan, record) };
        if let Some(source) = source {
            source.attach_to(&mut job, &checked);
        }
        Ok(job)
    }

    /// Returns the lifecycle that a cluster with that `ttl` takes over from the one that it replaces. What the user
    /// has set by extending or keeping it stays, unless the `ttl` is a new one.
    pub fn inherited_lifecycle(&self, replaced: &Record, ttl: Option<Seconds>) -> Result<Lifecycle> {
        let old = self.store.lifecycle(&replaced.id)?;
        let mut new = Lifecycle::default();
        if old.lifetime.is_overridden() && old.lifetime.ttl == ttl && self.is_replacement_of(replaced)? {
            new.lifetime = old.lifetime;
        }
        if replaced.phase == Phase::Provisioned {
            new.run = old.run;
            new.membership = old.membership;
            new.followed_file = old.followed_file;
            // The new cluster has none of their builds.
            let anew = |watched: WatchedImage| WatchedImage { image: watched.image, ..Default::default() };
            new.watched_images = old.watched_images.into_iter().map(anew).collect();
        }
        Ok(new)
    }

    /// Returns whether a new cluster continues `replaced`. The remains of a replacement that was cut short still stand
    /// for their cluster, but those of a delete do not.
    fn is_replacement_of(&self, replaced: &Record) -> Result<bool> {
        let query = HistoryQuery::latest(&replaced.cluster.name, 1);
        Ok(replaced.phase != Phase::Deleting
            || self.store.history(&query)?.iter().any(|last| last.kind == OperationKind::Update))
    }

    /// Adds to the action that creates `cluster` a line on the lifetime that it takes over from `replaced`.
    pub fn note_inherited_lifetime(
        &self,
        creation: &mut Action,
        cluster: &Cluster,
        replaced: &Record,
    ) -> Result<()> {
        let lifetime = self.inherited_lifecycle(replaced, cluster.spec.ttl)?.lifetime;
        if lifetime.is_overridden() {
            let outdated = cluster.spec.ttl.map(plan::new_lifetime);
            creation.details.retain(|line| Some(line) != outdated.as_ref());
            creation.details.push(match lifetime.expiry.and_then(|expiry| format_time(expiry.at)) {
                Some(end) => format!("Its lifetime stays: deleted at {end}"),
                None => "It stays kept".into(),
            });
        }
        Ok(())
    }
}
