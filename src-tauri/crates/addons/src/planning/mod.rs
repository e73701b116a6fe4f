//! Finds the actions that bring a cluster's add-ons to its spec. Nothing here changes the cluster.
//!
//! `planner` is the entry. It has each add-on rendered (`rendering`), plans the removals (`removals`), puts each
//! object to the server's dry run (`dry_runs`, `comparison`), and collects the differences (`diff`) in a `draft`.

pub mod changes;
mod comparison;
pub mod context;
pub mod diff;
pub mod draft;
mod dry_runs;
pub mod planner;
mod removals;
pub mod rendering;
