//! A plan as a resource's status holds it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skerry_core::plan::{Action, Change, Impact, ObjectDiff, Plan};

/// The objects of a plan may fill this much of a status, since etcd takes no resource above 1.5 MiB.
const MAX_OBJECT_BYTES: usize = 256 << 10;
/// An add-on may have a line of details, or a warning, for each of thousands of objects.
const MAX_LINES: usize = 40;
/// About what an object takes without its diff.
const BYTES_PER_OBJECT: usize = 200;

/// The actions that would bring a cluster to its spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PlanStatus {
    /// The annotation skerry.dev/approve with this value approves the plan. No later plan has the same id.
    pub id: String,
    /// Two plans with the same digest do the same to the same cluster.
    pub digest: String,
    /// Why the plan is not carried out without approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What would be done, in order.
    pub actions: Vec<PlannedAction>,
    /// What to know before approving.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What is paid for once the plan is carried out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub billing: Option<String>,
}

/// One thing that a plan does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlannedAction {
    /// What it does, in a few words.
    pub summary: String,
    /// What exactly changes, and what follows from that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// What it means for the workloads: in-place, disruptive or destructive.
    #[schemars(with = "String")]
    pub impact: Impact,
    /// The change, for programs.
    #[schemars(with = "Value")]
    pub change: Change,
    /// The objects that an add-on changes, as far as they fit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Value>")]
    pub objects: Vec<ObjectDiff>,
}

impl PlanStatus {
    /// Describes a plan, whose id becomes both the id and the digest. Objects that do not fit are left out.
    pub fn of(plan: &Plan) -> Self {
        let mut bytes = 0;
        let mut fits = |object: &&ObjectDiff| {
            bytes += BYTES_PER_OBJECT + object.diff.len();
            bytes <= MAX_OBJECT_BYTES
        };
        let describe = |action: &Action| PlannedAction {
            summary: action.summary.clone(),
            details: first_lines(&action.details),
            impact: action.impact,
            change: action.change.clone(),
            objects: action.objects.iter().filter(&mut fits).cloned().collect(),
        };
        let actions = plan.actions.iter().map(describe).collect();
        let mut warnings = first_lines(&plan.warnings);
        if bytes > MAX_OBJECT_BYTES {
            warnings.push("The add-ons change more objects than can be shown here.".into());
        }
        let billing = plan.billing.clone();
        Self { id: plan.id.clone(), digest: plan.id.clone(), reason: None, actions, warnings, billing }
    }

    /// Returns the plan for the cluster with this name.
    pub fn to_plan(&self, cluster: &str) -> Plan {
        let restore = |planned: &PlannedAction| Action {
            objects: planned.objects.clone(),
            ..Action::new(&planned.summary, planned.impact, planned.change.clone()).with(&planned.details)
        };
        Plan {
            id: self.id.clone(),
            cluster: cluster.into(),
            actions: self.actions.iter().map(restore).collect(),
            warnings: self.warnings.clone(),
            billing: self.billing.clone(),
        }
    }
}

fn first_lines(lines: &[String]) -> Vec<String> {
    let rest = (lines.len() > MAX_LINES).then(|| format!("and {} more", lines.len() - MAX_LINES));
    lines.iter().take(MAX_LINES).cloned().chain(rest).collect()
}
