//! What a template allows: the form's fields, a spec's defaults, and whatever gridscale would refuse.

mod capabilities;
mod defaults;
mod preflight;
mod problems;

pub use capabilities::capabilities;
pub use preflight::preflight;
