//! Gives a step more time while it still advances, and names the likeliest cause once it is given up.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use skerry_core::error::LogError;
use skerry_core::provider::{Progress, Step};
use skerry_core::{Code, Error, Result};
use tokio::time::timeout;

use super::crashes::{self, Exit};
use crate::host::HostInfo;
use crate::runtime::{Machine, MachineStatus, NodeRuntime};

/// How far a step's deadline is put off, if the step has advanced within that same time before the deadline.
const EXTENSION: Duration = Duration::from_secs(60);
const MAX_EXTENSIONS: u32 = 12;
const ASK_TIMEOUT: Duration = Duration::from_secs(15);

/// Prints a line if a system pod's container has started within `$1` seconds, which changes the pod's log folder.
/// A container that keeps crashing soon waits for longer than that between its starts.
const RECENT_STARTS: &str = "find /var/log/pods -mindepth 1 -maxdepth 2 -path '*/kube-system_*' -newermt \"-$1 seconds\" -print -quit";

/// The kernel's measures of pressure, in the order in which they are blamed.
const PRESSURES: [Pressure; 3] = [
    Pressure { path: "/proc/pressure/memory", shortage: "a lack of memory", threshold: 20.0 },
    Pressure { path: "/proc/pressure/cpu", shortage: "a starved processor", threshold: 70.0 },
    Pressure { path: "/proc/pressure/io", shortage: "a slow disk", threshold: 50.0 },
];
const LOAD: &str = "/proc/loadavg";
/// The load from which a timeout is explained, on a kernel that does not measure pressure.
const STARVING_LOAD_PER_CORE: f32 = 4.0;

/// A file in which the kernel tells how long programs had to wait for one resource.
struct Pressure {
    path: &'static str,
    /// What the user is told is the cause of a timeout.
    shortage: &'static str,
    /// The percentage of time spent waiting from which the shortage explains a timeout.
    threshold: f32,
}

/// Passes progress on, and puts off a step's deadline while pods are starting or the step's detail changes.
/// The user's own limit for the whole operation is not put off.
pub struct ExtendingProgress<'a> {
    inner: &'a dyn Progress,
    pods_are_starting: Box<dyn Fn() -> BoxFuture<'a, bool> + Send + Sync + 'a>,
    /// The current step's last detail.
    last_update: Mutex<Option<Update>>,
}

/// A detail that a step reported, and when it first did.
struct Update {
    detail: String,
    percent: Option<u8>,
    time: Instant,
}

impl<'a> ExtendingProgress<'a> {
    pub fn new(inner: &'a dyn Progress, runtime: &'a dyn NodeRuntime) -> Self {
        Self {
            inner,
            pods_are_starting: Box::new(|| pods_are_starting(runtime).boxed()),
            last_update: Mutex::default(),
        }
    }

    fn last_update(&self) -> MutexGuard<'_, Option<Update>> {
        self.last_update.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn is_advancing(&self) -> bool {
        let has_recent_update =
            self.last_update().as_ref().is_some_and(|update| update.time.elapsed() < EXTENSION);
        has_recent_update || (self.pods_are_starting)().await
    }
}

impl Progress for ExtendingProgress<'_> {
    fn begin(&self, title: &str) {
        *self.last_update() = None;
        self.inner.begin(title);
    }

    fn begin_step(&self, step: &Step) {
        *self.last_update() = None;
        self.inner.begin_step(step);
    }

    fn advance(&self, detail: &str, percent: Option<u8>) {
        self.inner.advance(detail, percent);
        let mut last = self.last_update();
        if last.as_ref().is_none_or(|last| last.detail != detail || last.percent != percent) {
            *last = Some(Update { detail: detail.into(), percent, time: Instant::now() });
        }
    }

    fn finish(&self) {
        self.inner.finish();
    }

    fn notice(&self, text: &str) {
        self.inner.notice(text);
    }

    fn log(&self, source: &str, text: &str) {
        self.inner.log(source, text);
    }

    fn persist_files(&self) -> BoxFuture<'_, Result<()>> {
        self.inner.persist_files()
    }

    fn interruption(&self, timeout: Duration) -> BoxFuture<'_, Error> {
        // All deadlines count from now, so that each tells the whole time that has passed.
        let first = self.inner.interruption(timeout);
        let later: Vec<_> =
            (1..=MAX_EXTENSIONS).map(|count| self.inner.interruption(timeout + EXTENSION * count)).collect();
        let waiting = async move {
            let mut reason = first.await;
            for deadline in later {
                if reason.code != Code::Timeout {
                    break;
                }
                tokio::select! {
                    biased;
                    false = self.is_advancing() => break,
                    next = deadline => reason = next,
                }
            }
            reason
        };
        waiting.boxed()
    }
}

