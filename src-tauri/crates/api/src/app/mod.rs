//! The state that all commands share, and the rules that the page and the tray have in common.

mod intent;
pub(crate) mod operations;
pub(crate) mod quit;
mod state;
pub(crate) mod subscriptions;
mod transfers;

pub(crate) use intent::UiIntent;
pub(crate) use state::App;
