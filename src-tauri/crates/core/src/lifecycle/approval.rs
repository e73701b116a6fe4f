//! Decides whether the user has agreed to a plan.

use serde::Deserialize;
use specta::Type;

use crate::error::{Code, Error, Result};
use crate::plan::{Action, ActionKey, Plan};
use crate::text::quoted;

/// What the user has agreed to.
#[derive(Clone, Debug, Default, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    /// The id of the plan that the user saw. Without one, the approval is for whatever the plan is now.
    pub plan: Option<String>,
    /// Whether the plan may lose data.
    pub allow_data_loss: bool,
    /// Whether to merge the cluster into the user's kubeconfig once it is ready, and make it the current context.
    pub switch_context: bool,
}

impl Approval {
    /// The approval of a request whose whole point is to lose data.
    pub const OF_DELETION: Self = Self { plan: None, allow_data_loss: true, switch_context: false };

    /// Fails unless the approval covers `plan`.
    pub fn check(&self, plan: &Plan) -> Result<()> {
        if let Some(approved) = self.plan.as_ref().filter(|approved| approved.trim() != plan.id) {
            let approved = quoted(approved);
            return Err(Error::new(
                Code::StalePlan,
                format!("The plan {approved} is stale: the spec or the cluster has changed since."),
            )
            .remedy("Nothing was changed. Look at the new plan, and approve that."));
        }
        if plan.loses_data() && !self.allow_data_loss {
            return Err(Error::new(Code::NeedsApproval, "This plan loses data.")
                .remedy("Nothing was changed. Add --allow-data-loss to go ahead."));
        }
        Ok(())
    }
}

/// The actions that the user approved when an operation started.
#[derive(Clone, Debug, PartialEq)]
pub enum ApprovedActions {
    /// The keys that were stored with the operation.
    Keys(Vec<ActionKey>),
    /// The summaries of an operation that was stored before database format 7, and so has no keys.
    LegacySummaries {
        /// The name of the operation's cluster.
        cluster: String,
        /// The summaries of its actions.
        summaries: Vec<String>,
    },
}

impl ApprovedActions {
    /// Returns whether `action` may be carried out, without asking again, to finish the interrupted operation.
    pub fn covers(&self, action: &Action) -> bool {
        let key = action.key();
        // These change nothing in the cluster.
        if matches!(key, ActionKey::Settle | ActionKey::Record) {
            return true;
        }
        // The files of an add-on may have changed since the approval.
        if action.change.is_of_addon() {
            return false;
        }
        match self {
            // What is left of an upgrade may be a smaller upgrade, such as that of the pools alone.
            Self::Keys(keys) if key.is_upgrade() => keys.iter().any(ActionKey::is_upgrade),
            // These are the remains of a cluster that was being replaced.
            Self::Keys(keys) if key == ActionKey::ClearRemains => keys.contains(&ActionKey::Delete),
            Self::Keys(keys) => keys.contains(&key),
            Self::LegacySummaries { cluster, summaries } => {
                legacy_summaries_cover(cluster, summaries, action)
            }
        }
    }
}

/// Applies the rules of [`ApprovedActions::covers`] to summaries as the first release worded them. This is the only
/// place where an approval depends on wording, and it serves only operations stored before database format 7.
fn legacy_summaries_cover(cluster: &str, summaries: &[String], action: &Action) -> bool {
    let key = action.key();
    if key.is_upgrade() {
        summaries.iter().any(|summary| summary.starts_with("Upgrade"))
    } else if key == ActionKey::ClearRemains {
        summaries.contains(&format!("Delete {cluster}"))
    } else {
        summaries.contains(&action.summary)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::{self, Impact};
    use crate::provider::Change;
    use crate::spec::Cluster;

    #[test]
    fn an_approval_covers_only_its_plan_and_loses_data_only_if_it_says_so() {
        let plan = Plan::new(&Cluster::default(), &0, vec![plan::deletion("shop")]);
        let of = |id: &str| Approval { plan: Some(id.into()), ..Approval::OF_DELETION };
        assert_eq!(of(&format!(" {} ", plan.id)).check(&plan), Ok(()));
        assert_eq!(of("other").check(&plan).unwrap_err().code, Code::StalePlan);
        assert_eq!(Approval::default().check(&plan).unwrap_err().code, Code::NeedsApproval);
    }

    #[test]
    fn keys_and_legacy_summaries_cover_the_same_actions() {
        let addon = Action::new("Install web", Impact::InPlace, Change::Addon { name: "web".into() });
        let approved = [plan::deletion("shop"), addon.clone()];
        let summaries = approved.iter().map(|action| action.summary.clone()).collect();
        for approved in [
            ApprovedActions::Keys(approved.iter().map(Action::key).collect()),
            ApprovedActions::LegacySummaries { cluster: "shop".into(), summaries },
        ] {
            assert!(approved.covers(&plan::deletion("shop")));
            assert!(approved.covers(&plan::clearing("shop")));
            assert!(approved.covers(&plan::managed::settling("reconciling")));
            assert!(!approved.covers(&plan::stopping("shop")));
            assert!(!approved.covers(&addon));
        }
    }

    #[test]
    fn rewording_a_summary_does_not_void_an_approval() {
        let mut action = plan::stopping("shop");
        let approved = ApprovedActions::Keys(vec![action.key()]);
        action.summary = "Halt shop".into();
        assert!(approved.covers(&action));
    }
}
