//! Runs the real operator on the fake runtime, in the test's process or in one of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use skerry_log::Verbosity;
use skerry_operator::process::{self, Options};
use skerry_operator::{Context, Metrics, run_controllers};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

use crate::audit::OPERATOR_USER;
use crate::control_plane::kubeconfig_path;
use crate::hub::{Hub, NAMESPACE, connect, hub_settings};
use crate::process::Process;
use crate::runtime::FakeProvider;

/// The controllers, in this process. Dropping it ends them wherever they are, and loses their folder.
pub struct Operator {
    /// What the controllers have counted.
    pub metrics: Arc<Metrics>,
    _executor: Runtime,
    _folder: TempDir,
}

/// The operator in a process of its own. Dropping it kills that, and loses its folder.
pub struct OperatorProcess {
    process: Process,
    _folder: TempDir,
}

impl Hub {
    /// Starts all controllers in this process. `SKERRY_LOG=debug` shows their log.
    pub fn start_operator(&self) -> Operator {
        self.start_controllers(run_controllers)
    }

    /// Starts some controllers in this process, so that the test can play the part of the others.
    pub fn start_controllers<F>(&self, run: impl FnOnce(Arc<Context>) -> F) -> Operator
    where
        F: Future<Output = ()> + Send + 'static,
    {
        static LOG: std::sync::Once = std::sync::Once::new();
        LOG.call_once(log_to_stderr);
        let folder = TempDir::new_in(self.folder()).unwrap();
        let executor = Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
        let context = executor.block_on(async { context(self.folder(), folder.path()) });
        let metrics = context.metrics.clone();
        executor.spawn(run(context));
        Operator { metrics, _executor: executor, _folder: folder }
    }

    /// Starts the example `fake-operator`, which Cargo builds along with this crate's tests.
    pub fn spawn_operator(&self) -> OperatorProcess {
        let folder = TempDir::new_in(self.folder()).unwrap();
        let this = std::env::current_exe().unwrap();
        let mut command = Command::new(this.ancestors().nth(2).unwrap().join("examples/fake-operator"));
        command
            .arg(self.folder())
            .env("KUBECONFIG", kubeconfig_path(self.folder(), OPERATOR_USER))
            .env("TMPDIR", folder.path());
        command.env_remove("HTTPS_PROXY").env_remove("https_proxy");
        OperatorProcess { process: Process::start(&mut command, &folder.path().join("log")), _folder: folder }
    }
}

impl OperatorProcess {
    /// Returns what it has logged.
    pub fn output(&self) -> String {
        self.process.output()
    }

    /// Returns the most memory that it has had resident, in bytes.
    pub fn peak_memory(&self) -> u64 {
        let status = self.read("status");
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
    }

    /// Returns the processor time that it has used.
    pub fn processor_time(&self) -> Duration {
        let stat = self.read("stat");
        let user_and_system = stat.split_whitespace().skip(13).take(2);
        Duration::from_millis(user_and_system.map(|ticks| 10 * ticks.parse::<u64>().unwrap()).sum())
    }

    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{file}", self.process.id())).unwrap()
    }
}

impl Drop for OperatorProcess {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The operator's log:\n{}", self.output());
        }
    }
}

/// Is the operator's process, for the hub in this folder. Each has the same identity, so a restart needs no wait.
pub async fn operator_main(hub: PathBuf) {
    log_to_stderr();
    let options =
        Options { settings: hub_settings(), listen: ([127, 0, 0, 1], 0).into(), identity: "fake".into() };
    let pods = move |client, namespace: &str, _| Arc::new(FakeProvider::new(&hub, client, namespace)) as _;
    process::run(options, pods, std::future::pending()).await.unwrap();
}

fn log_to_stderr() {
    skerry_log::to_terminal(Verbosity::Info, |line| eprintln!("{line}"));
}

fn context(hub: &Path, folder: &Path) -> Arc<Context> {
    let client = connect(&kubeconfig_path(hub, OPERATOR_USER));
    Arc::new(Context {
        pods: Arc::new(FakeProvider::new(hub, client.clone(), NAMESPACE)),
        client,
        namespace: NAMESPACE.into(),
        settings: Arc::new(hub_settings()),
        folder: folder.into(),
        metrics: Arc::default(),
    })
}
