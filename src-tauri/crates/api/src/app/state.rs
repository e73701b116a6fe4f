//! The state of one running app.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_core::workloads::ClusterWorkloads;
use skerry_engine::{Access, Engine, Overview};
use specta::Types;
use specta::datatype::DataType;
use specta::function::FunctionArg;
use tokio::sync::watch;

use super::intent::UiIntent;
use super::subscriptions::Subscriptions;
use super::transfers::{ChosenFiles, Transfers};
use crate::host::{Event, Host};

/// A handle to the [`State`]. It is the first parameter of every command, and is cheap to clone.
#[derive(Clone)]
pub(crate) struct App(Arc<State>);

/// What the commands, the tray and the background tasks share.
pub(crate) struct State {
    /// The window opens without an engine too, to say what is wrong.
    engine: Result<Engine>,
    pub host: Arc<dyn Host>,
    /// The latest list of clusters, or `None` until they have been listed for the first time.
    pub overview: watch::Sender<Option<Result<Overview>>>,
    /// The latest view of the user's kubeconfig, or `None` until it has been read for the first time.
    pub access: watch::Sender<Option<Result<Access>>>,
    /// The cluster of each operation that quitting would leave half done, by the operation's id.
    pub running_operations: watch::Sender<BTreeMap<u32, String>>,
    /// Whether the user has asked to quit as soon as those operations have ended.
    pub quits_when_idle: AtomicBool,
    /// The folder that the user chose last for a GitOps export. It is kept here so that the page cannot name one.
    pub gitops_folder: Mutex<Option<PathBuf>>,
    /// The snapshots' files that wait to be imported.
    pub chosen_files: ChosenFiles,
    /// The exports and imports of snapshots that are under way.
    pub transfers: Transfers,
    /// The watches of the Workloads tabs that are open.
    pub workload_watches: Subscriptions<ClusterWorkloads>,
    /// The logs that are being followed, in batches of lines.
    pub followed_logs: Subscriptions<Vec<String>>,
    intents: Mutex<Vec<UiIntent>>,
}

impl App {
    pub fn new(engine: Result<Engine>, host: Arc<dyn Host>) -> Self {
        let first_overview = engine.as_ref().err().cloned().map(Err);
        Self(Arc::new(State {
            engine,
            host,
            overview: watch::Sender::new(first_overview),
            access: watch::Sender::default(),
            running_operations: watch::Sender::default(),
            quits_when_idle: AtomicBool::new(false),
            gitops_folder: Mutex::default(),
            chosen_files: ChosenFiles::default(),
            transfers: Transfers::default(),
            workload_watches: Subscriptions::default(),
            followed_logs: Subscriptions::default(),
            intents: Mutex::default(),
        }))
    }

    /// Returns the engine, or the reason why it could not be opened.
    pub fn engine(&self) -> Result<&Engine> {
        self.engine.as_ref().map_err(Clone::clone)
    }

    /// Returns the latest list of clusters, unless there is none yet or listing them failed.
    pub fn latest_overview(&self) -> Option<Overview> {
        self.overview.borrow().clone().and_then(Result::ok)
    }

    /// Tells the page that something has changed.
    pub fn emit(&self, event: Event) {
        self.host.emit(event).or_log("sending an event to the page");
    }

    /// Shows a notification. A desktop without notifications still has the window and the tray.
    pub fn notify(&self, title: &str, body: &str) {
        self.host.notify(title, body).or_log("showing a notification");
    }

    /// Brings the window to the front. A desktop may refuse to move the focus, which leaves nothing to be done.
    pub fn raise_window(&self) {
        self.host.raise_window().or_log("raising the window");
    }

    /// Queues something for the page to show, without raising the window.
    pub fn queue_intent(&self, intent: UiIntent) {
        self.intents.lock().unwrap_or_else(PoisonError::into_inner).push(intent);
        self.emit(Event::IntentQueued);
    }

    /// Has the page show something, and brings the window to the front.
    pub fn show_intent(&self, intent: UiIntent) {
        self.queue_intent(intent);
        self.raise_window();
    }

    /// Empties the queue of intents, and returns them with the oldest first.
    pub fn take_intents(&self) -> Vec<UiIntent> {
        std::mem::take(&mut self.intents.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Deref for App {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

/// The page does not pass the `App`, so it is left out of a command's signature.
impl FunctionArg for App {
    fn to_datatype(_: &mut Types) -> Option<DataType> {
        None
    }
}
