//! The snapshots in the tray: a copy of one, and a new one of a cluster.

use skerry_core::Result;
use skerry_core::spec::values::ByteSize;
use skerry_engine::{Approval, Origin, Request, SnapshotView};

use super::label::shortened;
use crate::app::{App, operations};
use crate::host::{MenuEntry, TrayAction};

/// A longer menu would run off the screen.
const MAX_SNAPSHOTS: usize = 20;

/// Builds the submenu that creates a cluster from a snapshot, with the newest first. There is none without snapshots.
/// `ttl` is the lifetime that such a cluster gets, and is empty if it is kept.
pub(super) fn menu_entry(snapshots: &[SnapshotView], ttl: &str) -> Option<MenuEntry> {
    let mut whole: Vec<_> = snapshots.iter().filter(|snapshot| snapshot.error.is_none()).collect();
    whole.sort_by(|one, other| other.created_at.cmp(&one.created_at));
    let items = whole.iter().take(MAX_SNAPSHOTS).map(|SnapshotView { name, cluster, bytes, .. }| {
        let label = format!("{name} (of {}, {})", shortened(cluster), ByteSize(*bytes).rounded());
        MenuEntry::Item(label, TrayAction::CopySnapshot(name.clone()))
    });
    let lifetime = if ttl.is_empty() { "kept".into() } else { format!("for {ttl}") };
    (!whole.is_empty())
        .then(|| MenuEntry::Submenu(format!("Create from a snapshot ({lifetime})"), items.collect()))
}

/// Starts saving the cluster under the name that the engine proposes.
pub(super) async fn save(app: &App, name: String) -> Result<()> {
    let snapshot = app.engine()?.proposed_snapshot_name(&name)?;
    operations::start(app, Request::SaveSnapshot { name, snapshot }, Approval::default(), Origin::Tray).await
}

#[cfg(test)]
mod tests {
    use skerry_core::{Code, Error};

    use super::*;

    fn snapshot(name: &str, day: u8) -> SnapshotView {
        SnapshotView {
            name: name.into(),
            cluster: "shop".into(),
            created_at: Some(format!("2026-12-0{day}T09:30:00Z")),
            bytes: 5 << 20,
            ..SnapshotView::default()
        }
    }

    #[test]
    fn whole_snapshots_are_offered_with_the_newest_first() {
        let damaged = SnapshotView { error: Some(Error::new(Code::Storage, "Damaged.")), ..snapshot("c", 3) };
        assert_eq!(menu_entry(std::slice::from_ref(&damaged), ""), None);
        let item = |name: &str| {
            MenuEntry::Item(format!("{name} (of shop, 5 MiB)"), TrayAction::CopySnapshot(name.into()))
        };
        let expected =
            MenuEntry::Submenu("Create from a snapshot (for 8h)".into(), vec![item("b"), item("a")]);
        assert_eq!(menu_entry(&[snapshot("a", 1), snapshot("b", 2), damaged], "8h"), Some(expected));
    }
}
