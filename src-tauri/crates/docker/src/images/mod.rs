//! Node images and their cache, and the user's own images on their way into nodes.

mod archive;
pub mod cache;
pub mod catalog;
pub mod choice;
pub mod load;
pub mod local;
pub mod pull;
mod reference;
