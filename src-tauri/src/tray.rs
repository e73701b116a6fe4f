//! The tray icon and its menu.

use serde::{Deserialize, Serialize};
use skerry_core::Result;
use skerry_engine::{Approval, ClusterView, Origin, Overview, Request, Status, word};
use tauri::menu::{IsMenuItem, Menu, MenuItem, PredefinedMenuItem, Submenu};
use tauri::tray::TrayIconBuilder;
use tauri::{AppHandle, Wry};

use crate::access::{KubeconfigPart, copy_kubeconfig};
use crate::bridge::Summons;
use crate::shell::ShellAccess;
use crate::{quit, window};

const ID: &str = "skerry";

/// A click's meaning travels in its item's id, so a menu that was just replaced still does what it said.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Click {
    Open,
    NewCluster,
    QuickCreate(String),
    Show(String),
    CopyPath(String),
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

pub fn install(app: &AppHandle) -> tauri::Result<()> {
    let tray =
        TrayIconBuilder::with_id(ID).tooltip("Skerry").icon(tauri::include_image!("icons/128x128.png"));
    let tray = tray.menu(&menu(app, &entries(None))?).on_menu_event(|app, event| {
        let (app, Ok(click)) = (app.clone(), serde_json::from_str(event.id().as_ref())) else { return };
        tauri::async_runtime::spawn(async move {
            if let Err(error) = act(&app, click).await {
                app.notify(
                    "Skerry could not do that",
                    &format!("{error} {}", error.remedy.as_deref().unwrap_or_default()),
                );
            }
        });
    });
    tray.build(app).map(drop)
}

/// Replacing a menu closes it under the pointer, so that happens only when its content changes.
pub fn update(app: &AppHandle, overview: &Overview, shown: &mut Option<Vec<Entry>>) {
    let wanted = entries(Some(overview));
    if shown.as_ref() != Some(&wanted)
        && let (Some(tray), Ok(menu)) = (app.tray_by_id(ID), menu(app, &wanted))
        && tray.set_menu(Some(menu)).is_ok()
    {
        *shown = Some(wanted);
    }
}

fn entries(overview: Option<&Overview>) -> Vec<Entry> {
    let mut entries = vec![Entry::Item("Open Skerry".into(), Click::Open), Entry::Line];
    if let Some(overview) = overview {
        entries.extend(
            overview.outages.iter().map(|outage| Entry::Note(outage.message.chars().take(60).collect())),
        );
        let templates = overview.templates.iter().map(|template| &template.name);
        entries.extend(
            templates.map(|name| Entry::Item(format!("Create: {name}"), Click::QuickCreate(name.clone()))),
        );
        entries.extend([Entry::Item("New cluster…".into(), Click::NewCluster), Entry::Line]);
        entries.extend(overview.clusters.is_empty().then(|| Entry::Note("No clusters".into())));
        entries.extend(overview.clusters.iter().map(cluster_entry));
        entries.push(Entry::Line);
    }
    entries.push(Entry::Item("Quit".into(), Click::Quit));
    entries
}

fn cluster_entry(cluster: &ClusterView) -> Entry {
    let item = |label: &str, click: fn(String) -> Click, offered: bool| {
        offered.then(|| Entry::Item(label.into(), click(cluster.name.clone())))
    };
    let items = [
        item("Show", Click::Show, true),
        item("Copy kubeconfig path", Click::CopyPath, cluster.kubeconfig.is_some()),
        item("Start", Click::Start, matches!(cluster.status, Status::Stopped | Status::Degraded)),
        item("Stop", Click::Stop, matches!(cluster.status, Status::Ready | Status::Degraded)),
        item(
            "Cancel",
            Click::Cancel,
            cluster.operation.as_ref().is_some_and(|operation| operation.cancellable),
        ),
        item("Delete…", Click::Delete, !cluster.status.is_at_work()),
    ];
    Entry::Group(
        format!("{} — {}", cluster.name, word(cluster.status)),
        items.into_iter().flatten().collect(),
    )
}

fn menu(app: &AppHandle, entries: &[Entry]) -> tauri::Result<Menu<Wry>> {
    let menu = Menu::new(app)?;
    entries.iter().try_for_each(|entry| menu.append(&*item(app, entry)?))?;
    Ok(menu)
}

fn item(app: &AppHandle, entry: &Entry) -> tauri::Result<Box<dyn IsMenuItem<Wry>>> {
    // A single ampersand would mark a shortcut.
    let literal = |label: &str| label.replace('&', "&&");
    Ok(match entry {
        Entry::Item(label, click) => Box::new(MenuItem::with_id(
            app,
            serde_json::to_string(click)?,
            literal(label),
            true,
            None::<&str>,
        )?),
        Entry::Note(label) => Box::new(MenuItem::new(app, literal(label), false, None::<&str>)?),
        Entry::Line => Box::new(PredefinedMenuItem::separator(app)?),
        Entry::Group(label, entries) => {
            let group = Submenu::new(app, literal(label), true)?;
            entries.iter().try_for_each(|entry| group.append(&*item(app, entry)?))?;
            Box::new(group)
        }
    })
}

async fn act(app: &AppHandle, click: Click) -> Result<()> {
    let carry_out = |request| app.carry_out(request, Approval::default(), Origin::Tray);
    match click {
        Click::Open => window::raise(app),
        Click::Quit => quit::request(app),
        Click::NewCluster => window::summon(app, Summons::NewCluster),
        Click::Show(name) => window::summon(app, Summons::Cluster { name }),
        Click::Delete(name) => window::summon(app, Summons::DeleteQuestion { name }),
        Click::CopyPath(name) => copy_kubeconfig(app.clone(), name, KubeconfigPart::Path).await?,
        Click::Cancel(name) => app.engine()?.cancel(&name).map(drop)?,
        Click::QuickCreate(template) => {
            carry_out(Request::Create(app.engine()?.new_draft(Some(&template))?.into())).await?
        }
        Click::Start(name) => carry_out(Request::Start { name }).await?,
        Click::Stop(name) => carry_out(Request::Stop { name }).await?,
    }
    Ok(())
}
