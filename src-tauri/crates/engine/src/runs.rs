//! Ties a cluster to the life of one process, so that the keeper collects it however that ends.

use skerry_core::Result;
use skerry_core::file::Source;

use crate::lock::Lock;
use crate::ready_pools::member_name;
use crate::store::{Record, Tenure};
use crate::{Engine, Request, home};

pub struct Lease {
    key: String,
    _lock: Lock,
}

impl Lease {
    pub(crate) fn key(&self) -> String {
        self.key.clone()
    }

    /// The name gets an ending of its own, so that runs of one file never clash.
    pub fn creation(&self, mut source: Source) -> Request {
        source.draft.name =
            member_name(Some(source.draft.name.trim()).filter(|name| !name.is_empty()).unwrap_or("run"));
        Request::Provision(source, Tenure { run: Some(self.key()), ..Tenure::default() }.into())
    }
}

impl Engine {
    pub fn lease(&self) -> Result<Lease> {
        let key = format!("run.{}", home::new_id());
        Ok(Lease { _lock: Lock::take_new(&self.home, &key)?, key })
    }

    fn leased(&self, lease: &Lease) -> Result<Option<Record>> {
        let snapshot = self.store.snapshot()?;
        Ok(snapshot
            .with_tenures()
            .find(|(_, tenure)| tenure.run == Some(lease.key()))
            .map(|(record, _)| record.clone()))
    }

    /// The request that deletes the lease's cluster, unless that is gone already.
    pub fn end_lease(&self, lease: &Lease) -> Result<Option<Request>> {
        let Some(Record { id, cluster, .. }) = self.leased(lease)? else { return Ok(None) };
        self.store.change_tenure(&id, |tenure| tenure.is_doomed = true)?;
        Ok(Some(Request::Collect { name: cluster.name, id }))
    }

    /// Lets the cluster outlive its run. A lifetime of its own goes on.
    pub fn keep_leased(&self, lease: &Lease) -> Result<()> {
        self.leased(lease)?
            .map_or(Ok(()), |record| self.store.change_tenure(&record.id, |tenure| tenure.run = None))
    }
}
