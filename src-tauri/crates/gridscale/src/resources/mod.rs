//! Reads and writes gridscale's JSON. gridscale calls a cluster a platform service, and a build of a release a template.

pub mod clusters;
pub mod parameters;
pub mod schema;
mod state;
pub mod templates;
