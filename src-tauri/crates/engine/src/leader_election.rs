//! Makes sure that one process at a time is the keeper, and that there is one whenever there is work.
//!
//! The keeper holds the lock on `keeper.lock`. Another process asks it to step down by holding `keeper.relief`.

use std::sync::Arc;
use std::time::Duration;

use semver::Version;
use skerry_core::Result;
use skerry_core::error::LogError;
use tokio::time::Instant;

use crate::host::launcher::KeeperLauncher;
use crate::state::home::Home;
use crate::state::lock::Lock;
use crate::state::store::{FORMAT, Store};

const ELECTION_INTERVAL: Duration = Duration::from_millis(100);
/// How long a detached keeper waits for the lock. An app that is quitting still holds it when its successor starts.
const SUCCESSION_TIMEOUT: Duration = Duration::from_secs(5);
const VERSION: &str = env!("CARGO_PKG_VERSION");

const LEADER_FILE: &str = "keeper.lock";
const STEP_DOWN_FILE: &str = "keeper.relief";
const VERSION_FILE: &str = "keeper.version";

/// The kind of process that runs a keeper, which decides for how long it does.
#[derive(Clone, Copy, PartialEq)]
pub enum KeeperRole {
    /// The app stays the keeper for as long as it runs.
    App,
    /// A detached keeper steps down for the app or for a newer version, and ends when there is no work.
    Detached,
}

/// What a detached keeper writes down about itself, so that a newer one can take over.
#[derive(Debug, PartialEq, PartialOrd)]
struct KeeperVersion {
    program: Version,
    /// The database format that it writes. A keeper that cannot read the database is of no use whatever its version.
    format: usize,
}

impl KeeperVersion {
    fn own_text() -> String {
        format!("{VERSION}.{FORMAT}")
    }

    /// Reads a text such as `0.1.0.7`, or one such as `0.1.0` from a keeper that states no format.
    fn parse(text: &str) -> Option<Self> {
        let with_format = text.rsplit_once('.').and_then(|(program, format)| {
            Some(Self { program: program.parse().ok()?, format: format.parse().ok()? })
        });
        with_format.or_else(|| Some(Self { program: text.parse().ok()?, format: 0 }))
    }
}

/// Decides which process is the keeper, and starts one when it is needed.
pub struct LeaderElection {
    pub home: Arc<Home>,
    pub store: Arc<Store>,
    pub launcher: Arc<dyn KeeperLauncher>,
}

impl LeaderElection {
    /// Starts a detached keeper if there is work, and no keeper as new as this process to do it.
    pub fn wake_keeper(&self) -> Result<()> {
        let is_wanted =
            self.try_lead()?.is_some() || (self.is_leader_older() && self.request_step_down()?.is_some());
        if is_wanted { self.start_keeper() } else { Ok(()) }
    }

    /// Starts a detached keeper if there is work, whether or not there is a keeper now.
    pub fn start_keeper(&self) -> Result<()> {
        if !self.store.snapshot()?.needs_keeper() {
            return Ok(());
        }
        self.spawn_keeper()
    }

    pub fn spawn_keeper(&self) -> Result<()> {
        tracing::debug!("starting a detached keeper");
        self.launcher.spawn(&self.home.root)
    }

    /// Waits until this process is the keeper, and returns the lock that makes it so. A detached keeper gives up, with
    /// `None`, if one that is at least as new holds the lock.
    pub async fn await_leadership(&self, role: KeeperRole) -> Result<Option<Lock>> {
        let since = Instant::now();
        let mut step_down_request = None;
        loop {
            if let Some(leadership) = self.try_lead()? {
                // The app states no version, since it never steps down. Without the file, a newer keeper merely does
                // not take over.
                let version = if role == KeeperRole::App { String::new() } else { KeeperVersion::own_text() };
                drop(step_down_request);
                std::fs::write(self.home.root.join(VERSION_FILE), version)
                    .or_log("writing the keeper's version");
                return Ok(Some(leadership));
            }
            if step_down_request.is_none() && (role == KeeperRole::App || self.is_leader_older()) {
                step_down_request = self.request_step_down()?;
            }
            if role == KeeperRole::Detached
                && step_down_request.is_none()
                && since.elapsed() > SUCCESSION_TIMEOUT
            {
                return Ok(None);
            }
            tokio::time::sleep(ELECTION_INTERVAL).await;
        }
    }

    /// Returns whether another process is asking the keeper to step down.
    pub fn is_asked_to_step_down(&self) -> bool {
        matches!(self.request_step_down().or_debug("looking for a request to step down"), Some(None))
    }

    fn try_lead(&self) -> Result<Option<Lock>> {
        Lock::try_take_file(self.home.root.join(LEADER_FILE))
    }

    /// Asks the keeper to step down, for as long as the returned lock is held.
    fn request_step_down(&self) -> Result<Option<Lock>> {
        Lock::try_take_file(self.home.root.join(STEP_DOWN_FILE))
    }

    fn is_leader_older(&self) -> bool {
        let leader = std::fs::read_to_string(self.home.root.join(VERSION_FILE)).unwrap_or_default();
        // A version that cannot be read counts as older than any.
        !leader.is_empty()
            && KeeperVersion::parse(leader.trim()) < KeeperVersion::parse(&KeeperVersion::own_text())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keepers_are_ordered_by_version_and_then_by_format() {
        let versions = ["0.0.9", "0.1.0", "0.1.0.6", "0.1.0.7", "0.2.0-rc.1.7", "0.2.0.7", "0.10.0.7"];
        let parsed = versions.map(|text| KeeperVersion::parse(text).unwrap());
        assert!(parsed.is_sorted_by(|older, newer| older < newer), "{parsed:?}");
        assert_eq!(KeeperVersion::parse(&KeeperVersion::own_text()).unwrap().format, FORMAT);
    }
}
