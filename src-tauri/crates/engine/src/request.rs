//! What a front end can ask for. Every request is planned, approved and executed the same way.

use skerry_core::file::Source;
use skerry_core::plan::Plan;
use skerry_core::{Code, Error, Result};

use crate::store::Tenure;

#[derive(Clone, Debug)]
pub enum Request {
    /// Refused if the name is taken.
    Create(Source),
    /// A create for a ready pool or a run.
    Provision(Source, Box<Tenure>),
    /// Deletes the cluster if it is still the one with that id, and still doomed.
    Collect {
        name: String,
        id: String,
    },
    /// Creates the cluster or ready pool, or brings it to the spec.
    Apply(Source),
    /// Brings the cluster back to the spec that it was last given.
    Restore {
        name: String,
    },
    /// Takes the node pools as they are into the spec.
    Accept {
        name: String,
    },
    /// Applies the file that the cluster follows, as it is now.
    Follow {
        name: String,
    },
    Scale {
        name: String,
        pool: String,
        count: String,
    },
    Start {
        name: String,
    },
    Stop {
        name: String,
    },
    /// Copies images of the engine, and archives by their whole paths, into the nodes that lack them.
    Load {
        name: String,
        images: Vec<String>,
        archives: Vec<String>,
    },
    /// `forget` allows dropping the record of a cluster whose engine does not answer.
    Delete {
        name: String,
        forget: bool,
    },
    /// Takes on the cluster that a service knows by `handle`.
    Adopt {
        name: String,
        connection: String,
        handle: String,
    },
    /// Lets go of a managed cluster, which keeps running.
    Disown {
        name: String,
    },
}

/// What the user has agreed to.
#[derive(Clone, Debug, Default, serde::Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    /// The id of the plan that they saw. Absent: whatever the plan is now.
    pub plan: Option<String>,
    pub allow_data_loss: bool,
    /// Once the cluster is ready, merge it into their kubeconfig and make it the current context.
    pub switch_context: bool,
}

impl Request {
    pub(crate) fn ready_pool(&self) -> Option<&Source> {
        match self {
            Self::Create(source) | Self::Apply(source) if source.draft.stock.is_some() => Some(source),
            _ => None,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Create(source) | Self::Provision(source, _) | Self::Apply(source) => {
                source.draft.name.trim()
            }
            Self::Scale { name, .. }
            | Self::Start { name }
            | Self::Stop { name }
            | Self::Restore { name }
            | Self::Accept { name }
            | Self::Follow { name }
            | Self::Load { name, .. }
            | Self::Adopt { name, .. }
            | Self::Collect { name, .. }
            | Self::Disown { name }
            | Self::Delete { name, .. } => name,
        }
    }
}

impl Approval {
    /// For a request whose whole point is to lose data.
    pub const OF_DELETION: Self = Self { plan: None, allow_data_loss: true, switch_context: false };

    pub fn check(&self, plan: &Plan) -> Result<()> {
        if let Some(approved) = self.plan.as_ref().filter(|approved| approved.trim() != plan.id) {
            let approved = skerry_core::text::quoted(approved);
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
