//! The top level of the tray's menu.

use skerry_engine::{Access, Overview};

use super::cluster_menu;
use super::label::{shortened, ticked};
use crate::host::{MenuEntry, TrayAction};

/// A longer menu would run off the screen.
const MAX_CONTEXTS: usize = 30;

/// Builds the whole menu. The clusters and the contexts are left out as long as they are not known.
/// `offers` are the entries that create a cluster in one click.
pub(crate) fn build(
    overview: Option<&Overview>,
    access: Option<&Access>,
    offers: &[MenuEntry],
) -> Vec<MenuEntry> {
    let mut entries = vec![MenuEntry::Item("Open Skerry".into(), TrayAction::OpenWindow)];
    entries.extend(access.map(context_entry));
    entries.push(MenuEntry::Separator);
    if let Some(overview) = overview {
        entries.extend(overview.outages.iter().map(|outage| MenuEntry::Note(shortened(&outage.message))));
        entries.extend_from_slice(offers);
        entries.push(MenuEntry::Item("New cluster…".into(), TrayAction::NewCluster));
        entries.push(MenuEntry::Separator);
        if overview.clusters.is_empty() {
            entries.push(MenuEntry::Note("No clusters".into()));
        }
        let tools = skerry_engine::tools();
        entries.extend(overview.clusters.iter().map(|cluster| cluster_menu::build(cluster, access, &tools)));
        entries.push(MenuEntry::Separator);
    }
    entries.push(MenuEntry::Item("Quit".into(), TrayAction::Quit));
    entries
}

/// Builds the entry that names the current context, and offers the others.
fn context_entry(access: &Access) -> MenuEntry {
    if access.trouble.is_some() {
        return MenuEntry::Note("Your kubeconfig cannot be read".into());
    }
    let title = match &access.current_context {
        Some(current) => format!("Context: {}", shortened(current)),
        None => "Context: none".into(),
    };
    let is_current = |name: &String| access.current_context.as_ref() == Some(name);
    let mut contexts: Vec<_> = access.contexts.iter().filter(|context| context.flaw.is_none()).collect();
    if contexts.is_empty() {
        return MenuEntry::Note(title);
    }
    if contexts.len() > MAX_CONTEXTS {
        // The current context and those of Skerry's clusters must not be among those that are cut off.
        contexts.sort_by_key(|context| (!is_current(&context.name), context.cluster.is_none()));
        contexts.truncate(MAX_CONTEXTS);
    }
    let items = contexts.iter().map(|context| {
        let name = shortened(&context.name);
        let label = if is_current(&context.name) { ticked(&name) } else { name };
        MenuEntry::Item(label, TrayAction::SwitchContext(context.name.clone()))
    });
    MenuEntry::Submenu(title, items.collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::overview_of;

    #[test]
    fn the_app_can_be_opened_and_quit_before_anything_is_known() {
        let expected = [
            MenuEntry::Item("Open Skerry".into(), TrayAction::OpenWindow),
            MenuEntry::Separator,
            MenuEntry::Item("Quit".into(), TrayAction::Quit),
        ];
        assert_eq!(build(None, None, &[]), expected);
    }

    #[test]
    fn an_empty_list_says_so() {
        let entries = build(Some(&overview_of(Vec::new())), None, &[]);
        assert!(entries.contains(&MenuEntry::Note("No clusters".into())));
    }
}
