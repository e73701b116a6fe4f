//! The one API behind the window, the tray and the CLI.

mod access;
mod execution;
mod history;
mod home;
mod lock;
mod operation;
mod overview;
mod planning;
mod recorder;
mod request;
mod settings;
mod specs;
mod status;
mod store;
mod templates;
mod watch;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use skerry_core::capabilities::Capabilities;
use skerry_core::diagnosis::{Demand, Diagnosis};
use skerry_core::provider::{Provider, Target};
use skerry_core::spec::{Cluster, DEFAULT_CONNECTION, Spec};
use skerry_core::text::{listed, nearest, quoted};
use skerry_core::{Code, Error, Problem, Result};
use skerry_docker::DockerProvider;

pub use access::{
    Access, AccessFeed, ExportState, ExportView, Exported, Guide, InPlace, Selection, Shell, Snippet, Tool,
    ToolKind, ToolOffer, tools,
};
pub use execution::Running;
pub use home::{HOME_VARIABLE, Home};
pub use operation::{LogEntry, Operation, OperationKind, OperationStatus, Origin, Step, StepStatus, word};
pub use overview::{ClusterView, Overview};
pub use request::{Approval, Request};
pub use settings::{Choice, Setting};
pub use specs::{Review, read_spec, read_spec_file, write_spec_file};
pub use status::Status;
pub use store::{HistoryQuery, Template};
pub use watch::OverviewFeed;

use store::{Record, Store};

/// Cheap to clone. Any number of processes may have one on the same home.
#[derive(Clone)]
pub struct Engine {
    home: Arc<Home>,
    store: Arc<Store>,
    /// By the name of their connection.
    providers: Arc<BTreeMap<&'static str, Box<dyn Provider>>>,
}

impl Engine {
    pub fn open() -> Result<Self> {
        Self::open_at(Home::locate()?)
    }

    pub fn open_at(root: PathBuf) -> Result<Self> {
        let (home, _setting_up) = Home::open(root)?;
        let store = Store::open(&home)?;
        let docker: Box<dyn Provider> = Box::new(DockerProvider::new(&home.id));
        Ok(Self {
            home: home.into(),
            store: store.into(),
            providers: Arc::new([(DEFAULT_CONNECTION, docker)].into()),
        })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Of the default connection.
    pub async fn capabilities(&self) -> Result<Capabilities> {
        self.provider(&Spec::default())?.capabilities().await
    }

    fn provider(&self, spec: &Spec) -> Result<&dyn Provider> {
        self.providers.get(spec.connection()).map(Box::as_ref).ok_or_else(|| {
            Error::invalid(vec![Problem::new(
                "spec.connection",
                format!("There is no connection called {}.", quoted(spec.connection())),
                format!("Choose from: {}.", listed(self.providers.keys())),
            )])
        })
    }

    fn target(&self, id: &str, cluster: &Cluster) -> Target {
        Target { id: id.into(), cluster: cluster.clone(), folder: self.home.cluster_folder(&cluster.name) }
    }

    fn target_of(&self, record: &Record) -> Target {
        self.target(&record.id, &record.cluster)
    }

    fn no_such_cluster(&self, name: &str) -> Error {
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
    DockerProvider::new("").diagnose(demand).await
}

fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
