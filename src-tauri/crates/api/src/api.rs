//! The entry points that a host calls.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use skerry_core::error::LogError;
use skerry_core::{Code, Result};
use skerry_engine::Engine;

use crate::app::{App, quit};
use crate::dispatch::Dispatcher;
use crate::host::{Host, MenuEntry, TrayAction};
use crate::{background, commands, tray};

/// The user interface's whole back end. It is cheap to clone, and all clones share one state.
#[derive(Clone)]
pub struct Api {
    app: App,
    dispatcher: Arc<Dispatcher>,
}

impl Api {
    /// Creates the API. If the engine could not be opened, each command that needs it fails with that error,
    /// so that the page can say what is wrong.
    pub fn new(engine: Result<Engine>, host: Arc<dyn Host>) -> Self {
        if let Err(error) = &engine {
            tracing::error!(code = ?error.code, %error, "the engine could not be opened");
        }
        Self { app: App::new(engine, host), dispatcher: Arc::new(Dispatcher::new(commands::all())) }
    }

    /// Runs a command of the page, and returns its result as JSON text.
    ///
    /// `arguments` is a JSON object whose keys are the names of the command's parameters in camel case.
    /// A failure is logged with the command's name and the error's code only, since arguments can hold secrets.
    pub async fn call(&self, command: &str, arguments: Value) -> Result<String> {
        let result = self.dispatcher.call(self.app.clone(), command, arguments).await;
        match result.as_ref().map_err(|error| error.code) {
            Ok(_) => {}
            // These recur with each keystroke, or with each poll during an outage, and would bury the rest.
            Err(code @ (Code::Invalid | Code::EngineUnavailable)) => {
                tracing::debug!(command, ?code, "a command failed");
            }
            Err(code) => tracing::warn!(command, ?code, "a command failed"),
        }
        result
    }

    /// Keeps the page and the tray up to date, resumes interrupted work, and acts as the keeper.
    /// A host spawns this once, on a Tokio runtime.
    pub async fn run_background_tasks(self) {
        background::run(self.app).await;
    }

    /// Returns the menu that the tray shows until the clusters have been listed for the first time.
    pub fn initial_tray_menu() -> Vec<MenuEntry> {
        tray::menu::build(None, None, &[])
    }

    /// Does what the user chose in the tray's menu. A failure is shown as a notification.
    pub async fn run_tray_action(self, action: TrayAction) {
        tray::actions::run(&self.app, action).await;
    }

    /// Hides the window in the tray, or asks to quit if the desktop has no tray.
    pub fn close_window(&self) {
        quit::close_window(&self.app);
    }

    /// Quits, or asks the user first if this process is changing a cluster.
    pub fn request_quit(&self) {
        quit::request(&self.app);
    }

    /// Returns the clusters that this process is changing, and would leave half done if it ended now.
    pub fn busy_clusters(&self) -> Vec<String> {
        self.app.running_operations.borrow().values().cloned().collect()
    }

    /// Waits until there are no [`busy_clusters`](Self::busy_clusters).
    pub async fn idle(&self) {
        let mut operations = self.app.running_operations.subscribe();
        operations.wait_for(|running| running.is_empty()).await.or_log("waiting for operations to end");
    }

    /// Waits until nothing needs a file any more that [`Host::choose_path`] has returned.
    pub async fn done_with(&self, path: &Path) {
        self.app.chosen_files.forgotten(path).await;
        self.idle().await;
    }

    /// Cancels this process's operations without asking, and waits for those that cannot be cancelled.
    pub async fn cancel_work(&self) {
        for cluster in self.busy_clusters() {
            self.app.engine().and_then(|engine| engine.cancel(&cluster)).or_debug("cancelling an operation");
        }
        self.idle().await;
    }

    /// Leaves a detached keeper behind if there is work for one. A host calls this just before it exits.
    pub fn before_exit(&self) {
        background::keeper::start_detached(&self.app);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use skerry_core::Error;

    use super::*;
    use crate::testing::{FakeHost, Fixture};

    #[tokio::test]
    async fn a_command_is_called_by_its_name_with_arguments_in_camel_case() {
        let fixture = Fixture::new();
        let api = Api::new(fixture.app.engine().cloned(), fixture.host.clone());
        fixture.host.answer_dialog_with("/data");
        assert_eq!(api.call("choose_path", json!({ "isFolder": true })).await.unwrap(), r#""/data""#);
        assert_eq!(api.call("take_intents", json!({})).await.unwrap(), "[]");
    }

    #[tokio::test]
    async fn an_optional_argument_may_be_left_out() {
        let fixture = Fixture::new();
        let api = Api::new(fixture.app.engine().cloned(), fixture.host.clone());
        assert!(api.call("quick_draft", Value::Null).await.is_ok());
    }

    #[tokio::test]
    async fn an_unknown_command_and_a_bad_argument_are_refused() {
        let fixture = Fixture::new();
        let api = Api::new(fixture.app.engine().cloned(), fixture.host.clone());
        assert_eq!(api.call("nothing", json!({})).await.unwrap_err().code, Code::NotFound);
        for arguments in [json!({}), json!({ "text": 7 }), json!(["text"])] {
            assert_eq!(api.call("copy_text", arguments).await.unwrap_err().code, Code::Invalid);
        }
        assert!(fixture.host.calls().is_empty());
    }

    #[tokio::test]
    async fn without_an_engine_the_page_is_told_why() {
        let error = Error::new(Code::Storage, "The database is damaged.");
        let api = Api::new(Err(error.clone()), Arc::new(FakeHost::default()));
        assert_eq!(api.call("overview", json!({})).await.unwrap_err(), error);
        assert_eq!(api.call("connections", json!({})).await.unwrap_err(), error);
        assert!(api.call("catalogue", json!({})).await.is_ok());
        api.run_background_tasks().await;
    }
}
