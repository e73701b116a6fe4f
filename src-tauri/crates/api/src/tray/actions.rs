//! What a click in the tray's menu does.

use skerry_core::Result;
use skerry_engine::{Approval, Extension, Origin, Request, Selection, Tool};

use super::quick_create::{claim_or_create, create_or_ask};
use super::snapshots;
use crate::app::{App, UiIntent, operations, quit};
use crate::commands::access::{KubeconfigPart, copy_kubeconfig, export_to, merge};
use crate::commands::desktop::open_link;
use crate::commands::snapshots::snapshot_draft;
use crate::host::TrayAction;

/// Runs the action. The window may be hidden, so a failure is shown as a notification.
pub(crate) async fn run(app: &App, action: TrayAction) {
    if let Err(error) = try_run(app, action.clone()).await {
        tracing::warn!(?action, code = ?error.code, "an action in the tray failed");
        app.notify("Skerry could not do that", &error.explanation());
    }
}

async fn try_run(app: &App, action: TrayAction) -> Result<()> {
    let start = |request| operations::start(app, request, Approval::default(), Origin::Tray);
    match action {
        TrayAction::OpenWindow => app.raise_window(),
        TrayAction::Quit => quit::request(app),
        TrayAction::NewCluster => app.show_intent(UiIntent::NewCluster),
        TrayAction::Show(name) => app.show_intent(UiIntent::Cluster { name }),
        TrayAction::Delete(name) => app.show_intent(UiIntent::DeleteQuestion { name }),
        TrayAction::Review(name) => app.show_intent(UiIntent::Review { name }),
        TrayAction::CopyPath(name) => copy_kubeconfig(app.clone(), name, KubeconfigPart::Path).await?,
        TrayAction::SwitchContext(context) => {
            let note = app.engine()?.switch_context(&context).await?;
            notify_of(app, &[note]);
        }
        TrayAction::Use(name) => {
            let switch_context = true;
            notify_of(app, &merge(app.clone(), name, switch_context).await?.notes);
        }
        TrayAction::Export(name, tool) => notify_of(app, &export_to(app.clone(), name, tool).await?),
        TrayAction::Withdraw(name) => {
            let selection = Selection { tool: Some(Tool::Kubectl), path: None };
            notify_of(app, &app.engine()?.withdraw(&name, selection).await?);
        }
        TrayAction::OpenLink(url) => open_link(app.clone(), url).await?,
        TrayAction::SetAutoApply(name, state) => app.engine()?.set_auto_apply(&name, state)?,
        TrayAction::QuickCreate(template) => claim_or_create(app, &template).await?,
        TrayAction::CopySnapshot(snapshot) => {
            create_or_ask(app, snapshot_draft(app.clone(), snapshot).await?).await?;
        }
        TrayAction::SaveSnapshot(name) => snapshots::save(app, name).await?,
        TrayAction::Start(name) => start(Request::Start { name }).await?,
        TrayAction::Stop(name) => start(Request::Stop { name }).await?,
        TrayAction::Cancel(name) => {
            app.engine()?.cancel(&name)?;
        }
        TrayAction::Extend(name) => {
            app.engine()?.extend(&name, &Extension::By("1h".into()))?;
        }
        TrayAction::Keep(name) => {
            app.engine()?.extend(&name, &Extension::Forever)?;
        }
    }
    Ok(())
}

/// Shows the engine's notes as one notification, with the first as its title.
fn notify_of(app: &App, notes: &[String]) {
    if let Some((first, rest)) = notes.split_first() {
        app.notify(first, &rest.join("\n"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, HostCall};

    #[tokio::test]
    async fn deleting_only_asks_in_the_window() {
        let Fixture { app, host, .. } = &Fixture::new();
        run(app, TrayAction::Delete("demo".into())).await;
        assert_eq!(app.take_intents(), [UiIntent::DeleteQuestion { name: "demo".into() }]);
        assert_eq!(host.calls().last(), Some(&HostCall::RaiseWindow));
    }

    #[tokio::test]
    async fn a_failure_becomes_a_notification() {
        let Fixture { app, host, .. } = &Fixture::new();
        run(app, TrayAction::QuickCreate("no such template".into())).await;
        let calls = host.calls();
        assert!(
            matches!(&calls[..], [HostCall::Notify { title, .. }] if title == "Skerry could not do that")
        );
    }
}
