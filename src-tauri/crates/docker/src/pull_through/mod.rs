//! The pull-through cache, from which all clusters of a home get public images.
//!
//! The registry program can stand in front of one registry only, so each has a container and a volume. Nodes ask the
//! cache only for content by its digest, and ask the registry itself for tags and for whatever the cache fails to give.
//! So nothing here may fail an operation, and the cache needs no login and no node's trust.

mod attachment;
mod containers;
mod definition;

pub use self::attachment::Attachment;
pub use self::containers::{empty, is_attached, remove_unwanted};
pub use self::definition::container_name;
