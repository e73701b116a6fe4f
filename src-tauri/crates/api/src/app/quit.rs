//! Closes the window and quits, without leaving an operation half done.

use std::sync::atomic::Ordering;

use skerry_core::error::LogError;

use super::intent::UiIntent;
use super::state::App;

/// Hides the window in the tray. Without a tray it could never be brought back, so the app quits instead.
pub(crate) fn close_window(app: &App) {
    if app.host.has_tray() {
        app.host.hide_window().or_log("hiding the window");
    } else {
        request(app);
    }
}

/// Quits, or asks first if this process is changing a cluster.
pub(crate) fn request(app: &App) {
    let clusters = busy_clusters(app);
    if clusters.is_empty() {
        app.host.exit();
    } else {
        app.show_intent(UiIntent::QuitQuestion { clusters });
    }
}

/// What happens to the running operations when the user quits.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RunningWork {
    Finish,
    /// They are cancelled. Those that cannot be cancelled are waited for.
    Cancel,
}

/// Waits until this process runs no operation, and then quits unless [`stay`] was called meanwhile.
pub(crate) async fn when_idle(app: &App, work: RunningWork) {
    app.quits_when_idle.store(true, Ordering::SeqCst);
    if work == RunningWork::Cancel {
        for cluster in busy_clusters(app) {
            app.engine().and_then(|engine| engine.cancel(&cluster)).or_log("cancelling an operation to quit");
        }
    }
    let mut operations = app.running_operations.subscribe();
    operations.wait_for(|running| running.is_empty()).await.or_log("waiting for operations to end");
    if app.quits_when_idle.load(Ordering::SeqCst) {
        app.host.exit();
    }
}

/// Keeps the app open after all, although [`when_idle`] is waiting to quit.
pub(crate) fn stay(app: &App) {
    app.quits_when_idle.store(false, Ordering::SeqCst);
}

fn busy_clusters(app: &App) -> Vec<String> {
    app.running_operations.borrow().values().cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Event;
    use crate::testing::{Fixture, HostCall};

    fn begin_operation(app: &App) {
        app.running_operations.send_replace([(1, "demo".to_owned())].into());
    }

    fn end_operation(app: &App) {
        app.running_operations.send_replace([].into());
    }

    #[test]
    fn closing_the_window_quits_only_without_a_tray() {
        let Fixture { app, host, .. } = &Fixture::new();
        close_window(app);
        host.has_tray.store(true, Ordering::SeqCst);
        close_window(app);
        assert_eq!(host.calls(), [HostCall::Exit, HostCall::HideWindow]);
    }

    #[test]
    fn quitting_asks_first_while_a_cluster_is_being_changed() {
        let Fixture { app, host, .. } = &Fixture::new();
        begin_operation(app);
        request(app);
        assert_eq!(host.calls(), [HostCall::Emit(Event::IntentQueued), HostCall::RaiseWindow]);
        assert_eq!(app.take_intents(), [UiIntent::QuitQuestion { clusters: vec!["demo".into()] }]);
    }

    #[tokio::test]
    async fn work_that_cannot_be_cancelled_is_waited_for() {
        let Fixture { app, host, .. } = &Fixture::new();
        begin_operation(app);
        tokio::join!(biased; when_idle(app, RunningWork::Cancel), async {
            assert_eq!(host.calls(), []);
            end_operation(app);
        });
        assert_eq!(host.calls(), [HostCall::Exit]);
    }

    #[tokio::test]
    async fn the_user_can_stay_after_all() {
        let Fixture { app, host, .. } = &Fixture::new();
        begin_operation(app);
        tokio::join!(biased; when_idle(app, RunningWork::Finish), async {
            stay(app);
            end_operation(app);
        });
        assert_eq!(host.calls(), []);
    }
}
