//! Ties a cluster to the life of one process, so that the keeper deletes it however that process ends.

use skerry_core::Result;
use skerry_core::lifecycle::state::Lifecycle;
use skerry_core::spec::file::SpecSource;

use crate::inventory::ready_pools::member_name;
use crate::operations::Operations;
use crate::planning::request::Request;
use crate::state::lock::Lock;
use crate::state::store::clusters::Record;
use crate::support::new_id;

/// Shows that a run is alive. Once it is dropped, or its process is killed, the keeper deletes the run's cluster.
pub struct RunGuard {
    /// The name of the lock, which is stored in the cluster's lifecycle.
    key: String,
    _lock: Lock,
}

impl RunGuard {
    pub(crate) fn key(&self) -> String {
        self.key.clone()
    }

    /// Returns the request that creates the run's cluster. The name gets a random ending, so that two runs of one file
    /// never clash.
    pub fn creation(&self, mut source: SpecSource) -> Request {
        source.draft.name =
            member_name(Some(source.draft.name.trim()).filter(|name| !name.is_empty()).unwrap_or("run"));
        Request::Provision(source, Lifecycle { run: Some(self.key()), ..Lifecycle::default() }.into())
    }
}

impl Operations {
    pub fn begin_run(&self) -> Result<RunGuard> {
        let key = format!("run.{}", new_id());
        Ok(RunGuard { _lock: Lock::take_new(&self.home, &key)?, key })
    }

    pub fn end_run(&self, run: &RunGuard) -> Result<Option<Request>> {
        let Some(Record { id, cluster, .. }) = self.cluster_of_run(run)? else { return Ok(None) };
        self.store.change_lifecycle(&id, |lifecycle| lifecycle.deletion.is_requested = true)?;
        Ok(Some(Request::Collect { name: cluster.name, id }))
    }

    pub fn keep_run_cluster(&self, run: &RunGuard) -> Result<()> {
        let Some(record) = self.cluster_of_run(run)? else { return Ok(()) };
        self.store.change_lifecycle(&record.id, |lifecycle| lifecycle.run = None)
    }

    fn cluster_of_run(&self, run: &RunGuard) -> Result<Option<Record>> {
        let snapshot = self.store.snapshot()?;
        let found =
            snapshot.with_lifecycles().find(|(_, lifecycle)| lifecycle.run.as_ref() == Some(&run.key));
        Ok(found.map(|(record, _)| record.clone()))
    }
}
