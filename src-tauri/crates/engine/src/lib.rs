//! The one API behind the window, the tray and the CLI.

mod access;
mod addons;
mod adoption;
mod bundle;
mod claims;
mod connections;
mod drift;
mod execution;
mod following;
mod history;
mod home;
mod images;
mod keeper;
mod lifetime;
mod lock;
mod login;
mod operation;
mod overview;
mod planning;
mod ready_pools;
mod recorder;
mod request;
mod resume;
mod runs;
mod settings;
mod sight;
mod spec_files;
mod specs;
mod status;
mod store;
mod templates;
mod transitions;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;

use skerry_core::capabilities::Capabilities;
use skerry_core::diagnosis::{Demand, Diagnosis};
use skerry_core::draft::Draft;
use skerry_core::provider::Target;
use skerry_core::spec::Cluster;
use skerry_core::text::{nearest, quoted};
use skerry_core::{Code, Error, Result};
use skerry_docker::DockerProvider;

pub use access::{
    Access, AccessFeed, ExportState, ExportView, Exported, Guide, InPlace, Selection, Shell, Snippet, Tool,
    ToolKind, ToolOffer, Validity, tools,
};
pub use addons::Addons;
pub use claims::{Claim, Claimed};
pub use connections::{Connection, ConnectionDraft, ProviderOffer, providers};
pub use execution::Running;
pub use following::{Following, Pending};
pub use home::{HOME_VARIABLE, Home};
pub use keeper::{Keeper, Notice, Role};
pub use lifetime::{Extension, time_left};
pub use operation::{LogEntry, Operation, OperationKind, OperationStatus, Origin, Step, StepStatus, word};
pub use overview::{ClusterView, Overview};
pub use ready_pools::{MemberState, ReadyPoolView};
pub use request::{Approval, Request};
pub use runs::Lease;
pub use settings::{Choice, Setting};
pub use skerry_addons::{
    AddonState, AddonView, CatalogueEntry, Handover, HandoverOptions, catalogue, from_catalogue,
};
pub use skerry_docker::review_patches;
pub use spec_files::{parse_spec, read_spec, read_spec_file, relative_to, write_spec_file};
pub use specs::Review;
pub use status::Status;
pub use store::{AutoApply, HistoryQuery, Template};
pub use watch::OverviewFeed;

use store::{Record, Store};

/// Cheap to clone. Any number of processes may have one on the same home.
#[derive(Clone)]
pub struct Engine {
    home: Arc<Home>,
    store: Arc<Store>,
    providers: Arc<connections::Providers>,
    /// Instead of the one that this process's environment names.
    docker_endpoint: Option<String>,
}

impl Engine {
    pub fn open() -> Result<Self> {
        Self::open_at(Home::locate()?)
    }

    pub fn open_at(root: PathBuf) -> Result<Self> {
        let (home, _setting_up) = Home::open(root)?;
        let store = Store::open(&home)?;
        Ok(Self { home: home.into(), store: store.into(), providers: Arc::default(), docker_endpoint: None })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// What the draft's connection offers, as far as the draft can be read.
    pub async fn capabilities(&self, draft: &Draft) -> Result<Capabilities> {
        let spec = draft.read().0.spec;
        self.provider(&spec)?.capabilities(&spec, None).await
    }

    /// The keeper serves clusters and pools that were made under another `DOCKER_HOST` or context than its own.
    fn at(&self, endpoint: &str) -> Self {
        Self { docker_endpoint: Some(endpoint.to_owned()).filter(|it| !it.is_empty()), ..self.clone() }
    }

    fn target(&self, id: &str, cluster: &Cluster) -> Target {
        Target { id: id.into(), cluster: cluster.clone(), folder: self.home.cluster_folder(&cluster.name) }
    }

    fn target_of(&self, record: &Record) -> Target {
        self.target(&record.id, &record.cluster)
    }

    fn no_such_cluster(&self, name: &str) -> Error {
        if let Some(guest) = self.guest(name) {
            return Error::new(Code::EngineUnsupported, format!("{name} was made by {}.", guest.made_by))
                .remedy("Skerry can list it, export its kubeconfig and delete it, but no more.");
        }
        let records = self.store.records().unwrap_or_default();
        let remedy = match nearest(name, records.iter().map(|record| record.cluster.name.as_str())) {
            Some(meant) => format!("Did you mean {meant}?"),
            None => "`skerry list` shows those that exist.".into(),
        };
        Error::new(Code::NotFound, format!("There is no cluster called {}.", quoted(name))).remedy(remedy)
    }
}

/// Checks the default connection. It needs no home, so it also works when that is what is broken.
pub async fn diagnose(demand: Demand) -> Diagnosis {
    skerry_core::provider::Provider::diagnose(&DockerProvider::new("", None), demand).await
}

fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// Runs work that blocks off the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let broke = |panic| Err(Error::new(Code::Interrupted, format!("Skerry broke down: {panic}.")));
    tokio::task::spawn_blocking(work).await.unwrap_or_else(broke)
}

/// In seconds since 1970.
pub fn clock() -> i64 {
    jiff::Timestamp::now().as_second()
}

/// The window's own program is another one, beside it.
fn command_line_program() -> Result<String> {
    let name = format!("skerry{}", std::env::consts::EXE_SUFFIX);
    let is_window = |own: &PathBuf| own.file_stem().is_some_and(|stem| stem == "skerry-desktop");
    let own =
        std::env::current_exe().ok().map(|own| if is_window(&own) { own.with_file_name(&name) } else { own });
    let found = own.filter(|path| path.is_file()).or_else(|| which::which(&name).ok());
    found.and_then(|path| path.to_str().map(String::from)).ok_or_else(|| {
        Error::new(Code::NotFound, "The skerry command is not installed.").remedy("Put it on your PATH.")
    })
}
