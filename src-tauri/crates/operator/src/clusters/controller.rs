//! What all reconciliations of a namespace's clusters share.

use std::sync::Arc;

use kube::runtime::reflector::Store;
use skerry_core::Result;
use skerry_crds::cluster::ClusterResource;
use tokio::sync::Semaphore;

use super::accounts::Accounts;
use super::memory::Memory;
use super::record::Record;
use super::state::State;
use crate::context::Context;

/// This many clusters are looked at or planned at once, which bounds the memory and the connections after a restart.
/// Operations are not counted, since they mostly wait.
const PARALLEL_LOOKS: usize = 24;

pub struct Clusters {
    pub context: Arc<Context>,
    pub store: Store<ClusterResource>,
    pub accounts: Accounts,
    pub memory: Memory,
    pub looks: Semaphore,
}

impl Clusters {
    pub fn new(context: Arc<Context>, store: Store<ClusterResource>) -> Self {
        let looks = Semaphore::new(PARALLEL_LOOKS);
        Self { context, store, accounts: Accounts::default(), memory: Memory::default(), looks }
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
