//! Writes a cluster's add-ons into a folder, without their Secrets, and commits them with the user's own git.

pub mod export;
mod files;
mod git;
