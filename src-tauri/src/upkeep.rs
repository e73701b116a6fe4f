//! What the app does unasked: it is the keeper, and finishes work on managed clusters that was cut short.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use skerry_engine::{Origin, Role, Status};
use tauri::AppHandle;

use crate::shell::ShellAccess;

const RESUME_RETRY: Duration = Duration::from_secs(30);

pub async fn resume_interrupted(app: AppHandle) {
    let Ok(engine) = app.engine() else { return };
    let (mut overviews, mut tried) = (app.shell().overview.subscribe(), HashMap::<u32, Instant>::new());
    loop {
        let overview = overviews.borrow_and_update().clone().and_then(Result::ok);
        for cluster in
            overview.iter().flat_map(|it| &it.clusters).filter(|it| it.status == Status::Interrupted)
        {
            let Some(id) = cluster.operation.as_ref().map(|operation| operation.id) else { continue };
            if tried.get(&id).is_none_or(|last| last.elapsed() >= RESUME_RETRY) {
                tried.insert(id, Instant::now());
                if let Some((request, approval)) = engine.unattended_resumption(cluster).await {
                    // If it cannot start, the cluster stays interrupted, and offers to finish by hand.
                    app.carry_out(request, approval, Origin::Window).await.ok();
                }
            }
        }
        tokio::time::timeout(RESUME_RETRY, overviews.changed()).await.ok();
    }
}

pub async fn keep(app: AppHandle) {
    let Ok(engine) = app.engine() else { return };
    if let Err(error) = engine.keep(Role::App, |notice| app.notify(&notice.title, &notice.body)).await {
        app.notify("Skerry cannot expire clusters or fill ready pools", &error.explanation());
    }
}
