//! Plans the copying of images into a cluster's nodes.

use skerry_core::docker::draft::MOST_ENTRIES;
use skerry_core::plan::{Plan, docker};
use skerry_core::{Code, Error, Result};

use crate::execution::Job;
use crate::{Engine, OperationKind};

fn distinct(texts: &[String]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    texts.iter().filter(|text| !text.trim().is_empty() && seen.insert(*text)).cloned().collect()
}

impl Engine {
    pub(super) async fn plan_load(&self, name: &str, images: &[String], archives: &[String]) -> Result<Job> {
        let (images, archives) = (distinct(images), distinct(archives));
        if !(1..=MOST_ENTRIES).contains(&(images.len() + archives.len())) {
            return Err(Error::new(
                Code::Invalid,
                format!("A load takes 1 to {MOST_ENTRIES} images and archives."),
            )
            .remedy("Name them like shop:dev."));
        }
        self.look_for_guest(name).await?;
        let record = self.made(name)?;
        self.require_own_place(&record).await?;
        let (provider, target) = (self.provider(&record.cluster.spec)?, self.target_of(&record));
        let (images, archives) = provider.missing_images(&target, &images, &archives).await?;
        let action = (images.len() + archives.len() > 0).then(|| docker::loading(images, archives));
        let plan = Plan::new(&record.cluster, &(&record.id, record.revision), action.into_iter().collect());
        Ok(Job { kind: OperationKind::Load, plan, record, previous: None, addons: Default::default() })
    }
}
