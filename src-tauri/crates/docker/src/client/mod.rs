//! The connection to Docker: finding the engine, what it says about itself, and what its errors mean.

mod api_version;
pub mod daemon;
pub mod endpoint;
pub mod errors;
mod host;
pub mod info;
