//! The actions that lead from what exists to the spec.
//!
//! [`validate`] first checks a spec against what its connection can do. Then [`edit`] plans for a cluster that is known
//! by its nodes, and [`managed`] for one that a service runs. [`check`] takes a provider through these steps, [`power`]
//! plans a start or a stop, [`snapshot`] a save or a restore, and [`drift`] judges a finished plan.
//!
//! The summary and the details of each action go into the plan's id, so rewording one voids waiting approvals.

mod action;
pub mod check;
mod cluster;
pub mod docker;
pub mod drift;
pub mod edit;
mod input;
mod key;
pub mod managed;
mod metadata;
pub mod power;
mod ready_pool;
pub mod snapshot;
pub mod validate;

pub use self::action::{Action, Effect, Impact, ObjectDiff, Plan};
pub use self::cluster::{
    addon_settings_update, clearing, creation, deletion, forgetting, lifetime_change, new_lifetime, stopping,
};
pub use self::key::ActionKey;
pub use crate::provider::change::Change;
