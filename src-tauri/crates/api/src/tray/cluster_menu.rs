//! The submenu of one cluster.

use skerry_engine::{
    Ability, Access, AutoApply, ClusterView, Tool, ToolKind, ToolOffer, time_left, wire_name,
};

use super::label::{shortened, ticked};
use crate::host::{MenuEntry, TrayAction};

/// A longer menu would run off the screen.
const MAX_LINKS: usize = 8;

pub(super) fn build(cluster: &ClusterView, access: Option<&Access>, tools: &[ToolOffer]) -> MenuEntry {
    let mut entries = vec![item("Show", TrayAction::Show(cluster.name.clone()))];
    entries.extend(review_entries(cluster));
    if cluster.kubeconfig.is_some() {
        entries.push(MenuEntry::Separator);
        entries.extend(kubeconfig_entries(cluster, access, tools));
        entries.push(MenuEntry::Separator);
    }
    for link in cluster.links.iter().filter(|link| link.is_for_browser()).take(MAX_LINKS) {
        entries.push(item(format!("Open {}", shortened(&link.url)), TrayAction::OpenLink(link.url.clone())));
    }
    entries.extend(lifecycle_entries(cluster));
    MenuEntry::Submenu(title(cluster, access), entries)
}

fn item(label: impl Into<String>, action: TrayAction) -> MenuEntry {
    MenuEntry::Item(label.into(), action)
}

/// Returns whether kubectl points at the cluster.
fn is_current(cluster: &ClusterView, access: Option<&Access>) -> bool {
    access.is_some_and(|access| access.current_cluster.as_ref() == Some(&cluster.name))
}

fn title(cluster: &ClusterView, access: Option<&Access>) -> String {
    let mut title = cluster.name.clone();
    if let Some(end) = &cluster.expires_at {
        title += &format!(" ({} left)", time_left(end));
    }
    title += &format!(" — {}", wire_name(cluster.status).replace('-', " "));
    if cluster.billing.is_some() {
        title += ", billed";
    }
    if let Some(maker) = cluster.made_by.as_ref().or(cluster.created_by.as_ref()) {
        title += &format!(", made by {maker}");
    }
    title += &cluster.status_suffix();
    if is_current(cluster, access) { ticked(&title) } else { title }
}

/// Builds the entries for drift and for a followed file.
fn review_entries(cluster: &ClusterView) -> Vec<MenuEntry> {
    let name = || cluster.name.clone();
    let following = cluster.following.as_ref();
    let mut entries = Vec::new();
    if cluster.has_waiting_change() {
        entries.push(item("Review the change…", TrayAction::Review(name())));
    } else if !cluster.drift.is_empty() {
        entries.push(item("Review the drift…", TrayAction::Review(name())));
    }
    match following.map_or(AutoApply::Off, |following| following.auto_apply) {
        AutoApply::On => {
            entries.push(item("Pause auto-apply", TrayAction::SetAutoApply(name(), AutoApply::Paused)))
        }
        AutoApply::Paused => {
            entries.push(item("Resume auto-apply", TrayAction::SetAutoApply(name(), AutoApply::On)))
        }
        AutoApply::Off => {}
    }
    entries
}

fn kubeconfig_entries(cluster: &ClusterView, access: Option<&Access>, tools: &[ToolOffer]) -> Vec<MenuEntry> {
    let name = || cluster.name.clone();
    let mut contexts = access.iter().flat_map(|access| &access.contexts);
    let is_merged = contexts.any(|context| context.cluster.as_ref() == Some(&cluster.name));
    let mut entries = Vec::new();
    if !is_current(cluster, access) {
        entries.push(item("Switch kubectl to it", TrayAction::Use(name())));
    }
    if !is_merged {
        entries.push(item("Add to kubeconfig", TrayAction::Export(name(), Tool::Kubectl)));
    } else if cluster.made_by.is_none() {
        entries.push(item("Withdraw from kubeconfig", TrayAction::Withdraw(name())));
    }
    for offer in tools.iter().filter(|offer| offer.is_installed) {
        let label = match offer.kind {
            ToolKind::Launch => format!("Open in {}", offer.title),
            ToolKind::Folder => format!("Use in a folder with {}…", offer.title),
            ToolKind::Merge | ToolKind::File | ToolKind::Guide => continue,
        };
        entries.push(item(label, TrayAction::Export(name(), offer.tool)));
    }
    entries.push(item("Copy kubeconfig path", TrayAction::CopyPath(name())));
    entries
}

/// Builds the entries that extend, save, start, stop and delete the cluster.
fn lifecycle_entries(cluster: &ClusterView) -> Vec<MenuEntry> {
    let name = || cluster.name.clone();
    let mut entries = Vec::new();
    if cluster.expires_at.is_some() {
        entries.push(item("Extend by an hour", TrayAction::Extend(name())));
        entries.push(item("Keep it for good", TrayAction::Keep(name())));
    }
    let by_ability = [
        (Ability::SaveSnapshot, item("Save a snapshot", TrayAction::SaveSnapshot(name()))),
        (Ability::Start, item("Start", TrayAction::Start(name()))),
        (Ability::Stop, item("Stop", TrayAction::Stop(name()))),
        (Ability::Cancel, item("Cancel", TrayAction::Cancel(name()))),
        (Ability::Delete, item("Delete…", TrayAction::Delete(name()))),
    ];
    for (ability, entry) in by_ability {
        if cluster.can.contains(&ability) {
            entries.push(entry);
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::ready_cluster;

    /// Returns the submenu's title, followed by the labels of its items.
    fn labels(cluster: &ClusterView) -> Vec<String> {
        let MenuEntry::Submenu(title, entries) = build(cluster, None, &[]) else {
            panic!("it has no submenu")
        };
        let mut labels = vec![title];
        for entry in entries {
            if let MenuEntry::Item(label, _) = entry {
                labels.push(label);
            }
        }
        labels
    }

    #[test]
    fn a_cluster_offers_only_what_can_be_done_to_it() {
        let cluster = ClusterView { can: vec![Ability::Delete, Ability::Stop], ..ready_cluster("demo") };
        assert_eq!(labels(&cluster), ["demo — ready", "Show", "Stop", "Delete…"]);
    }

    #[test]
    fn failing_pods_are_counted_beside_the_status() {
        let title =
            |count| labels(&ClusterView { failing_pods: Some(count), ..ready_cluster("demo") }).remove(0);
        assert_eq!([title(0), title(2)], ["demo — ready", "demo — ready, 2 pods failing"]);
    }

    #[test]
    fn drift_and_a_kubeconfig_bring_their_own_items() {
        let cluster = ClusterView {
            drift: vec!["Add a node".into()],
            kubeconfig: Some("kubeconfig".into()),
            billing: Some("It is billed.".into()),
            ..ready_cluster("demo")
        };
        let expected = [
            "demo — ready, billed, drifted",
            "Show",
            "Review the drift…",
            "Switch kubectl to it",
            "Add to kubeconfig",
            "Copy kubeconfig path",
        ];
        assert_eq!(labels(&cluster), expected);
    }
}
