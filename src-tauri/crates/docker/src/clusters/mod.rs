//! Work on whole clusters that needs more of Docker than its machines: listing, inspecting and deleting them.

pub mod inspect;
pub mod kind;
pub mod survey;
pub mod teardown;
