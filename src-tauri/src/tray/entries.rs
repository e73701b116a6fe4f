//! What the tray's menu offers.

use serde::{Deserialize, Serialize};
use skerry_core::observed::Link;
use skerry_core::quantity::Span;
use skerry_core::spec::Spec;
use skerry_core::text::{listed, printable};
use skerry_engine::{
    Ability, Access, AutoApply, ClusterView, Overview, Tool, ToolKind, ToolOffer, time_left, word,
};

/// A longer menu would run off the screen.
const MOST_CONTEXTS: usize = 30;
const MOST_LINKS: usize = 8;

/// A click's meaning travels in its item's id, so a menu that was just replaced still does what it said.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Click {
    Open,
    NewCluster,
    QuickCreate(String),
    Switch(String),
    Show(String),
    Use(String),
    Export(String, Tool),
    Unmerge(String),
    CopyPath(String),
    Follow(String),
    Review(String),
    AutoApply(String, AutoApply),
    Extend(String),
    Keep(String),
    Start(String),
    Stop(String),
    Cancel(String),
    Delete(String),
    Quit,
}

#[derive(Clone, PartialEq)]
pub enum Entry {
    Item(String, Click),
    Note(String),
    Group(String, Vec<Entry>),
    Line,
}

/// What a click on a template gives.
pub struct QuickOffer {
    pub name: String,
    pub spec: Spec,
    pub ttl: Option<Span>,
    /// Whether a ready pool has one.
    pub is_ready: bool,
    pub is_billed: bool,
}

impl QuickOffer {
    fn entry(&self) -> Entry {
        let connection = self.is_billed.then(|| self.spec.connection());
        let terms = [
            self.is_ready.then(|| "ready now".into()),
            Some(self.ttl.map_or("kept".into(), |ttl| format!("for {ttl}"))),
            connection.map(|name| format!("billed, on {}", short(name))),
        ];
        Entry::Item(
            format!("Create: {} ({})", self.name, listed(terms.into_iter().flatten())),
            Click::QuickCreate(self.name.clone()),
        )
    }
}

pub fn entries(overview: Option<&Overview>, access: Option<&Access>, offers: &[QuickOffer]) -> Vec<Entry> {
    let mut entries = vec![Entry::Item("Open Skerry".into(), Click::Open)];
    entries.extend(access.map(context_entry).into_iter().chain([Entry::Line]));
    if let Some(overview) = overview {
        entries.extend(overview.outages.iter().map(|outage| Entry::Note(short(&outage.message))));
        entries.extend(offers.iter().map(QuickOffer::entry));
        entries.extend([Entry::Item("New cluster…".into(), Click::NewCluster), Entry::Line]);
        entries.extend(overview.clusters.is_empty().then(|| Entry::Note("No clusters".into())));
        let tools = skerry_engine::tools();
        entries.extend(overview.clusters.iter().map(|cluster| cluster_entry(cluster, access, &tools)));
        entries.push(Entry::Line);
    }
    entries.push(Entry::Item("Quit".into(), Click::Quit));
    entries
}

fn short(text: &str) -> String {
    printable(text).chars().take(60).collect()
}

/// The mark is text, because a check item ticks itself even when the switch fails.
fn marked(label: &str, is_current: bool) -> String {
    if is_current { format!("✓ {label}") } else { label.into() }
}

fn context_entry(access: &Access) -> Entry {
    let title = match (&access.trouble, &access.current_context) {
        (Some(_), _) => return Entry::Note("Your kubeconfig cannot be read".into()),
        (_, Some(current)) => format!("Context: {}", short(current)),
        _ => "Context: none".into(),
    };
    let is_current = |name: &String| access.current_context.as_ref() == Some(name);
    let mut contexts: Vec<_> = access.contexts.iter().filter(|context| context.flaw.is_none()).collect();
    if contexts.len() > MOST_CONTEXTS {
        contexts.sort_by_key(|context| (!is_current(&context.name), context.cluster.is_none()));
    }
    let item =
        |name: &String| Entry::Item(marked(&short(name), is_current(name)), Click::Switch(name.clone()));
    let items: Vec<_> = contexts.iter().take(MOST_CONTEXTS).map(|context| item(&context.name)).collect();
    if items.is_empty() { Entry::Note(title) } else { Entry::Group(title, items) }
}

