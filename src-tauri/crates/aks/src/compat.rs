//! The names of earlier releases, kept so that outside programs still compile.

pub use crate::account::FACTORY as KIND;
