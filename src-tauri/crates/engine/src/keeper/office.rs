//! Makes sure that one process at a time is the keeper, and that there is one whenever there is work.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use skerry_core::{Error, Result};

use super::{Keeper, Notice, has_work};
use crate::lock::Lock;
use crate::{Engine, HOME_VARIABLE, clock};

const TICK: Duration = Duration::from_secs(1);
const LOCK_PAUSE: Duration = Duration::from_millis(100);
/// An app that is quitting still holds the lock when its successor starts.
const HANDOVER_LIMIT: Duration = Duration::from_secs(5);
/// For work under way, when another process wants the office. What is cut short, that one takes up.
const WIND_DOWN_LIMIT: Duration = Duration::from_secs(60);
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Keeps the office while it lives.
    App,
    /// Yields to the app or to a newer version, and ends when there is no work.
    Detached,
}

fn numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}

impl Engine {
    fn office_file(&self, ending: &str) -> PathBuf {
        self.home.root.join(format!("keeper.{ending}"))
    }

    fn take_office(&self) -> Result<Option<Lock>> {
        Lock::try_take_file(self.office_file("lock"))
    }

    /// Whoever holds this asks the keeper to yield.
    fn take_relief(&self) -> Result<Option<Lock>> {
        Lock::try_take_file(self.office_file("relief"))
    }

    fn is_keeper_older(&self) -> bool {
        let holder = std::fs::read_to_string(self.office_file("version")).unwrap_or_default();
        !holder.is_empty() && numbers(&holder) < numbers(VERSION)
    }

    /// Starts a detached keeper if there is work, and nobody as new as this process to do it.
    pub fn wake_keeper(&self) -> Result<()> {
        let is_wanted =
            self.take_office()?.is_some() || (self.is_keeper_older() && self.take_relief()?.is_some());
        if is_wanted { self.start_keeper() } else { Ok(()) }
    }

    /// For an app that is about to quit.
    pub fn start_keeper(&self) -> Result<()> {
        if !has_work(&self.store.snapshot()?) {
            return Ok(());
        }
        let program = crate::command_line::program()?;
        let mut command = Command::new(&program);
        command.arg("keeper").env(HOME_VARIABLE, &self.home.root).current_dir(std::env::temp_dir());
        let starting = crate::platform::detached(&mut command)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let mut keeper = starting.map_err(|error| Error::file("start", program.as_ref(), error))?;
        std::thread::spawn(move || keeper.wait());
        Ok(())
    }

    /// Is the keeper for as long as the role says.
    pub async fn keep(&self, role: Role, notify: impl Fn(Notice)) -> Result<()> {
        while let Some(office) = self.await_office(role).await? {
            // Without it, a newer version merely does not take over.
            std::fs::write(self.office_file("version"), if role == Role::App { "" } else { VERSION }).ok();
            self.serve(role, &notify).await;
            drop(office);
            // Someone may have left work to this keeper just before it unlocked, and whoever relieved it may have quit.
            if !has_work(&self.store.snapshot()?) || self.is_relieved() || !self.home.database().exists() {
                break;
            }
        }
        Ok(())
    }

    fn is_relieved(&self) -> bool {
        matches!(self.take_relief(), Ok(None))
    }

    async fn await_office(&self, role: Role) -> Result<Option<Lock>> {
        let (since, mut relief) = (Instant::now(), None);
        loop {
            if let Some(office) = self.take_office()? {
                return Ok(Some(office));
            } else if role == Role::App || self.is_keeper_older() {
                relief = relief.map_or_else(|| self.take_relief(), |held| Ok(Some(held)))?;
            }
            if role == Role::Detached && relief.is_none() && since.elapsed() > HANDOVER_LIMIT {
                return Ok(None);
            }
            tokio::time::sleep(LOCK_PAUSE).await;
        }
    }

    async fn serve(&self, role: Role, notify: &impl Fn(Notice)) {
        let (mut keeper, mut has_complained) = (Keeper::new(self.clone()), false);
        loop {
            let outcome = keeper.tick(clock()).await;
            // A newer version has migrated the database, or someone has removed the home.
            let is_outdated =
                !self.home.database().exists() || (outcome.is_err() && self.store.is_of_newer_format());
            if outcome.is_err() && !is_outdated {
                self.home.spend_reserve_if_full();
                if !has_complained {
                    let title = "Skerry cannot expire clusters or fill ready pools".into();
                    notify(Notice {
                        title,
                        body: "It cannot use its files. `skerry doctor` says why.".into(),
                    });
                }
            }
            has_complained = outcome.is_err();
            outcome.into_iter().flatten().for_each(notify);
            let is_idle = || self.store.snapshot().is_ok_and(|snapshot| !has_work(&snapshot));
            if is_outdated || (role == Role::Detached && (self.is_relieved() || is_idle())) {
                return tokio::time::timeout(WIND_DOWN_LIMIT, keeper.settle())
                    .await
                    .into_iter()
                    .flatten()
                    .for_each(notify);
            }
            tokio::time::sleep(TICK).await;
        }
    }
}
