//! What AKS allows: the form's fields, a spec's defaults, and whatever it would refuse.

mod capabilities;
mod machines;
mod options;
mod pools;
mod preflight;

pub use capabilities::capabilities;
pub use options::options;
pub use preflight::preflight;
