//! Leader election on a Lease, by the rules and with the times of client-go.
//!
//! Each write is conditional on the version that was read, so two replicas can never both win. Each replica measures
//! time on its own clock, so the clocks of the hub's nodes need not agree.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use skerry_core::error::LogError;
use skerry_core::{Code, Error};
use skerry_crds::names::OPERATOR;
use skerry_kubernetes::has_status;
use tokio::time::{Instant, sleep, timeout, timeout_at};

/// A Lease that has not changed for this long may be taken.
const LEASE_SECONDS: u16 = 15;
/// A leader that has not renewed for this long stops, which is well before another can begin.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RENEW_INTERVAL: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);

/// One replica's part in the election.
pub struct Election {
    leases: Api<Lease>,
    identity: String,
    is_ready: Arc<AtomicBool>,
}

/// The time for which a replica holds the Lease.
pub struct Term<'a> {
    election: &'a Election,
    /// When the last request that renewed the Lease was sent.
    renewed: Instant,
}

/// The version that another replica's Lease had when it was last read, and since when.
type Sighting = Option<(Option<String>, Instant)>;

impl Election {
    /// Stands for the Lease in the operator's own namespace.
    pub fn new(client: Client, namespace: &str, identity: String) -> Self {
        Self { leases: Api::namespaced(client, namespace), identity, is_ready: Arc::default() }
    }

    /// Returns a flag that says whether this replica leads, or could take over.
    pub fn readiness(&self) -> Arc<AtomicBool> {
        self.is_ready.clone()
    }

    /// Waits until this replica holds the Lease.
    pub async fn win(&self) -> Term<'_> {
        let mut sighting = None;
        loop {
            let renewed = Instant::now();
            let has_won = ask("asking for the Lease", self.try_to_take(&mut sighting)).await;
            self.is_ready.store(has_won.is_some(), Ordering::Relaxed);
            if has_won == Some(true) {
                return Term { election: self, renewed };
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    async fn try_to_take(&self, sighting: &mut Sighting) -> kube::Result<bool> {
        let found = self.leases.get_opt(OPERATOR).await?;
        if let Some(lease) = &found
            && let Some(other) = holder(lease).filter(|holder| *holder != self.identity)
        {
            if sighting.is_none() {
                tracing::info!("standing by, since {other} holds the Lease");
            }
            let version = &lease.metadata.resource_version;
            sighting.take_if(|(seen, _)| seen != version);
            let (_, since) = sighting.get_or_insert_with(|| (version.clone(), Instant::now()));
            if since.elapsed() < Duration::from_secs(LEASE_SECONDS.into()) {
                return Ok(false);
            }
        }
        let now = Some(MicroTime(Timestamp::now()));
        let transitions = found.as_ref().and_then(|lease| lease.spec.as_ref()?.lease_transitions);
        let spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(LEASE_SECONDS.into()),
            acquire_time: now.clone(),
            renew_time: now,
            lease_transitions: Some(transitions.map_or(0, |count| count.saturating_add(1))),
            ..LeaseSpec::default()
        });
        let written = match found {
            Some(lease) => self.replace(&Lease { spec, ..lease }).await,
            None => {
                let metadata = ObjectMeta { name: Some(OPERATOR.into()), ..ObjectMeta::default() };
                self.leases.create(&PostParams::default(), &Lease { metadata, spec }).await.map(drop)
            }
        };
        match written {
            Err(error) if has_status(&error, 409) => Ok(false),
            written => written.map(|()| true),
        }
    }

    /// Changes the Lease if it is this replica's, and returns whether it was.
    async fn change_own(&self, change: impl FnOnce(&mut LeaseSpec)) -> kube::Result<bool> {
        let found = self.leases.get_opt(OPERATOR).await?;
        let Some(mut lease) = found.filter(|lease| holder(lease) == Some(&self.identity)) else {
            return Ok(false);
        };
        change(lease.spec.get_or_insert_default());
        self.replace(&lease).await.map(|()| true)
    }

    async fn replace(&self, lease: &Lease) -> kube::Result<()> {
        self.leases.replace(OPERATOR, &PostParams::default(), lease).await.map(drop)
    }
}

impl Term<'_> {
    /// Renews the Lease for as long as that works, and returns why it no longer does.
    pub async fn keep(&mut self) -> Error {
        let cause = loop {
            let deadline = self.renewed + RENEW_DEADLINE;
            match timeout_at(deadline, self.renew()).await {
                Ok(true) => {}
                Ok(false) => break "someone else has taken or deleted it".to_owned(),
                Err(_) => break format!("it could not be renewed for {} s", RENEW_DEADLINE.as_secs()),
            }
        };
        Error::new(Code::Interrupted, format!("This replica has lost the Lease, since {cause}."))
            .remedy("Start it again, as Kubernetes does. The next leader goes on with its work.")
    }

    /// Tries until the hub answers, and returns whether the Lease was still this replica's.
    async fn renew(&mut self) -> bool {
        loop {
            sleep(RENEW_INTERVAL).await;
            let sent = Instant::now();
            let renewal =
                self.election.change_own(|spec| spec.renew_time = Some(MicroTime(Timestamp::now())));
            if let Some(is_own) = ask("renewing the Lease", renewal).await {
                self.renewed = sent;
                return is_own;
            }
        }
    }

    /// Frees the Lease, so that the next leader need not wait for it to run out.
    pub async fn resign(self) {
        ask("freeing the Lease", self.election.change_own(|spec| spec.holder_identity = None)).await;
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}

/// Returns the hub's answer, or logs why there is none.
async fn ask<T>(doing: &str, request: impl Future<Output = kube::Result<T>>) -> Option<T> {
    timeout(REQUEST_TIMEOUT, Box::pin(request)).await.or_log(doing)?.or_log(doing)
}
