//! `keeper`: the background process that expires clusters and fills ready pools while the app is not running.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use skerry_core::error::LogError;
use skerry_core::{Error, Result};
use skerry_engine::{Engine, Home, KeeperRole, Notice};

use crate::platform;

const NOTIFICATION_TIMEOUT: Duration = Duration::from_secs(2);
const NOTIFICATION_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Starts a keeper in the background, and returns.
pub fn detach(home: Option<PathBuf>) -> Result<()> {
    // The keeper inherits the new session, and so is out of the terminal's reach from its first instant.
    platform::leave_session();
    let home = match home {
        Some(home) => std::path::absolute(&home).map_err(|error| Error::file("find", &home, error))?,
        None => Home::locate()?,
    };
    skerry_engine::detach_keeper(&home).inspect_err(log_failure)
}

/// Is the keeper until there is nothing left to do.
pub async fn run(home: Option<PathBuf>) -> Result<()> {
    platform::leave_session();
    let opened = match home {
        Some(home) => Engine::open_at(home),
        None => Engine::open(),
    };
    let engine = opened.inspect_err(log_failure)?;
    engine.run_keeper(KeeperRole::Detached, notify).await.inspect_err(log_failure)
}

/// Puts a failure in the log file, since the standard error of a detached keeper leads nowhere.
fn log_failure(error: &Error) {
    tracing::error!("the keeper cannot run: {}", error.message);
}

/// Shows a desktop notification.
///
/// It waits, because the last one has to be out before the process ends; but only briefly, because a desktop that
/// hangs must not stop the work.
fn notify(notice: Notice) {
    let showing = std::thread::spawn(move || {
        let shown = notify_rust::Notification::new()
            .appname("Skerry")
            .summary(&notice.title)
            .body(&notice.body)
            .show();
        // A computer without a desktop cannot show it. Its user has `skerry list`.
        shown.or_debug("showing a notification");
    });
    let started = Instant::now();
    while !showing.is_finished() && started.elapsed() < NOTIFICATION_TIMEOUT {
        std::thread::sleep(NOTIFICATION_POLL_INTERVAL);
    }
}
