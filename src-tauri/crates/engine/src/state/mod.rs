//! What every service stands on: the home folder, its database, its locks and the clock.

pub mod clock;
pub mod home;
pub mod lock;
pub mod operation;
pub mod secret_store;
pub mod snapshot_files;
pub mod store;
