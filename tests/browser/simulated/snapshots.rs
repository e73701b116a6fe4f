//! Snapshots from a file, of which no cluster is made.

use crate::support::Home;
use crate::support::browser::Spec;

#[test]
fn a_snapshot_is_imported_offered_exported_and_deleted() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.skerry-snapshot");
    Spec::run(&Home::new().with("SNAPSHOT_FILE", file), "snapshots");
}
