//! Compares clusters with what they should be: with their own spec, and with the spec file that they follow.

mod drift;
mod followed_files;

use std::sync::Arc;

use skerry_core::Error;

use crate::addons::AddonService;
use crate::connections::Connections;
use crate::inventory::Inventory;
use crate::operations::Operations;
use crate::planning::Planner;
use crate::state::store::Store;

/// Checks for drift, and turns changes to followed files into plans.
pub struct Reconciler {
    pub store: Arc<Store>,
    pub connections: Arc<Connections>,
    pub inventory: Arc<Inventory>,
    pub addons: Arc<AddonService>,
    pub planner: Arc<Planner>,
    pub operations: Arc<Operations>,
}

/// Moves the first of an error's problems into its message, for a row of the list, where only the message shows.
pub fn in_one_line(error: Error) -> Error {
    let Some(first) = error.problems.first() else { return error };
    let line = first.line.map(|line| format!("Line {line}: ")).unwrap_or_default();
    Error { message: format!("{line}{}", first.message), remedy: Some(first.remedy.clone()), ..error }
}