fn cluster_entry(cluster: &ClusterView, access: Option<&Access>, tools: &[ToolOffer]) -> Entry {
    let name = &cluster.name;
    let item = |label: &str, click: fn(String) -> Click, offered: bool| {
        offered.then(|| Entry::Item(label.into(), click(name.clone())))
    };
    let is_current = access.is_some_and(|access| access.current_cluster.as_ref() == Some(name));
    let is_merged =
        access.iter().flat_map(|access| &access.contexts).any(|it| it.cluster.as_ref() == Some(name));
    let (auto_apply, is_waiting) =
        cluster.following.as_ref().map(|it| (it.auto_apply, it.pending.is_some())).unwrap_or_default();
    let mut items = vec![
        item("Show", Click::Show, true),
        item(
            if is_waiting { "Review the change…" } else { "Review the drift…" },
            Click::Review,
            is_waiting || !cluster.drift.is_empty(),
        ),
        item(
            "Pause auto-apply",
            |name| Click::AutoApply(name, AutoApply::Paused),
            auto_apply == AutoApply::On,
        ),
        item(
            "Resume auto-apply",
            |name| Click::AutoApply(name, AutoApply::On),
            auto_apply == AutoApply::Paused,
        ),
    ];
    if cluster.kubeconfig.is_some() {
        let export = |offer: &ToolOffer| {
            let label = match offer.kind {
                ToolKind::Launch => format!("Open in {}", offer.title),
                ToolKind::Folder => format!("Use in a folder with {}…", offer.title),
                _ => return None,
            };
            offer.is_installed.then(|| Entry::Item(label, Click::Export(name.clone(), offer.tool)))
        };
        items.extend([
            Some(Entry::Line),
            item("Switch kubectl to it", Click::Use, !is_current),
            item("Add to kubeconfig", |name| Click::Export(name, Tool::Kubectl), !is_merged),
            item("Withdraw from kubeconfig", Click::Unmerge, is_merged && cluster.made_by.is_none()),
        ]);
        items.extend(tools.iter().map(export));
        items.extend([item("Copy kubeconfig path", Click::CopyPath, true), Some(Entry::Line)]);
    }
    let link =
        |link: &Link| Entry::Item(format!("Open {}", short(&link.url)), Click::Follow(link.url.clone()));
    items.extend(
        cluster.links.iter().filter(|link| link.is_for_browser()).take(MOST_LINKS).map(link).map(Some),
    );
    items.extend([
        item("Extend by an hour", Click::Extend, cluster.expires_at.is_some()),
        item("Keep it for good", Click::Keep, cluster.expires_at.is_some()),
        item("Start", Click::Start, cluster.can.contains(&Ability::Start)),
        item("Stop", Click::Stop, cluster.can.contains(&Ability::Stop)),
        item("Cancel", Click::Cancel, cluster.can.contains(&Ability::Cancel)),
        item("Delete…", Click::Delete, cluster.can.contains(&Ability::Delete)),
    ]);
    let billed = cluster.billing.iter().map(|_| ", billed".to_owned());
    let maker = cluster.made_by.iter().map(|maker| format!(", made by {maker}"));
    let marks: String = billed.chain(maker).chain([cluster.marks()]).collect();
    let left =
        cluster.expires_at.as_deref().map(|end| format!(" ({} left)", time_left(end))).unwrap_or_default();
    let title =
        marked(&format!("{name}{left} — {}{marks}", word(cluster.status).replace('-', " ")), is_current);
    Entry::Group(title, items.into_iter().flatten().collect())
}
