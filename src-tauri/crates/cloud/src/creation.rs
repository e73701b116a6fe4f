//! Creates and deletes a cluster so that nobody pays for two, or for one that they cannot see.

use std::time::Duration;

use skerry_core::{Code, Error, Result};
use tokio::time::{Instant, sleep};

use crate::client::{MOST_RETRIES, WRITE_LIMIT, retry_pause};
use crate::journal::Journal;
use crate::locate::Whereabouts;
use crate::work::{Pace, Work};
use crate::{Reply, Service};

/// How long a cluster may take to show up after a create whose answer was lost.
const LOST_WINDOW: Duration = Duration::from_secs(30);
/// The same, after the service itself has answered that the create failed.
const FAULT_WINDOW: Duration = Duration::from_secs(8);

impl<S: Service> Work<'_, S> {
    /// Picks up a create that an earlier process sent.
    pub async fn create(&self) -> Result<()> {
        let (driver, target) = (self.driver, self.target);
        let (handle, accepted) = match self.find().await? {
            Some(handle) => (handle, None),
            None if Journal::read(&target.folder).handle.is_some() => return Err(driver.gone(target)),
            None => self.order().await?,
        };
        driver.remember(target, &handle).await?;
        if let Some(reply) = accepted {
            self.follow(&reply).await?;
        }
        self.require_sound(&self.idle(&handle).await?)?;
        self.remove_twins(&handle).await
    }

    pub async fn delete(&self) -> Result<()> {
        let Some(handle) = self.find().await? else { return Ok(()) };
        self.remove(&handle).await?;
        self.remove_twins(&handle).await
    }

    /// A create that the service reported as failed may have gone through all the same.
    async fn remove_twins(&self, handle: &str) -> Result<()> {
        if !Journal::read(&self.target.folder).was_resent {
            return Ok(());
        }
        for remote in self.patiently(|| self.driver.labelled(self.target)).await? {
            if remote.name == self.target.cluster.name && !remote.handle.eq_ignore_ascii_case(handle) {
                self.remove(&remote.handle).await?;
            }
        }
        Ok(())
    }

    async fn find(&self) -> Result<Option<String>> {
        let sent = Journal::read(&self.target.folder).unanswered_until;
        match (self.driver.locate(self.target).await?, sent) {
            (Whereabouts::Here(remote), _) => Ok(Some(remote.handle)),
            (Whereabouts::Hidden(reason), _) => Err(self.driver.hidden(self.target, reason)),
            (Whereabouts::Nowhere, None) => Ok(None),
            (Whereabouts::Nowhere, Some(until)) => {
                let left = Duration::from_secs((until - now()).try_into().unwrap_or(0));
                self.search(left.min(WRITE_LIMIT + LOST_WINDOW)).await
            }
        }
    }

    async fn search(&self, window: Duration) -> Result<Option<String>> {
        let (since, mut pace) = (Instant::now(), Pace::up_to(S::LONGEST_PAUSE));
        loop {
            self.report("looking whether the create arrived");
            let found = self.patiently(|| self.driver.labelled(self.target)).await?.pop();
            if found.is_some() || since.elapsed() >= window {
                return Ok(found.map(|remote| remote.handle));
            }
            pace.wait(None).await;
        }
    }

    /// `left` is how much longer the create may take effect, if it may at all.
    async fn note_unanswered(&self, left: Option<Duration>, was_resent: bool) -> Result<()> {
        let unanswered_until = left.map(|left| now() + left.as_secs().cast_signed());
        let credentials_digest = self.driver.service.credentials_digest().await?;
        Journal { handle: None, unanswered_until, was_resent, credentials_digest }.save(&self.target.folder)
    }

    async fn order(&self) -> Result<(String, Option<Reply>)> {
        let (service, cluster) = (&self.driver.service, &self.target.cluster);
        let labels = cluster.labels.clone().into_iter().chain(self.driver.own_labels(self.target)).collect();
        let (call, client) = (service.creation(cluster, &labels).await?, service.client());
        let cannot_double = service.handle_for(cluster).is_some();
        let (mut attempt, was_sent) = (0, Journal::read(&self.target.folder).unanswered_until.is_some());
        loop {
            attempt += 1;
            let is_resent = attempt > 1 || was_sent;
            self.note_unanswered(Some(WRITE_LIMIT + LOST_WINDOW), is_resent).await?;
            let answer = client.exchange(&call).await;
            let asked_for = answer.as_ref().ok().and_then(Reply::retry_after);
            let (error, window, may_repeat) = match answer {
                Ok(reply) if reply.is_success() => match service.created_handle(cluster, &reply) {
                    Some(handle) => return Ok((handle, Some(reply))),
                    None => (client.nonsense("no id"), Some(LOST_WINDOW), false),
                },
                Ok(reply) => match reply.status {
                    500 | 503 => (client.failure(&reply), Some(FAULT_WINDOW), true),
                    408 | 501.. if cannot_double => (client.failure(&reply), Some(FAULT_WINDOW), true),
                    408 | 501.. => (client.failure(&reply), Some(LOST_WINDOW), false),
                    412 if attempt == 1 => (self.driver.taken(&cluster.name), None, false),
                    412 => (self.driver.taken(&cluster.name), Some(Duration::ZERO), false),
                    _ => (client.failure(&reply), None, reply.may_pass()),
                },
                Err(unsent) if !unsent.may_have_arrived => (unsent.error, None, false),
                Err(lost) if cannot_double => (lost.error, Some(FAULT_WINDOW), true),
                Err(lost) => (lost.error, Some(LOST_WINDOW), false),
            };
            if let Some(window) = window
                && let Some(handle) = self.search(window).await?
            {
                return Ok((handle, None));
            }
            if window == Some(LOST_WINDOW) {
                self.note_unanswered(Some(Duration::ZERO), is_resent).await?;
                let message = format!("It is not known whether the create arrived. {}", error.message);
                return Err(Error::new(Code::Unconfirmed, message).remedy(format!(
                    "It was not sent again. `skerry resume {}` looks for the cluster, and creates it only if it is not there.",
                    cluster.name
                )));
            }
            self.note_unanswered(None, is_resent).await?;
            if !may_repeat || attempt > MOST_RETRIES {
                return Err(error);
            }
            sleep(retry_pause(attempt, asked_for)).await;
        }
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
