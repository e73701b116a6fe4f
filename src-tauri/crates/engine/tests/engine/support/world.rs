//! An engine on a temporary home, together with the fakes behind it.

use std::path::PathBuf;
use std::sync::Arc;

use skerry_core::Result;
use skerry_engine::{
    Approval, Clock, ClusterView, Engine, HistoryQuery, Keeper, Notice, Operation, Origin, Request, Running,
};
use tempfile::TempDir;

use crate::support::clock::FakeClock;
use crate::support::cluster::Flavour;
use crate::support::log::collect_errors;
use crate::support::provider::{FakeConnector, FakeProvider};
use crate::support::requests::create;
use crate::support::work::Work;

pub struct World {
    pub engine: Engine,
    /// The provider of the default connection, which runs nodes.
    pub local: Arc<FakeProvider>,
    /// The provider of the connection `cloud`, which is a managed service.
    pub cloud: Arc<FakeProvider>,
    pub clock: Arc<FakeClock>,
    keeper: tokio::sync::Mutex<Keeper>,
    folder: TempDir,
}

impl World {
    pub fn new() -> Self {
        collect_errors();
        let folder = tempfile::tempdir().unwrap();
        let local = Arc::new(FakeProvider::new(Flavour::Local));
        let cloud = Arc::new(FakeProvider::new(Flavour::Managed));
        let clock = Arc::new(FakeClock::new());
        let engine = Engine::builder()
            .home(folder.path().join("home"))
            .connector(Arc::new(FakeConnector(local.clone())))
            .connector(Arc::new(FakeConnector(cloud.clone())))
            .clock(clock.clone())
            .open()
            .unwrap();
        Self { keeper: Keeper::new(engine.clone()).into(), engine, local, cloud, clock, folder }
    }

    /// Returns a world that has the cluster `shop`, made from these fields.
    pub async fn with_shop(fields: &str) -> Self {
        let world = Self::new();
        world.run(&create("shop", fields)).await.unwrap();
        world
    }

    /// Opens the home again, as another process would. The two engines share only the files and the fakes.
    pub fn another_engine(&self) -> Engine {
        Engine::builder()
            .home(&self.engine.home().root)
            .connector(Arc::new(FakeConnector(self.local.clone())))
            .connector(Arc::new(FakeConnector(self.cloud.clone())))
            .clock(self.clock.clone())
            .open()
            .unwrap()
    }

    /// Carries out the request, whatever its plan is.
    pub async fn run(&self, request: &Request) -> Result<()> {
        self.run_approved(request, &Approval::OF_DELETION).await
    }

    /// Carries out the request if the approval covers its plan.
    pub async fn run_approved(&self, request: &Request, approval: &Approval) -> Result<()> {
        match Box::pin(self.engine.start(request, approval, Origin::Cli)).await? {
            (_, Some(running)) => running.outcome().await,
            (_, None) => Ok(()),
        }
    }

    /// Starts the request, and returns once it is held in `work`.
    pub async fn start_held(&self, request: &Request, work: Work) -> Running {
        self.local.work.hold(work);
        self.cloud.work.hold(work);
        let starting = Box::pin(self.engine.start(request, &Approval::OF_DELETION, Origin::Cli));
        let running = starting.await.unwrap().1.unwrap();
        tokio::select! {
            () = self.local.work.next_attempt(work) => {}
            () = self.cloud.work.next_attempt(work) => {}
        }
        running
    }

    /// Starts the request on a runtime of its own, and drops that when the operation has come to `work`. As when a
    /// process is killed, the lock is freed and none of the operation's remaining code runs.
    pub fn kill_during(&self, request: &Request, work: Work) {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let runtime = tokio::runtime::Builder::new_current_thread()
                    .enable_time()
                    .start_paused(true)
                    .build()
                    .unwrap();
                runtime.block_on(self.start_held(request, work));
            });
        });
        self.local.work.release(work);
        self.cloud.work.release(work);
    }

    /// Lets the keeper do what is due, and returns what it tells the user.
    pub async fn tick(&self) -> Vec<Notice> {
        let mut keeper = self.keeper.lock().await;
        let notices = keeper.tick(self.clock.now().as_second()).await.unwrap();
        [notices, keeper.settle().await].concat()
    }

    /// Moves the clock on, and then ticks.
    pub async fn tick_after(&self, seconds: i64) -> Vec<Notice> {
        self.clock.advance(seconds);
        self.tick().await
    }

    /// Returns the names in the list of clusters.
    pub async fn names(&self) -> Vec<String> {
        self.clusters().await.into_iter().map(|cluster| cluster.name).collect()
    }

    /// Returns one cluster of the list, without starting any operation.
    pub async fn view(&self, name: &str) -> ClusterView {
        self.clusters().await.into_iter().find(|cluster| cluster.name == name).unwrap()
    }

    /// Returns the number of workers in the cluster's stored spec.
    pub fn stored_workers(&self, name: &str) -> u32 {
        self.engine.spec(name).unwrap().spec.worker_count()
    }

    /// Returns all operations, newest first.
    pub fn history(&self) -> Vec<Operation> {
        self.engine.history(&HistoryQuery { cluster: None, search: String::new(), limit: 100 }).unwrap()
    }

    pub fn last_operation(&self) -> Operation {
        self.history().remove(0)
    }

    /// Returns whether the home has a private folder for the cluster.
    pub fn has_folder(&self, name: &str) -> bool {
        self.engine.home().root.join("clusters").join(name).exists()
    }

    /// Writes a file beside the home, and returns its path.
    pub fn write_file(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path
    }

    async fn clusters(&self) -> Vec<ClusterView> {
        Box::pin(self.engine.read_overview()).await.unwrap().clusters
    }
}
