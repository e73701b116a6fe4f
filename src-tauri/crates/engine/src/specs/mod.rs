//! Specs that belong to no cluster yet: those in files, and those that are saved as templates.

pub mod files;
pub mod followed;
pub mod templates;
