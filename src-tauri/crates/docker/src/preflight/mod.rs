//! What is checked before a plan is made: the spec, and the engine that is to run it.

pub mod checks;
pub mod doctor;
pub mod mounts;
pub mod name_clash;
