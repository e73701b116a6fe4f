//! What the tests share: users, processes, the desktop, and ways to wait and to assert.

pub mod browser;
pub mod bus;
pub mod conformance;
pub mod home;
pub mod hub;
pub mod input;
pub mod keeper;
pub mod project;
pub mod ready_pools;
pub mod shared;
pub mod team;
pub mod window;

use std::process::{Child, Command, Output};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use home::Home;

/// No test is about speed. This is below every limit in `.config/nextest.toml`, so that a failure says what it waited for.
static WAIT_TIMEOUT: LazyLock<Duration> =
    LazyLock::new(|| Duration::from_secs(setting("SKERRY_TEST_WAIT_SECONDS", 180)));

/// A kubeconfig as a user might keep it. Nothing listens at its address.
pub const OWN_KUBECONFIG: &str = "\
# Mind the gap.
apiVersion: v1
kind: Config
current-context: prod
clusters:
- name: prod
  cluster: {server: 'https://127.0.0.1:1'}
users:
- name: me
  user: {token: hunter2}
contexts:
- name: prod
  context: {cluster: prod, user: me}
";

/// A setting that `scripts/test` makes.
pub fn provided(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run the tests with scripts/test"))
}

/// Whether this test's tier has a real Docker engine, which is always a sealed one.
pub fn has_docker() -> bool {
    provided("SKERRY_TEST_DOCKER") == "sealed"
}

/// A number that the environment may change, as `scripts/stress` does.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

pub fn node_image() -> String {
    provided("SKERRY_TEST_IMAGE")
}

/// Of the release before that of `node_image`.
pub fn older_node_image() -> String {
    provided("SKERRY_TEST_OLDER_IMAGE")
}

/// Stops or starts the sealed engine.
pub fn sealed(arguments: &str) {
    shell(&format!("{}/scripts/sealed {arguments}", env!("CARGO_MANIFEST_DIR")));
}

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < *WAIT_TIMEOUT, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// What a program printed, and how it ended.
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap_or_else(|error| panic!("{command:?} could not run: {error}")).into()
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout.trim().into()
    }

    #[track_caller]
    pub fn fails_with(self, parts: &[&str]) -> Self {
        assert!(self.code.is_some_and(|code| code != 0), "it did not fail:\n{}{}", self.stdout, self.stderr);
        assert_mentions(&self.stderr, parts);
        self
    }
}

/// Runs a bash script. Only the environment of `scripts/test` keeps it away from the user's own Docker.
#[track_caller]
pub fn shell(script: &str) -> String {
    provided("SKERRY_TEST_DOCKER");
    Outcome::of(Command::new("bash").args(["-euo", "pipefail", "-c", script])).ok()
}

/// Makes an image of the node image as `script` leaves it.
pub fn derive_node_image(name: &str, script: &str) {
    let mut run = Command::new("docker");
    Outcome::of(run.args([
        "run",
        "--name=derived",
        "--network=none",
        "--entrypoint=sh",
        &node_image(),
        "-c",
        script,
    ]))
    .ok();
    let entrypoint = r#"ENTRYPOINT ["/usr/local/bin/entrypoint", "/sbin/init"]"#;
    shell(&format!("docker commit --change '{entrypoint}' derived {name}; docker rm derived"));
}

pub fn free_port() -> u16 {
    let any = || std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    // Skerry takes a port that ends in 443 for HTTPS.
    std::iter::repeat_with(any).find(|port| port % 1000 != 443).unwrap()
}

/// A process that ends with its test.
pub struct Background(pub Child);

impl Background {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("{command:?} could not start: {error}")))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.0.kill().and(self.0.wait()).ok();
    }
}

/// Removes a cluster of kind's when its test fails, since every home would list it.
pub struct KindCluster(pub &'static str);

impl Drop for KindCluster {
    fn drop(&mut self) {
        Command::new("docker").args(["rm", "-fv", &format!("{}-control-plane", self.0)]).output().ok();
    }
}

pub fn as_root(command: &str) {
    shell(&format!("if ((EUID)); then sudo {command}; else {command}; fi"));
}
