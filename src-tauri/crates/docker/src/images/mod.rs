//! Gets and caches node images, and loads the user's own images into nodes.

mod archive;
pub mod cache;
pub mod catalog;
pub mod choice;
pub mod load;
pub mod local;
pub mod pull;
pub mod reference;