/// Returns the answers of those running machines that give one in time, in the order of their slots.
async fn ask_machines<T, Answer: Future<Output = T>>(
    runtime: &dyn NodeRuntime,
    question: impl Fn(Machine) -> Answer,
) -> Vec<T> {
    let listing = timeout(ASK_TIMEOUT, runtime.machines()).await.or_log("waiting for the list of machines");
    let statuses = listing.and_then(|listing| listing.or_log("listing the machines")).unwrap_or_default();
    let question = &question;
    let mut answers = Vec::new();
    for status in statuses.into_iter().filter(MachineStatus::is_running) {
        answers.push(async move {
            let asking = async {
                let machine = runtime.booted(&status.node).await.or_debug("reaching a slow node")?;
                Some(question(machine).await)
            };
            timeout(ASK_TIMEOUT, asking).await.or_debug("asking a slow node")?
        });
    }
    join_all(answers).await.into_iter().flatten().collect()
}

async fn pods_are_starting(runtime: &dyn NodeRuntime) -> bool {
    let question = |machine: Machine| async move {
        let window = [EXTENSION.as_secs().to_string()];
        let found = machine.run_with("look at its pods", RECENT_STARTS, &window).await;
        found.or_debug("looking for starting pods").is_some_and(|found| !found.is_empty())
    };
    ask_machines(runtime, question).await.contains(&true)
}

/// Adds the likeliest cause to a timeout, if there is any sign of one. Other errors pass unchanged.
pub async fn with_cause(runtime: &dyn NodeRuntime, error: Error) -> Error {
    if error.code != Code::Timeout {
        return error;
    }
    let question = |machine: Machine| async move {
        let paths: Vec<_> = gauges().map(String::from).collect();
        let reading = machine.run_with("read its load", r#"grep -H . "$@" || true"#, &paths);
        let (exits, readings) = tokio::join!(crashes::exits(&machine), reading);
        let exits: Vec<_> = exits.into_iter().map(|exit| (machine.node.name.clone(), exit)).collect();
        (exits, readings.or_debug("reading a node's load"))
    };
    let (exits, readings): (Vec<_>, Vec<_>) = ask_machines(runtime, question).await.into_iter().unzip();
    // A node may be too starved to answer, while the runtime can still read the kernel that they share.
    let readings = readings.into_iter().flatten().next().unwrap_or_else(|| {
        gauges().filter_map(|path| Some(format!("{path}:{}", runtime.read_kernel_file(path)?))).collect()
    });
    let host = runtime.host();
    blame(error, exits.into_iter().flatten().collect(), shortage(&readings, &host), &host)
}

/// Returns the files in which the kernel tells of shortages.
fn gauges() -> impl Iterator<Item = &'static str> {
    PRESSURES.iter().map(|pressure| pressure.path).chain([LOAD])
}

/// Names a crashing component or a shortage in the error. `exits` has each exit with the name of its node.
///
/// A component that gave up waiting for another is itself a victim of the shortage, if there is one.
fn blame(error: Error, exits: Vec<(String, Exit)>, shortage: Option<String>, host: &HostInfo) -> Error {
    let culprit = exits.into_iter().min_by_key(|(_, exit)| exit.was_waiting());
    match (culprit.filter(|(_, exit)| !exit.was_waiting() || shortage.is_none()), shortage) {
        (Some((node, exit)), _) => {
            Error { message: format!("{} {}", error.message, exit.summary(&node)), ..error }
                .log(exit.last_errors)
        }
        (None, Some(shortage)) => {
            Error::new(Code::Timeout, format!("{} The likeliest cause is {shortage}.", error.message))
                .log(error.log)
                .remedy(format!(
                    "End other work or give {} more of this computer, or allow more time with --timeout.",
                    host.runtime_name
                ))
        }
        (None, None) => error,
    }
}

