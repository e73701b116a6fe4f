//! Gives the add-ons of a spec on a hub their files, and keeps them from those of the operator.

mod resolve;
mod rules;
#[cfg(all(test, unix))]
mod tests;

pub use self::resolve::{config_maps, resolve};
pub use self::rules::problems;
