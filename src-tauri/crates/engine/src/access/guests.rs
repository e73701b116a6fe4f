//! Clusters that another tool made. They have no record, but a folder with their kubeconfig while they exist.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use skerry_core::Result;
use skerry_core::capabilities::Place;
use skerry_core::names::check_cluster_name;
use skerry_core::observed::Survey;
use skerry_core::spec::{Cluster, DEFAULT_CONNECTION};
use skerry_kubeconfig::{Context, Kubeconfigs};

use crate::overview::name_of_unrecorded;
use crate::planning::newborn;
use crate::sight::GLANCE;
use crate::store::{Phase, Record};
use crate::{Engine, home};

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Guest {
    id: String,
    place: Place,
    pub made_by: String,
}

impl Guest {
    /// What exports take for its record.
    pub(super) fn stand_in(&self, name: &str) -> Record {
        let cluster = Cluster { name: name.into(), ..Cluster::default() };
        Record { id: self.id.clone(), phase: Phase::Made, ..newborn(cluster, self.place.clone()) }
    }
}

impl Engine {
    fn guest_file(&self, name: &str) -> PathBuf {
        self.home.cluster_folder(name).join("guest.json")
    }

    /// As it was last seen.
    pub(crate) fn guest(&self, name: &str) -> Option<Guest> {
        check_cluster_name(name).ok()?;
        serde_json::from_slice(&std::fs::read(self.guest_file(name)).ok()?).ok()
    }

    fn guests(&self) -> impl Iterator<Item = (String, Guest)> {
        let folders = self.home.cluster_folder("").read_dir().into_iter().flatten().flatten();
        folders
            .filter_map(|folder| folder.file_name().into_string().ok())
            .filter_map(|name| self.guest(&name).map(|guest| (name, guest)))
    }

    /// For contexts that another tool wrote, and so bear no mark of Skerry's.
    pub(super) fn attribute_to_guests(&self, contexts: &mut [Context]) {
        for (name, guest) in self.guests() {
            let own = self.context_of(&guest.stand_in(&name)).ok();
            if let Some(context) = contexts.iter_mut().find(|context| Some(&context.name) == own.as_ref()) {
                context.cluster = Some(name);
            }
        }
    }

    /// The tool and the file, if it has added its cluster to the user's kubeconfig itself. That entry stays its own.
    pub(super) fn merged_by_maker(&self, name: &str, list: &Kubeconfigs) -> Option<(String, PathBuf)> {
        let guest = self.guest(name)?;
        let wanted = self.context_of(&guest.stand_in(name)).ok()?;
        let holds = |path: &&PathBuf| {
            let contexts = Kubeconfigs::of(vec![(*path).clone()]).outlook(&self.home.id).contexts;
            contexts.iter().any(|context| context.name == wanted && context.cluster.is_none())
        };
        Some((guest.made_by, list.paths.iter().find(holds)?.clone()))
    }

    /// Looks again, unless the name is that of a recorded cluster: the other tool does not tell what it does.
    pub(crate) async fn look_for_guest(&self, name: &str) -> Result<Option<Guest>> {
        if self.store.record(name)?.is_some() {
            return Ok(None);
        }
        self.look_at(DEFAULT_CONNECTION, GLANCE).await.map(|_| self.guest(name))
    }

    /// Brings their folders and exports in step with a survey. What fails is tried again at the next one.
    pub(crate) async fn follow_guests(&self, survey: &Survey, records: &[Record]) {
        let mut present = Vec::new();
        for observed in &survey.clusters {
            let Some(made_by) = observed.made_by.clone() else { continue };
            let name = name_of_unrecorded(observed, records);
            let guest = Guest { id: observed.id.clone(), place: survey.place.clone(), made_by };
            let is_known = self.guest(&name).as_ref() == Some(&guest) && self.home.kubeconfig(&name).exists();
            // One that is being deleted has a record for that while.
            if !is_known && records.iter().all(|record| record.id != guest.id) {
                self.admit(&name, &guest).await.ok();
            }
            present.push(name);
        }
        for (name, guest) in self.guests() {
            if present.contains(&name) || guest.place.id != survey.place.id {
                continue;
            }
            if self.store.record(&name).is_ok_and(|record| record.is_none()) {
                home::remove_folder(&self.home.cluster_folder(&name)).ok();
            } else {
                std::fs::remove_file(self.guest_file(&name)).ok();
            }
        }
    }

    async fn admit(&self, name: &str, guest: &Guest) -> Result<()> {
        let record = guest.stand_in(name);
        // Until its maker has finished, there are no keys, and so no folder.
        self.keys(&record).await?;
        home::make_private_folder(&self.home.cluster_folder(name))?;
        home::write_private(&self.guest_file(name), serde_json::json!(guest).to_string())?;
        self.spread(record).await
    }
}
