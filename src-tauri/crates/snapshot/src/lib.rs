//! The snapshots in a home, and the file that moves one between computers.
//!
//! A snapshot is a folder with a [`Manifest`] and one tar archive for each node. What is in those archives is the
//! business of `skerry_node`. Everything here blocks, and streams through buffers of a fixed size.

#![warn(missing_docs)]

mod archive;
mod draft;
mod file;
mod manifest;
mod rules;
mod store;
#[cfg(test)]
mod tests;
mod transfer;

pub use archive::{ArchiveReader, ArchiveWriter};
pub use draft::Draft;
pub use file::{FILE_EXTENSION, SnapshotFile};
pub use manifest::{Checksum, FORMAT, Manifest, SavedImage, SavedNode};
pub use store::{Snapshot, Store};
