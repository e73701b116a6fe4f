//! Keeps the tray's menu up to date.

use skerry_core::error::LogError;

use super::quick_create::QuickOffer;
use super::{menu, snapshots};
use crate::app::App;
use crate::host::MenuEntry;

/// Remembers the menu that the tray shows. Replacing a menu closes it under the pointer, so that happens only
/// when its content changes.
#[derive(Default)]
pub(crate) struct TrayUpdater {
    shown: Option<Vec<MenuEntry>>,
}

impl TrayUpdater {
    /// Builds the menu from the app's latest state, and shows it if it differs from the last one.
    pub fn update(&mut self, app: &App) {
        let Ok(engine) = app.engine() else { return };
        let Some(overview) = app.latest_overview() else { return };
        let access = app.access.borrow().clone().and_then(Result::ok);
        let templates = overview.templates.iter();
        let mut offers: Vec<_> =
            templates.map(|template| QuickOffer::new(engine, &overview, template).menu_entry()).collect();
        if let Some(draft) = engine.proposed_draft(None).or_debug("proposing a draft") {
            offers.extend(snapshots::menu_entry(&overview.snapshots, &draft.ttl));
        }
        let wanted = menu::build(Some(&overview), access.as_ref(), &offers);
        if self.shown.as_ref() == Some(&wanted) {
            return;
        }
        if app.host.set_tray_menu(&wanted).or_log("replacing the tray's menu").is_some() {
            self.shown = Some(wanted);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use super::*;
    use crate::testing::{Fixture, overview_of, ready_cluster};

    #[test]
    fn the_menu_is_replaced_only_when_it_changes_or_could_not_be_shown() {
        let Fixture { app, host, .. } = &Fixture::new();
        let mut tray = TrayUpdater::default();
        tray.update(app);
        assert_eq!(host.calls().len(), 0);

        app.overview.send_replace(Some(Ok(overview_of(Vec::new()))));
        tray.update(app);
        tray.update(app);
        assert_eq!(host.calls().len(), 1);

        app.overview.send_replace(Some(Ok(overview_of(vec![ready_cluster("demo")]))));
        host.is_broken.store(true, Ordering::SeqCst);
        tray.update(app);
        host.is_broken.store(false, Ordering::SeqCst);
        tray.update(app);
        tray.update(app);
        assert_eq!(host.calls().len(), 3);
    }
}
