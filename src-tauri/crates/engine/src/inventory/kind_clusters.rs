//! Clusters that kind made. They have no record, but a folder with their kubeconfig while they exist.

use serde::{Deserialize, Serialize};
use skerry_core::lifecycle::state::Phase;
use skerry_core::provider::ProviderIdentity;
use skerry_core::spec::Cluster;
use skerry_core::spec::values::names::check_cluster_name;
use skerry_files::ClusterFile;

use crate::inventory::Inventory;
use crate::state::store::clusters::Record;

/// The marker in the folder of a cluster that another tool made.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KindCluster {
    pub id: String,
    pub place: ProviderIdentity,
    /// The name of the tool.
    pub made_by: String,
}

impl KindCluster {
    /// Returns a record that stands in for the one it lacks, so that it can be exported like any other cluster.
    pub fn placeholder_record(&self, name: &str) -> Record {
        let cluster = Cluster { name: name.into(), ..Cluster::default() };
        Record {
            id: self.id.clone(),
            phase: Phase::Provisioned,
            ..Record::new(cluster, self.place.clone(), String::new())
        }
    }
}

impl Inventory {
    /// Returns the kind cluster with that name, as it was last seen.
    pub fn kind_cluster(&self, name: &str) -> Option<KindCluster> {
        check_cluster_name(name).ok()?;
        self.home.cluster_files(name).read_json_if_valid(ClusterFile::KindMarker)
    }

    /// Returns the kind clusters as they were last seen, each with its name.
    pub fn kind_clusters(&self) -> impl Iterator<Item = (String, KindCluster)> {
        let folders = self.home.clusters_folder().read_dir().into_iter().flatten().flatten();
        folders
            .filter_map(|folder| folder.file_name().into_string().ok())
            .filter_map(|name| self.kind_cluster(&name).map(|kind_cluster| (name, kind_cluster)))
    }
}
