//! Renders, installs and removes charts, through the user's own helm.

pub mod annotations;
pub mod command;
pub mod history;
pub mod messages;
pub mod release;
