//! Collects the add-ons' actions, and words them for the user.

use skerry_core::plan::{Action, Change, Effect, Impact};
use skerry_core::text::{counted, listed};

use super::changes::PlannedChanges;
use super::diff::Difference;

/// The add-ons' share of a plan, which the engine joins with the provider's.
#[derive(Default)]
pub struct PlanDraft {
    /// One action for each add-on that is installed, changed or removed.
    pub actions: Vec<Action>,
    /// Sentences that the user should read before approving.
    pub warnings: Vec<String>,
    /// Digests of the add-ons' input, and of the objects that are to change as they are now. The plan's id depends on
    /// them, so that an approval lapses when one of them changes.
    pub basis: Vec<String>,
    /// The changes that are applied once the plan is approved.
    pub work: PlannedChanges,
}

impl PlanDraft {
    /// Adds the action for one add-on. Its details count the differences, name the risky ones, and end with `remarks`.
    pub(super) fn add_action(
        &mut self,
        summary: String,
        change: Change,
        differences: Vec<Difference>,
        remarks: impl IntoIterator<Item = String>,
    ) {
        let count = |effect, verb| {
            let count = differences.iter().filter(|difference| difference.diff.effect == effect).count();
            (count > 0).then(|| format!("{} to {verb}", counted(count, "object")))
        };
        let counts =
            [count(Effect::Add, "add"), count(Effect::Change, "change"), count(Effect::Remove, "remove")];
        let counts = listed(counts.into_iter().flatten());

        let mut replacements = Vec::new();
        let mut losses = Vec::new();
        for difference in &differences {
            let title = difference.diff.title();
            // For a Job a replacement is routine, and its diff says so.
            if difference.is_replacement && difference.diff.kind != "Job" {
                replacements.push(format!("~ {title} is deleted and made again"));
            }
            if difference.impact == Impact::Destructive {
                losses.push(format!("- {title}, with its data"));
            }
            if difference.leaves_claims {
                self.warnings.push(format!(
                    "The volume claims of {title} stay until you delete them, and a cloud bills their disks."
                ));
            }
            self.basis.push(difference.basis.clone());
        }
        let impact = differences.iter().map(|difference| difference.impact).max().unwrap_or(Impact::InPlace);
        let action = Action::new(summary, impact, change)
            .with((!counts.is_empty()).then_some(counts))
            .with(replacements)
            .with(losses)
            .with(remarks);
        let objects = differences.into_iter().map(|difference| difference.diff).collect();
        self.actions.push(Action { objects, ..action });
    }
}
