//! The computer that Skerry runs on: its programs, its login items, its `PATH` and its file events.
//!
//! Nothing here knows of clusters or of the database.

pub mod command_line;
pub mod file_watcher;
pub mod launcher;
pub mod notice;
pub mod platform;
pub mod terminal;
pub mod tools;
