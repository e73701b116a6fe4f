//! Reads the files, folders and URLs that a spec names, and turns them into objects.

pub mod files;
pub mod ingress;
pub mod kustomization;
pub mod load;
pub mod manifest;
pub mod paths;
#[cfg(all(test, unix))]
mod tests;
