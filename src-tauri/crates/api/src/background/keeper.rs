//! While the app runs, it is the keeper, which expires clusters and fills ready pools.

use skerry_engine::KeeperRole;

use crate::app::App;

/// Acts as the keeper, and shows the keeper's notices as notifications.
pub(super) async fn run(app: App) {
    let Ok(engine) = app.engine() else { return };
    if let Err(error) =
        engine.run_keeper(KeeperRole::App, |notice| app.notify(&notice.title, &notice.body)).await
    {
        tracing::error!(code = ?error.code, %error, "the app has stopped being the keeper");
        app.notify("Skerry cannot expire clusters or fill ready pools", &error.explanation());
    }
}

/// Starts a keeper that outlives the app, if there is work for one.
pub(crate) fn start_detached(app: &App) {
    let Ok(engine) = app.engine() else { return };
    if let Err(error) = engine.start_keeper() {
        tracing::error!(code = ?error.code, %error, "no detached keeper could be started");
        app.notify("Nothing will expire clusters or fill ready pools", &error.explanation());
    }
}
