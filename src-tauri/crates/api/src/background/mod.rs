//! What the app does without being asked.

mod broadcast;
pub(crate) mod keeper;
mod resume;

use skerry_core::error::LogError;
use tokio::task::JoinSet;

use crate::app::App;

/// Runs all background tasks. They end at once if there is no engine, and otherwise last as long as the app.
pub(crate) async fn run(app: App) {
    let mut tasks = JoinSet::new();
    tasks.spawn(broadcast::run(app.clone()));
    tasks.spawn(resume::run(app.clone()));
    tasks.spawn(keeper::run(app));
    while let Some(ended) = tasks.join_next().await {
        ended.or_log("running a background task");
    }
}
