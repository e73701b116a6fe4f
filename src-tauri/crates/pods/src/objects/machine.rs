//! The Secret that stands for a node's machine. It holds the machine's files, and all that a new pod for it needs.
//!
//! What the machine writes outside `/var` is kept on its volume under the Secret's uid. So it lasts through any number
//! of pods, as a container's files last through its restarts.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::api::ObjectMeta;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_node::context::ClusterContext;
use skerry_node::files::FileSet;
use skerry_node::topology::NodeIdentity;

use super::node;
use crate::hub::Owner;
use crate::images;
use crate::size::Limits;

const RECORD_ANNOTATION: &str = "skerry.dev/machine";
/// Archives are unpacked in the order of their keys, and this one comes first.
const FIRST_ARCHIVE: &str = "files-0.tar";

/// Whether a machine is meant to run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Intent {
    /// Its first start has not been finished.
    New,
    /// It gets a new pod whenever it has none.
    Running,
    Stopped,
}

/// What is stored of a machine. Users can edit it, so its image is checked again for each pod.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub intent: Intent,
    pub image: String,
    pub limits: Limits,
    /// The node's address on the link between the nodes.
    pub address: Ipv4Addr,
    pub config_hash: Option<String>,
}

/// A machine that exists.
#[derive(Clone, Debug)]
pub struct StoredMachine {
    pub node: NodeIdentity,
    /// The metadata of its Secret.
    pub metadata: ObjectMeta,
    pub record: Record,
}

impl StoredMachine {
    /// Reads a machine from its Secret's metadata. One that cannot be read counts as absent, and is made anew.
    pub fn read(metadata: ObjectMeta) -> Option<Self> {
        let record = metadata.annotations.as_ref()?.get(RECORD_ANNOTATION)?;
        let record = serde_json::from_str(record).or_log("reading a machine's record")?;
        Some(Self { node: node::identity(&metadata)?, metadata, record })
    }

    pub fn id(&self) -> &str {
        self.metadata.uid.as_deref().unwrap_or_default()
    }
}

pub fn secret_name(node: &str) -> String {
    format!("{node}-machine")
}

/// Returns the Secret of a new machine.
pub fn secret(
    owner: &Owner,
    context: &ClusterContext,
    node: &NodeIdentity,
    mut files: FileSet,
) -> Result<Secret> {
    let record = Record {
        intent: Intent::New,
        image: context.state.image.reference.clone(),
        limits: context.size(node).into(),
        address: context.addresses().nodes.node(node.slot),
        config_hash: context.config_hash(node),
    };
    add_names(&mut files, context, node);
    add_unpacking(&mut files, node);
    // The link's id differs between clusters, so that a packet for a pod that has gone enters no other cluster.
    let digest = Sha256::digest(&owner.uid);
    let settings = format!(
        "version={}\nslot={}\naddress={}/{}\nlink_id={}\n",
        images::read(&record.image).map(|image| image.version).unwrap_or_default(),
        node.slot,
        record.address,
        context.state.subnet.prefix_len(),
        u32::from_be_bytes([0, digest[0], digest[1], digest[2]]),
    );
    let data = [
        ("boot.sh", include_str!("../../scripts/boot.sh").into()),
        ("peers.sh", include_str!("../../scripts/peers.sh").into()),
        ("settings", settings.into_bytes()),
        (FIRST_ARCHIVE, files.archive()?),
    ];
    let annotations = BTreeMap::from([(RECORD_ANNOTATION.into(), json!(record).to_string())]);
    Ok(Secret {
        metadata: ObjectMeta {
            annotations: Some(annotations),
            ..node::metadata(owner, node, &secret_name(&node.name))
        },
        data: Some(data.map(|(key, bytes)| (key.into(), ByteString(bytes))).into()),
        ..Secret::default()
    })
}

/// Adds the files by which a node knows itself and its control plane at their fixed addresses.
fn add_names(files: &mut FileSet, context: &ClusterContext, node: &NodeIdentity) {
    let line = |node: &NodeIdentity| format!("{} {}\n", context.addresses().nodes.node(node.slot), node.name);
    let mut hosts = format!("127.0.0.1 localhost\n::1 localhost\n{}", line(node));
    if !node.is_control_plane() {
        hosts += &line(&context.control_plane());
    }
    files.add("/etc/hosts", hosts);
    files.add("/etc/hostname", format!("{}\n", node.name));
    match context.spec.docker.dns_search.join(" ").as_str() {
        "" => {}
        "." => files.add("/kind/skerry/search", ""),
        domains => files.add("/kind/skerry/search", format!("search {domains}\n")),
    }
}

/// Adds the unit that unpacks the node's first images as soon as containerd runs. On Docker, the cache has them unpacked.
fn add_unpacking(files: &mut FileSet, node: &NodeIdentity) {
    let names = if node.is_control_plane() {
        "kube-apiserver etcd pause kube-controller-manager kube-scheduler kube-proxy coredns kindnetd"
    } else {
        "pause kube-proxy kindnetd"
    };
    files.add("/kind/skerry/unpack.sh", include_str!("../../scripts/unpack.sh"));
    let unit = format!(
        "[Unit]
After=containerd.service

[Service]
ExecStart=/bin/bash /kind/skerry/unpack.sh {names}
RemainAfterExit=yes
"
    );
    files.add("/etc/systemd/system/skerry-unpack.service", unit);
    files.add(
        "/etc/systemd/system/containerd.service.d/21-skerry-unpack.conf",
        "[Unit]\nWants=skerry-unpack.service\n",
    );
}

/// Returns the patch that stores a machine's record.
pub fn record_patch(record: &Record) -> Value {
    json!({"metadata": {"annotations": {RECORD_ANNOTATION: json!(record).to_string()}}})
}

/// Returns the patch that has a machine unpack the files at its next boot. They replace any earlier ones with the same
/// paths, so the Secret does not grow with each start.
pub fn files_patch(files: &FileSet) -> Result<Value> {
    let digest = Sha256::digest(files.iter().map(|file| file.path.as_str()).collect::<String>());
    let key = format!("files-1-{:02x}{:02x}{:02x}{:02x}.tar", digest[0], digest[1], digest[2], digest[3]);
    Ok(json!({"data": {key: ByteString(files.archive()?)}}))
}
