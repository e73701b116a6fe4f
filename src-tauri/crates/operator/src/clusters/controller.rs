//! What all reconciliations of a namespace's clusters share.

use std::sync::Arc;

use kube::runtime::reflector::Store;
use skerry_core::Result;
use skerry_core::spec::Spec;
use skerry_crds::cluster::ClusterResource;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::accounts::Accounts;
use super::memory::Memory;
use super::record::Record;
use super::state::State;
use crate::context::Context;

/// This many clusters are looked at or planned at once, which bounds the memory and the connections after a restart.
/// Operations are not counted, since they mostly wait.
const PARALLEL_LOOKS: usize = 24;
/// Plans with add-ons have a limit of their own, since each may run helm, or wait long for a URL.
const PARALLEL_RENDERS: usize = 8;

pub struct Clusters {
    pub context: Arc<Context>,
    pub store: Store<ClusterResource>,
    pub accounts: Accounts,
    pub memory: Memory,
    pub looks: Semaphore,
    renders: Semaphore,
}

impl Clusters {
    pub fn new(context: Arc<Context>, store: Store<ClusterResource>) -> Self {
        let (looks, renders) = (Semaphore::new(PARALLEL_LOOKS), Semaphore::new(PARALLEL_RENDERS));
        Self { context, store, accounts: Accounts::default(), memory: Memory::default(), looks, renders }
    }

    /// Waits until the spec may be planned, which it may for as long as the result lives.
    pub async fn turn_to_plan(&self, spec: &Spec) -> Option<SemaphorePermit<'_>> {
        let limit = if spec.addons.is_empty() { &self.looks } else { &self.renders };
        limit.acquire().await.ok()
    }

    /// Returns the cluster's record, with its files restored if this process has not seen it before.
    pub async fn record(&self, resource: &ClusterResource) -> Result<Record> {
        let state = match self.memory.notes(resource).state {
            Some(state) => state,
            None => Arc::new(State::restore(&self.context, resource).await?),
        };
        self.memory.change(resource, |notes| notes.state = Some(state.clone()));
        Record::of(resource, state)
    }
}
