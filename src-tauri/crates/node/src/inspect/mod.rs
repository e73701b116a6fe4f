//! Looks at a cluster without changing it.

mod inspection;
mod quick;
pub mod report;

pub use self::inspection::{inspect, usage};
pub use self::quick::{SURVEY_TIMEOUT, observe_if_healthy};
