//! Skerry's log.
//!
//! The other crates only call the macros of `tracing`. A program calls one of the `to_…` functions here, once, to say
//! where the lines go. None of them can fail: a log that cannot be written is no reason to stop working.
//!
//! The log holds no secret. Only Skerry's own events pass, because libraries log headers and bodies; Skerry's own
//! events carry none; and in case one does, each line is masked before it is written.

#![warn(missing_docs)]

mod file;
mod filter;
mod line;
mod platform;
mod subscriber;

use std::path::{Path, PathBuf};

use file::LogFile;
pub use file::MAX_FILE_BYTES;
pub use filter::{FILTER_VARIABLE, Verbosity};
use subscriber::Destinations;

/// Logs to the terminal, which is silent unless `verbosity` or `SKERRY_LOG` asks for lines.
///
/// `print` writes one line to standard error. It is the caller's, who may have a progress display to keep intact.
pub fn to_terminal(verbosity: Verbosity, print: fn(&str)) {
    Destinations::from_environment(print).with_terminal(verbosity, print).install();
}

/// Logs to the file in `home`, at the level `info` unless `SKERRY_LOG` says otherwise. Panics are written there too.
///
/// Any number of processes may do so at once.
pub fn to_file(home: &Path) {
    Destinations::from_environment(subscriber::print_to_stderr).with_file(LogFile::create(home)).install();
}

/// Does what [`to_terminal`] and [`to_file`] do, for a program that wants both.
pub fn to_terminal_and_file(verbosity: Verbosity, print: fn(&str), home: &Path) {
    Destinations::from_environment(print)
        .with_terminal(verbosity, print)
        .with_file(LogFile::create(home))
        .install();
}

/// Returns the log files that exist in `home`, the older one first.
pub fn files(home: &Path) -> Vec<PathBuf> {
    LogFile::in_home(home).existing_paths()
}
