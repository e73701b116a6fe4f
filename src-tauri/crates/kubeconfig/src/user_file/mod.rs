//! Reads and replaces a file of the user's: under its lock, in one step, and as the same kind of file.

mod lock;
mod paths;
mod platform;
mod read;
mod rewrite;
mod temporary;

pub use lock::{is_locked, lock};
pub use paths::resolve;
pub use read::{MAX_BYTES, read, refusal};
pub use rewrite::{Backup, FileEdit, rewrite, rewrite_project_file};
