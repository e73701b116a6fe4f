//! The commands for the app itself and the desktop around it: settings, the clipboard, links, and quitting.

use serde::Serialize;
use skerry_core::error::LogError;
use skerry_core::{Code, Error, Result};
use specta::{Type, specta};

use crate::app::quit::RunningWork;
use crate::app::{self, App, UiIntent};
use crate::dispatch::{Command, commands};
use crate::host::FileDialog;

pub(super) fn all() -> Vec<Command> {
    commands![
        about,
        change_setting,
        zoom_window,
        copy_text,
        choose_path,
        open_link,
        take_intents,
        close_window,
        quit,
        quit_when_idle,
        stay
    ]
}

/// What the app says about itself.
#[derive(Serialize, Type)]
pub(crate) struct About {
    version: &'static str,
    licence: &'static str,
    /// The operating system and the processor's architecture.
    system: String,
    /// Skerry's folder. It is absent if that could not be opened.
    home: Option<String>,
}

/// Returns the app's version, its licence, and where it runs.
#[specta]
pub(crate) async fn about(app: App) -> Result<About> {
    let engine = app.engine().or_debug("finding the home");
    Ok(About {
        version: env!("CARGO_PKG_VERSION"),
        licence: env!("CARGO_PKG_LICENSE"),
        system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        home: engine.map(|engine| engine.home().root.display().to_string()),
    })
}

/// Has the window zoom its page, and returns whether it did. In a browser the page has to zoom itself.
#[specta]
pub(crate) async fn zoom_window(app: App, percent: u8) -> Result<bool> {
    Ok(app.host.zoom_window(f64::from(percent) / 100.0).or_debug("zooming the window").is_some())
}

/// Gives one of the user's settings a new value.
#[specta]
pub(crate) async fn change_setting(app: App, name: String, value: String) -> Result<()> {
    app.engine()?.apply_setting(&name, &value).await
}

/// Puts the text on the clipboard.
#[specta]
pub(crate) async fn copy_text(app: App, text: String) -> Result<()> {
    app.host.copy_text(text).map_err(|error| {
        Error::new(Code::Storage, format!("The clipboard is not available: {error}."))
            .remedy("Save a copy instead.")
    })
}

/// Asks for a file or a folder to name in a spec, such as a mount. Returns nothing if the user cancelled.
#[specta]
pub(crate) async fn choose_path(app: App, is_folder: bool) -> Result<Option<String>> {
    let dialog = if is_folder {
        FileDialog::open_folder("Choose a folder")
    } else {
        FileDialog::open_file("Choose a file")
    };
    let path = app.host.choose_path(dialog).await;
    Ok(path.map(|path| path.display().to_string()))
}

/// Opens a published port in the browser. Any URL that no cluster has as a link now is refused.
#[specta]
pub(crate) async fn open_link(app: App, url: String) -> Result<()> {
    let clusters = app.latest_overview().map(|overview| overview.clusters).unwrap_or_default();
    let link = clusters.iter().flat_map(|cluster| &cluster.links).find(|link| link.url == url);
    if !link.is_some_and(|link| link.is_for_browser()) {
        return Err(Error::new(Code::NotFound, "That port is no longer published."));
    }
    open_in_browser(&app, &url)
}

pub(super) fn open_in_browser(app: &App, url: &str) -> Result<()> {
    app.host.open_url(url).map_err(|error| {
        Error::new(Code::NotFound, format!("No browser could be opened: {error}."))
            .remedy(format!("Go to {url} yourself."))
    })
}

/// Returns what the tray or the system has asked the page to show since the last call.
#[specta]
pub(crate) async fn take_intents(app: App) -> Result<Vec<UiIntent>> {
    Ok(app.take_intents())
}

/// Hides the window in the tray, or asks to quit if the desktop has no tray.
#[specta]
pub(crate) async fn close_window(app: App) -> Result<()> {
    app::quit::close_window(&app);
    Ok(())
}

/// Quits, or asks first if this process is changing a cluster.
#[specta]
pub(crate) async fn quit(app: App) -> Result<()> {
    app::quit::request(&app);
    Ok(())
}

/// Quits as soon as this process has finished or cancelled its operations.
#[specta]
pub(crate) async fn quit_when_idle(app: App, cancel_work: bool) -> Result<()> {
    let work = if cancel_work { RunningWork::Cancel } else { RunningWork::Finish };
    app::quit::when_idle(&app, work).await;
    Ok(())
}

/// Keeps the app open after all, although it is waiting to quit.
#[specta]
pub(crate) async fn stay(app: App) -> Result<()> {
    app::quit::stay(&app);
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use skerry_core::provider::Link;
    use skerry_engine::ClusterView;

    use super::*;
    use crate::testing::{Fixture, HostCall, overview_of, ready_cluster};

    #[tokio::test]
    async fn only_a_web_link_that_a_cluster_has_is_opened() {
        let Fixture { app, host, .. } = &Fixture::new();
        let links = ["http://localhost:8080", "udp://localhost:53"];
        let links = links.map(|url| Link { url: url.into(), target: "a node".into() });
        let cluster = ClusterView { links: links.into(), ..ready_cluster("demo") };
        app.overview.send_replace(Some(Ok(overview_of(vec![cluster]))));
        for refused in ["http://localhost:9090", "udp://localhost:53"] {
            assert_eq!(open_link(app.clone(), refused.into()).await.unwrap_err().code, Code::NotFound);
        }
        open_link(app.clone(), "http://localhost:8080".into()).await.unwrap();
        assert_eq!(host.calls(), [HostCall::OpenUrl("http://localhost:8080".into())]);
    }

    #[tokio::test]
    async fn a_missing_clipboard_is_explained() {
        let Fixture { app, host, .. } = &Fixture::new();
        host.is_broken.store(true, Ordering::SeqCst);
        let error = copy_text(app.clone(), "text".into()).await.unwrap_err();
        assert_eq!(error.explanation(), "The clipboard is not available: it is broken. Save a copy instead.");
    }
}
