//! Starts operations for the page and the tray, and tells the user when they end.

use skerry_core::error::LogError;
use skerry_core::{Code, Result};
use skerry_engine::{Approval, OperationKind, Origin, Request};

use super::intent::UiIntent;
use super::state::App;

/// Starts the request, and returns without waiting for it to end.
///
/// Until it ends, quitting asks first, unless a service finishes the work by itself.
pub(crate) async fn start(app: &App, request: Request, approval: Approval, origin: Origin) -> Result<()> {
    let engine = app.engine()?.clone();
    let (plan, running) = engine.start(&request, &approval, origin).await?;
    let Some(running) = running else { return Ok(()) };
    let operation = engine.operation(running.id)?;
    let id = operation.id;
    // Whoever approved the plan in the window has read its warnings.
    let has_seen_plan = approval.plan.is_some() && origin == Origin::Window;
    let already_read = if has_seen_plan { plan.warnings } else { Vec::new() };
    if !running.outlives_process {
        app.running_operations.send_modify(|operations| {
            operations.insert(id, operation.cluster.clone());
        });
    }
    let success = match &request {
        // The tray names a snapshot without asking, so this is where the user learns its name.
        Request::SaveSnapshot { name, snapshot } => format!("{name} was saved as {snapshot}"),
        _ => success_title(operation.kind, &operation.cluster),
    };
    let app = app.clone();
    tokio::spawn(async move {
        let outcome = running.outcome().await;
        let ended = engine.operation(id).or_log("reading the notices of an operation");
        let mut notices = ended.map(|ended| ended.notices).unwrap_or_default();
        notices.retain(|notice| !already_read.contains(notice));
        report_end(&app, operation.kind, &operation.cluster, outcome.map(|()| success), notices);
        app.running_operations.send_modify(|operations| {
            operations.remove(&id);
        });
    });
    Ok(())
}

/// Starts a request from the window that the user does not have to approve.
pub(crate) async fn start_from_window(app: &App, request: Request) -> Result<()> {
    start(app, request, Approval::default(), Origin::Window).await
}

/// Tells the user how an operation has ended, in a notification and, if it has notices, in the window.
/// A success holds the title of its notification.
fn report_end(app: &App, kind: OperationKind, cluster: &str, outcome: Result<String>, notices: Vec<String>) {
    // A failed create's notices are dropped. Other failures keep theirs: a failed replacement has withdrawn the
    // cluster's exports, and the user has to be told.
    let is_failed_create = outcome.is_err() && kind == OperationKind::Create;
    if !notices.is_empty() && !is_failed_create {
        app.queue_intent(UiIntent::Notices { notices: notices.clone() });
    }
    match outcome {
        Ok(title) => app.notify(&title, &notices.join("\n")),
        Err(error) if error.code == Code::Cancelled => {}
        Err(error) => app.notify(&failure_title(kind, cluster), &error.message),
    }
}

fn success_title(kind: OperationKind, cluster: &str) -> String {
    let outcome = match kind {
        OperationKind::Create | OperationKind::Claim | OperationKind::Start => "is ready",
        OperationKind::Update => "is up to date",
        OperationKind::Load => "has the images",
        OperationKind::Save => "was saved",
        OperationKind::Restore => "was restored",
        OperationKind::Stop => "has stopped",
        OperationKind::Delete => "was deleted",
        OperationKind::Adopt => "was adopted",
        OperationKind::Disown => "was disowned, and keeps running",
        OperationKind::Unknown => "was changed",
    };
    format!("{cluster} {outcome}")
}

fn failure_title(kind: OperationKind, cluster: &str) -> String {
    let verb = skerry_engine::wire_name(kind);
    if kind == OperationKind::Load {
        format!("Could not {verb} images into {cluster}")
    } else {
        format!("Could not {verb} {cluster}")
    }
}

#[cfg(test)]
mod tests {
    use skerry_core::Error;

    use super::*;
    use crate::host::Event;
    use crate::testing::{Fixture, HostCall};

    fn failure(code: Code) -> Result<String> {
        Err(Error::new(code, "It broke."))
    }

    #[test]
    fn a_success_is_notified_and_its_notices_wait_for_the_window() {
        let Fixture { app, host, .. } = &Fixture::new();
        let notices = vec!["One.".to_owned(), "Two.".to_owned()];
        report_end(
            app,
            OperationKind::Create,
            "demo",
            Ok(success_title(OperationKind::Create, "demo")),
            notices.clone(),
        );
        let expected = [HostCall::Emit(Event::IntentQueued), HostCall::notify("demo is ready", "One.\nTwo.")];
        assert_eq!(host.calls(), expected);
        assert_eq!(app.take_intents(), [UiIntent::Notices { notices }]);
        assert_eq!(app.take_intents(), []);
    }

    #[test]
    fn a_failure_is_notified_but_a_cancellation_is_not() {
        let Fixture { app, host, .. } = &Fixture::new();
        report_end(app, OperationKind::Stop, "demo", failure(Code::Cancelled), Vec::new());
        report_end(app, OperationKind::Stop, "demo", failure(Code::Timeout), Vec::new());
        report_end(app, OperationKind::Load, "demo", failure(Code::Timeout), Vec::new());
        let expected = [
            HostCall::notify("Could not stop demo", "It broke."),
            HostCall::notify("Could not load images into demo", "It broke."),
        ];
        assert_eq!(host.calls(), expected);
    }

    #[test]
    fn only_a_failed_create_drops_its_notices() {
        let Fixture { app, .. } = &Fixture::new();
        report_end(app, OperationKind::Create, "demo", failure(Code::Timeout), vec!["Note.".into()]);
        assert_eq!(app.take_intents(), []);
        report_end(app, OperationKind::Update, "demo", failure(Code::Timeout), vec!["Note.".into()]);
        assert_eq!(app.take_intents().len(), 1);
    }
}
