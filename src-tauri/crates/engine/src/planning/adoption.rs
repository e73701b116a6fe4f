//! Plans the adoption of a cluster that exists at a service, and the release of one.

use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::lifecycle::state::Phase;
use skerry_core::plan::{Plan, managed};
use skerry_core::provider::ServiceState;
use skerry_core::spec::values::names::check_cluster_name;
use skerry_core::spec::{Cluster, Spec};
use skerry_core::text::{listed, quoted};
use skerry_core::{Code, Error, Problem, Result};

use crate::connections::connector::Endpoint;
use crate::inventory::records::require_managed;
use crate::planning::Planner;
use crate::planning::job::Job;
use crate::planning::request::Request;
use crate::state::store::clusters::Record;

impl Planner {
    /// Returns the request that adopts the cluster which the service knows by the name or id `which`.
    pub async fn adoption_request(
        &self,
        connection: &str,
        which: &str,
        name: Option<String>,
    ) -> Result<Request> {
        let unmanaged_clusters = self.inventory.unmanaged_clusters(connection).await?;
        let matching: Vec<_> = unmanaged_clusters
            .iter()
            .filter(|cluster| cluster.handle == which || cluster.name == which)
            .collect();
        match matching.as_slice() {
            [only] => Ok(Request::Adopt {
                name: name.unwrap_or_else(|| only.suggested_name.clone()),
                connection: connection.into(),
                handle: only.handle.clone(),
            }),
            [] => Err(not_adoptable(connection, which)),
            several => {
                Err(Error::new(Code::Invalid, format!("Several clusters are called {}.", quoted(which)))
                    .remedy(format!(
                        "Name one by its id: {}.",
                        listed(several.iter().map(|cluster| &cluster.handle))
                    )))
            }
        }
    }

    pub async fn plan_adopt(&self, name: &str, connection: &str, handle: &str) -> Result<Job> {
        let refuse = |problem| Err(Error::invalid(vec![problem]));
        if let Err(error) = check_cluster_name(name) {
            return refuse(error.at("metadata.name"));
        } else if self.store.record(name)?.is_some() {
            let message = format!("A cluster called {name} already exists.");
            return refuse(Problem::new("metadata.name", message, "Adopt it under another name."));
        }
        let found = self
            .inventory
            .unmanaged_clusters(connection)
            .await?
            .into_iter()
            .find(|cluster| cluster.handle == handle);
        let unmanaged = found.ok_or_else(|| not_adoptable(connection, handle))?;
        if let Some(blocker) = unmanaged.obstacle {
            let message = format!("{} cannot be adopted: {blocker}.", quoted(&unmanaged.name));
            return Err(Error::new(Code::Blocked, message).remedy("Change that at the service first."));
        }
        let spec = Spec { connection: Some(connection.into()), ..unmanaged.spec };
        let cluster = Cluster { name: name.into(), labels: unmanaged.labels, spec };
        let mut plan = Plan::new(&cluster, &handle, vec![managed::adoption(name, handle)]);
        plan.warnings
            .extend(unmanaged.is_claimed.then(|| "Another Skerry manages it, and will no longer.".into()));
        plan.warnings.extend(unmanaged.warnings);
        plan.billing = Some(format!("Billed as before: {}.", unmanaged.billing));
        let place = self.connections.provider_named(connection)?.place().await?;
        let new = Record::new(cluster, place, self.clock.rfc3339());
        let record =
            Record { id: unmanaged.own_id.unwrap_or(new.id.clone()), phase: Phase::Provisioned, ..new };
        Ok(Job::new(OperationKind::Adopt, plan, record))
    }

    pub async fn plan_disown(&self, name: &str) -> Result<Job> {
        let record = self.inventory.require_provisioned(name)?;
        require_managed(&*self.connections.provider(&record.cluster.spec)?)?;
        if self
            .inventory
            .inspect(&record, &Endpoint::Current)
            .await?
            .managed
            .is_some_and(|managed_status| managed_status.state == ServiceState::Stopped)
        {
            let message = format!("{name} is stopped, so Skerry's labels cannot be taken off.");
            return Err(Error::new(Code::Blocked, message).remedy("Start it first."));
        }
        let plan = Plan::new(&record.cluster, &(&record.id, record.revision), vec![managed::disowning(name)]);
        Ok(Job::new(OperationKind::Disown, plan, record))
    }
}

fn not_adoptable(connection: &str, which: &str) -> Error {
    Error::new(Code::NotFound, format!("{connection} has no cluster {} to adopt.", quoted(which)))
        .remedy(format!("`skerry adopt {connection}` lists them."))
}
