//! Plans the copying of images into a cluster's nodes.

use std::collections::HashSet;

use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::plan::Plan;
use skerry_core::{Code, Error, Result, plan};

use crate::connections::connector::Endpoint;
use crate::planning::Planner;
use crate::planning::job::Job;

/// The most images and archives that one request may name.
const MAX_ENTRIES: usize = 200;

/// Drops empty and repeated entries.
fn distinct(texts: &[String]) -> Vec<String> {
    let mut seen = HashSet::new();
    texts.iter().filter(|text| !text.trim().is_empty() && seen.insert(*text)).cloned().collect()
}

impl Planner {
    pub async fn plan_load(
        &self,
        name: &str,
        images: &[String],
        archives: &[String],
        endpoint: &Endpoint,
    ) -> Result<Job> {
        let images = distinct(images);
        let archives = distinct(archives);
        if !(1..=MAX_ENTRIES).contains(&(images.len() + archives.len())) {
            return Err(Error::new(
                Code::Invalid,
                format!("A load takes 1 to {MAX_ENTRIES} images and archives."),
            )
            .remedy("Name them like shop:dev."));
        }
        self.access.find_kind_cluster(name).await?;
        let record = self.inventory.require_provisioned(name)?;
        self.inventory.require_own_identity(&record, endpoint).await?;
        let provider = self.connections.provider_at(&record.cluster.spec, endpoint)?;
        let target = record.target(&self.home);
        let (images, archives) = provider.missing_images(&target, &images, &archives).await?;
        let action = (images.len() + archives.len() > 0).then(|| plan::docker::loading(images, archives));
        let plan = Plan::new(&record.cluster, &(&record.id, record.revision), action.into_iter().collect());
        Ok(Job::new(OperationKind::Load, plan, record))
    }
}
