//! The actions that lead from what exists to the spec.
//!
//! [`validate`] first checks a spec against what its connection can do. Then [`edit`] plans for a cluster that is known
//! by its nodes, and [`managed`] for one that a service runs. [`drift`] judges a finished plan.
//!
//! The summary and the details of each action go into the plan's id, so rewording one voids waiting approvals.

mod action;
mod cluster;
pub mod docker;
pub mod drift;
pub mod edit;
mod input;
mod key;
pub mod managed;
mod metadata;
mod ready_pool;
pub mod validate;

pub use self::action::{Action, Effect, Impact, ObjectDiff, Plan};
pub use self::cluster::{clearing, creation, deletion, forgetting, lifetime_change, new_lifetime, stopping};
pub use self::key::ActionKey;
pub use crate::provider::change::Change;
