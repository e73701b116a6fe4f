//! The tray icon, and what a click in its menu does.

mod entries;

use skerry_core::Result;
use skerry_engine::{Access, Approval, Extension, Origin, Overview, Request, Selection, Template, Tool};
use tauri::menu::{IsMenuItem, Menu, MenuItem, PredefinedMenuItem, Submenu};
use tauri::tray::TrayIconBuilder;
use tauri::{AppHandle, Wry};

use self::entries::{Click, Entry, QuickOffer, entries};
use crate::access::{KubeconfigPart, copy_kubeconfig, export_to};
use crate::bridge::Summons;
use crate::shell::ShellAccess;
use crate::{quit, window};

const ID: &str = "skerry";

pub fn install(app: &AppHandle) -> tauri::Result<()> {
    let tray =
        TrayIconBuilder::with_id(ID).tooltip("Skerry").icon(tauri::include_image!("icons/128x128.png"));
    let tray = tray.menu(&menu(app, &entries(None, None, &[]))?).on_menu_event(|app, event| {
        let (app, Ok(click)) = (app.clone(), serde_json::from_str(event.id().as_ref())) else { return };
        tauri::async_runtime::spawn(async move {
            if let Err(error) = act(&app, click).await {
                app.notify("Skerry could not do that", &error.explanation());
            }
        });
    });
    tray.build(app).map(drop)
}

/// Replacing a menu closes it under the pointer, so that happens only when its content changes.
pub fn update(app: &AppHandle, overview: &Overview, access: Option<&Access>, shown: &mut Option<Vec<Entry>>) {
    let Ok(engine) = app.engine() else { return };
    let offer = |template: &Template| {
        let spec =
            engine.quick_draft(&template.name).map_or(template.spec.clone(), |draft| draft.read().0.spec);
        let pool = engine
            .pool_for(&spec)
            .and_then(|name| overview.ready_pools.iter().find(|pool| pool.name == name));
        QuickOffer {
            name: template.name.clone(),
            is_ready: pool.is_some(),
            is_billed: engine.is_managed(&spec),
            ttl: pool.and_then(|it| it.spec.ttl).or(spec.ttl),
            spec,
        }
    };
    let wanted = entries(Some(overview), access, &overview.templates.iter().map(offer).collect::<Vec<_>>());
    if shown.as_ref() != Some(&wanted)
        && let (Some(tray), Ok(menu)) = (app.tray_by_id(ID), menu(app, &wanted))
        && tray.set_menu(Some(menu)).is_ok()
    {
        *shown = Some(wanted);
    }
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
    let tell = |notes: Vec<String>| {
        notes.split_first().into_iter().for_each(|(first, rest)| app.notify(first, &rest.join("\n")));
    };
    match click {
        Click::Open => window::raise(app),
        Click::Quit => quit::request(app),
        Click::NewCluster => window::summon(app, Summons::NewCluster),
        Click::Show(name) => window::summon(app, Summons::Cluster { name }),
        Click::Delete(name) => window::summon(app, Summons::DeleteQuestion { name }),
        Click::CopyPath(name) => copy_kubeconfig(app.clone(), name, KubeconfigPart::Path).await?,
        Click::Switch(context) => tell(vec![app.engine()?.switch_context(&context).await?]),
        Click::Use(name) => tell(app.engine()?.merge(&name, true).await?.notes),
        Click::Export(name, tool) => tell(export_to(app.clone(), name, tool).await?),
        Click::Unmerge(name) => {
            tell(app.engine()?.withdraw(&name, Selection { tool: Some(Tool::Kubectl), path: None }).await?)
        }
        Click::Follow(url) => crate::daily::follow_link(app.clone(), url).await?,
        Click::Review(name) => window::summon(app, Summons::Review { name }),
        Click::AutoApply(name, state) => app.engine()?.set_auto_apply(&name, state)?,
        Click::Cancel(name) => app.engine()?.cancel(&name).map(drop)?,
        Click::QuickCreate(template) => crate::keeping::quick_create(app, &template).await?,
        Click::Extend(name) => app.engine()?.extend(&name, &Extension::By("1h".into())).map(drop)?,
        Click::Keep(name) => app.engine()?.extend(&name, &Extension::Forever).map(drop)?,
        Click::Start(name) => carry_out(Request::Start { name }).await?,
        Click::Stop(name) => carry_out(Request::Stop { name }).await?,
    }
    Ok(())
}