/// Describes what the host is short of, if anything. `readings` has each gauge's first line after its path and a colon.
fn shortage(readings: &str, host: &HostInfo) -> Option<String> {
    let cores = host.cores.0 as f32 / 1000.0;
    let reading = |path: &str| readings.lines().find_map(|line| line.strip_prefix(path)?.strip_prefix(':'));
    let share = |path: &str| -> Option<f32> {
        reading(path)?.split(' ').find_map(|field| field.strip_prefix("avg60="))?.parse().ok()
    };
    let by_pressure = PRESSURES.iter().find_map(|Pressure { path, shortage, threshold }| {
        let share = share(path).filter(|share| share >= threshold)?;
        Some(format!("{shortage}: programs had to wait for {share:.0}% of the last minute"))
    });
    by_pressure.or_else(|| {
        let load: f32 = reading(LOAD)?.split(' ').next()?.parse().ok()?;
        (load >= cores * STARVING_LOAD_PER_CORE).then(|| {
            format!("a starved processor: the load is {load:.0}, and {} has {cores} cores", host.runtime_name)
        })
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    use super::*;

    const LIMIT: Duration = Duration::from_secs(180);

    fn two_cores() -> HostInfo {
        HostInfo { cores: skerry_core::spec::values::Cores(2000), ..HostInfo::default() }
    }

    /// Lets each deadline pass as soon as it is awaited.
    struct NoWait(Code);

    impl Progress for NoWait {
        fn begin(&self, _: &str) {}
        fn advance(&self, _: &str, _: Option<u8>) {}
        fn finish(&self) {}
        fn notice(&self, _: &str) {}
        fn log(&self, _: &str, _: &str) {}

        fn interruption(&self, timeout: Duration) -> BoxFuture<'_, Error> {
            std::future::ready(Error::new(self.0, timeout.as_secs().to_string())).boxed()
        }
    }

    /// Returns a progress whose pods are seen to start at the first `checks` checks.
    fn extending(inner: &NoWait, checks: u32) -> ExtendingProgress<'_> {
        let count = AtomicU32::new(0);
        let pods_are_starting = move || std::future::ready(count.fetch_add(1, SeqCst) < checks).boxed();
        ExtendingProgress {
            inner,
            pods_are_starting: Box::new(pods_are_starting),
            last_update: Mutex::default(),
        }
    }

    #[tokio::test]
    async fn a_step_gets_more_time_while_pods_are_starting_but_not_for_ever() {
        for (checks, seconds) in [(0, "180"), (2, "300"), (u32::MAX, "900")] {
            assert_eq!(extending(&NoWait(Code::Timeout), checks).interruption(LIMIT).await.message, seconds);
        }
        assert_eq!(extending(&NoWait(Code::Cancelled), 2).interruption(LIMIT).await.message, "180");
    }

    #[tokio::test]
    async fn a_new_detail_counts_for_its_own_step_alone() {
        let progress = extending(&NoWait(Code::Timeout), 0);
        progress.advance("2 of 3", None);
        assert!(progress.is_advancing().await);
        progress.begin("The next step");
        assert!(!progress.is_advancing().await);
    }

    #[test]
    fn a_shortage_is_read_from_the_pressure_or_else_the_load() {
        let cpu = |share| format!("/proc/pressure/cpu:some avg10=1.00 avg60={share} avg300=2.00 total=3\n");
        assert_eq!(
            shortage(&cpu("93.40"), &two_cores()).unwrap(),
            "a starved processor: programs had to wait for 93% of the last minute"
        );
        assert_eq!(shortage(&(cpu("12.00") + "/proc/loadavg:3.10 2.00 1.00 2/300 77"), &two_cores()), None);
        assert!(
            shortage("/proc/loadavg:31.20 2.00 1.00 2/300 77", &two_cores())
                .unwrap()
                .contains("the load is 31")
        );
    }

    #[test]
    fn a_shortage_explains_a_component_that_waited_but_not_one_that_is_broken() {
        let verdict = |words: &str| {
            let exit = Exit::parse(&format!("kube-scheduler 2 new\n{words}")).unwrap();
            blame(
                Error::new(Code::Timeout, "Gave up."),
                vec![("a".into(), exit)],
                Some("a slow disk".into()),
                &two_cores(),
            )
        };
        assert_eq!(
            verdict("context deadline exceeded").message,
            "Gave up. The likeliest cause is a slow disk."
        );
        let broken = verdict("no such profile");
        assert_eq!(broken.message, "Gave up. The scheduler on a keeps exiting.");
        assert_eq!(broken.log, ["no such profile"]);
    }
}
