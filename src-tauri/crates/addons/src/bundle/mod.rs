//! Takes the local files of add-ons to a hub, as one archive in a ConfigMap.

mod contents;
pub mod pack;
#[cfg(all(test, unix))]
mod tests;
pub mod unpack;

/// The key of the archive in its ConfigMap.
const BUNDLE_KEY: &str = "skerry-bundle.tar.gz";
/// A file in an archive can be this many folders deep.
const MAX_DEPTH: usize = 32;

/// Returns whether a path in an archive names a file below the archive's folder, on any system.
fn is_plain_path(path: &str) -> bool {
    let is_plain = |part: &str| !["", ".", ".."].contains(&part) && !part.contains(['\\', '\0']);
    path.split('/').all(is_plain) && path.split('/').count() <= MAX_DEPTH
}
