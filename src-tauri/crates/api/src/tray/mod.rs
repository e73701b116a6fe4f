//! What the tray's menu offers, and what a click on it does.

pub(crate) mod actions;
mod cluster_menu;
mod label;
pub(crate) mod menu;
mod quick_create;
mod snapshots;
pub(crate) mod updater;
