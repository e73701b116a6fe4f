//! Files and programs of the host.
//!
//! [`ClusterFiles`] holds a cluster's private files. [`open`] and [`read`] keep the paths that users name away from
//! Skerry's database. [`write_private`], [`save_as`] and [`save_private_as`] write a file whole or not at all.

#![warn(missing_docs)]

mod cluster_files;
mod guard;
mod platform;
#[cfg(all(test, unix))]
mod tests;
mod write;

pub use cluster_files::{ClusterFile, ClusterFiles, ReadError};
pub use guard::{guard, is_own_state, open, protect_database, read, read_to_string};
pub use platform::{FileId, background_command, is_same_file};
pub use write::{create_private_folder, remove_folder, save_as, save_private_as, write_private};
