//! Fills a draft from a config for kind. What cannot carry over is a problem, never left out.

use super::SpecSource;
use super::reader::{Field, Reader, Section};
use crate::error::Problem;
use crate::spec::docker::mount::split_options;
use crate::spec::draft::cluster::{Draft, PoolDraft};
use crate::spec::draft::docker::{NodeDraft, parse_switch};
use crate::spec::yaml::Node;
use crate::text::{listed, nearest, quoted};

pub const GROUP: &str = "kind.x-k8s.io/";
const API_VERSION: &str = "kind.x-k8s.io/v1alpha4";
/// Its default cluster and its one network.
const DEFAULT_NAME: &str = "kind";

const MERGE_PATCHES: &str = "kubeadmConfigPatches";
const JSON_PATCHES: &str = "kubeadmConfigPatchesJSON6902";
const ROOT: &[&str] = &[
    "apiVersion",
    "kind",
    "name",
    "nodes",
    "networking",
    "featureGates",
    "runtimeConfig",
    MERGE_PATCHES,
    JSON_PATCHES,
    "containerdConfigPatches",
    "containerdConfigPatchesJSON6902",
];
const NETWORKING: &[&str] = &[
    "ipFamily",
    "apiServerAddress",
    "apiServerPort",
    "podSubnet",
    "serviceSubnet",
    "disableDefaultCNI",
    "kubeProxyMode",
    "dnsSearch",
];
const NODE: &[&str] =
    &["role", "image", "labels", "extraMounts", "extraPortMappings", MERGE_PATCHES, JSON_PATCHES];
const MOUNT: &[&str] = &["hostPath", "containerPath", "readOnly", "selinuxRelabel", "propagation"];
const PORT: &[&str] = &["containerPort", "hostPort", "listenAddress", "protocol"];

#[derive(Default)]
struct Importer {
    reader: Reader,
    draft: Draft,
    narrowed_ports: Vec<String>,
}

pub fn document(root: &Node) -> SpecSource {
    let mut importer = Importer::default();
    importer.cluster(root);
    let Importer { reader, draft, narrowed_ports } = importer;
    let narrowing = (!narrowed_ports.is_empty()).then(|| {
        format!(
            "kind opens these ports to the whole network, and Skerry to this computer only: {}. \
             To open one to others, state its address as 0.0.0.0.",
            listed(narrowed_ports)
        )
    });
    let notes = narrowing.into_iter().collect();
    SpecSource { draft, problems: reader.problems, notes, is_imported: true, lines: reader.lines }
}

impl Importer {
    fn cluster(&mut self, root: &Node) {
        self.reader.lines.insert(String::new(), root.line);
        let root = self.section(Field::root(root), ROOT);
        for (key, expected) in [("apiVersion", API_VERSION), ("kind", "Cluster")] {
            if self.text(&root, key) != expected {
                self.refuse(
                    &root.field(key),
                    format!("Skerry reads kind's configs with {key} {expected}."),
                    "Write that.",
                );
            }
        }
        let name = self.carry(&root, "name", "metadata.name");
        self.draft.name = if name.is_empty() { DEFAULT_NAME.into() } else { name };
        self.draft.docker.network = DEFAULT_NAME.into();
        self.networking(root.field("networking"));
        self.place(&root.field("featureGates"), "spec.docker.featureGates");
        self.draft.docker.feature_gates = self.reader.pairs(root.field("featureGates"));
        self.place(&root.field("runtimeConfig"), "spec.docker.runtimeConfig");
        self.draft.docker.runtime_config = self.reader.pairs(root.field("runtimeConfig"));
        self.draft.docker.kubeadm_patches = self.patches(&root, "spec.docker");
        let containerd = ["containerdConfigPatches", "containerdConfigPatchesJSON6902"];
        self.draft.docker.containerd_patches =
            self.documents(&root, containerd, "spec.docker.containerdPatches");
        self.nodes(root.field("nodes"));
    }

    fn networking(&mut self, field: Field) {
        let section = self.section(field, NETWORKING);
        let family = self.text(&section, "ipFamily");
        if !["", "ipv4"].contains(&family.to_lowercase().as_str()) {
            let message =
                format!("Skerry cannot honour ipFamily {} yet: its clusters are IPv4 only.", quoted(&family));
            self.refuse(&section.field("ipFamily"), message, "Remove it, or keep kind for this cluster.");
        }
        let api_port = self.carry(&section, "apiServerPort", "spec.docker.apiPort");
        self.draft.docker.api_port = unless_picked(api_port);
        self.draft.docker.api_address = self.carry(&section, "apiServerAddress", "spec.docker.apiAddress");
        self.draft.docker.pod_subnet = self.carry(&section, "podSubnet", "spec.docker.podSubnet");
        self.draft.docker.service_subnet = self.carry(&section, "serviceSubnet", "spec.docker.serviceSubnet");
        self.draft.docker.kube_proxy = self.carry(&section, "kubeProxyMode", "spec.docker.kubeProxy");
        if self.switch(&section, "disableDefaultCNI") {
            self.draft.docker.cni = "none".into();
        }
        let search = section.field("dnsSearch");
        self.place(&search, "spec.docker.dnsSearch");
        let is_stated = search.is_stated();
        let domains = self.reader.texts(search);
        self.draft.docker.dns_search =
            if is_stated && domains.is_empty() { vec![".".into()] } else { domains };
    }

    fn nodes(&mut self, field: Field) {
        let (mut control_planes, mut workers) = (0, 0);
        let nodes = self.reader.list(field.clone());
        for (index, entry) in nodes.iter().enumerate() {
            let node = self.section(entry.clone(), NODE);
            let image = self.carry(&node, "image", "spec.docker.image");
            if index == 0 {
                self.draft.image = image;
            } else if image != self.draft.image {
                let message = "Skerry cannot honour a different image for each node yet.";
                self.refuse(entry, message.into(), "State the same image on every node, or on none.");
            }
            match self.text(&node, "role").as_str() {
                "" | "control-plane" if control_planes == 0 => {
                    control_planes += 1;
                    self.draft.docker.control_plane = self.node(&node, "spec.docker.controlPlane");
                }
                "" | "control-plane" => {
                    control_planes += 1;
                    if control_planes == 2 {
                        let message = "Skerry cannot honour several control planes yet.";
                        self.refuse(entry, message.into(), "Keep one, or keep kind for this cluster.");
                    }
                }
                "worker" => {
                    workers += 1;
                    self.worker(&node, workers);
                }
                other => self.refuse(
                    &node.field("role"),
                    format!("{} is not a role.", quoted(other)),
                    "Write control-plane or worker.",
                ),
            }
        }
        if workers > 0 && workers == nodes.len() {
            self.refuse(&field, "No node is the control plane.".into(), "Add `- role: control-plane`.");
        }
    }

    /// A run of like workers is one pool, called as kind calls the first of them. That gives all their names in kind.
    fn worker(&mut self, node: &Section, number: usize) {
        let path = format!("spec.nodePools[{}]", self.draft.node_pools.len());
        self.place(&node.field("labels"), &format!("{path}.labels"));
        let mut docker = self.node(node, &format!("{path}.docker"));
        let labels = std::mem::take(&mut docker.labels);
        match self.draft.node_pools.last_mut() {
            Some(pool) if (&pool.labels, &pool.docker) == (&labels, &docker) && docker.ports.is_empty() => {
                pool.count = (pool.count.parse().unwrap_or(0) + 1_u32).to_string();
            }
            _ => {
                let name = if number == 1 { "worker".into() } else { format!("worker{number}") };
                self.draft.node_pools.push(PoolDraft {
                    name,
                    count: "1".into(),
                    labels,
                    docker,
                    ..PoolDraft::default()
                });
            }
        }
    }

    fn node(&mut self, node: &Section, path: &str) -> NodeDraft {
        self.place(&node.field("labels"), &format!("{path}.labels"));
        let mut each = |key: &str, ours: &str, read: fn(&mut Self, Field) -> String| -> Vec<String> {
            let entries = self.reader.list(node.field(key)).into_iter().enumerate();
            let read = |(index, entry): (usize, Field)| {
                self.place(&entry, &format!("{path}.{ours}[{index}]"));
                read(self, entry)
            };
            entries.map(read).collect()
        };
        NodeDraft {
            ports: each("extraPortMappings", "ports", Self::port),
            mounts: each("extraMounts", "mounts", Self::mount),
            labels: self.reader.pairs(node.field("labels")),
            kubeadm_patches: self.patches(node, path),
        }
    }

    fn port(&mut self, field: Field) -> String {
        let port = self.section(field, PORT);
        let [node, host, address, protocol] =
            ["containerPort", "hostPort", "listenAddress", "protocol"].map(|key| self.text(&port, key));
        let node = if node.is_empty() { "0".into() } else { node };
        let mut text = match (address.as_str(), unless_picked(host)) {
            ("" | "127.0.0.1", host) if host.is_empty() => node,
            ("" | "127.0.0.1", host) => format!("{host}:{node}"),
            (address, host) if address.contains(':') => format!("[{address}]:{host}:{node}"),
            (address, host) => format!("{address}:{host}:{node}"),
        };
        if !protocol.is_empty() && !protocol.eq_ignore_ascii_case("tcp") {
            text += &format!("/{}", protocol.to_lowercase());
        }
        self.narrowed_ports.extend(address.is_empty().then(|| crate::text::printable(&text)));
        text
    }

    fn mount(&mut self, field: Field) -> String {
        let mount = self.section(field, MOUNT);
        let propagation = match self.text(&mount, "propagation").as_str() {
            "" | "None" => None,
            "HostToContainer" => Some("rslave"),
            "Bidirectional" => Some("rshared"),
            other => {
                let remedy = "Write None, HostToContainer or Bidirectional.";
                self.refuse(
                    &mount.field("propagation"),
                    format!("{} is not a propagation.", quoted(other)),
                    remedy,
                );
                None
            }
        };
        let options = [
            self.switch(&mount, "readOnly").then_some("ro"),
            propagation,
            self.switch(&mount, "selinuxRelabel").then_some("Z"),
        ];
        let options = options.into_iter().flatten().collect::<Vec<_>>().join(",");
        let mut target = self.text(&mount, "containerPath");
        let path = split_options(&target).0.len();
        if path < target.len() {
            let message =
                format!("The containerPath {} has a colon that is not before a digit.", quoted(&target));
            self.refuse(
                &mount.field("containerPath"),
                message,
                "Choose a path without it, or mount the folder above.",
            );
            target.truncate(path);
        }
        let text = format!("{}:{target}:{options}", self.text(&mount, "hostPath"));
        text.trim_end_matches(':').into()
    }

    fn patches(&mut self, section: &Section, path: &str) -> Vec<String> {
        self.documents(section, [MERGE_PATCHES, JSON_PATCHES], &format!("{path}.kubeadmPatches"))
    }

    fn documents(&mut self, section: &Section, keys: [&str; 2], path: &str) -> Vec<String> {
        let entries = keys.map(|key| self.reader.list(section.field(key))).concat();
        let read = |(index, entry): (usize, Field)| {
            self.place(&entry, &format!("{path}[{index}]"));
            self.reader.document(entry)
        };
        entries.into_iter().enumerate().map(read).collect()
    }

    fn section<'a>(&mut self, field: Field<'a>, known: &[&str]) -> Section<'a> {
        self.reader.section(field, known, |key, line| {
            let remedy = match nearest(key, known.iter().copied()) {
                Some(meant) => format!("Did you mean {meant}?"),
                None => format!("The fields here are {}.", known.join(", ")),
            };
            Problem::on_line(line, format!("kind has no field {} here.", quoted(key)), remedy)
        })
    }

    fn text(&mut self, section: &Section, key: &str) -> String {
        self.reader.text(section.field(key)).trim().into()
    }

    fn switch(&mut self, section: &Section, key: &str) -> bool {
        let text = self.text(section, key);
        let refuse =
            |fault: crate::error::ValueError| self.refuse(&section.field(key), fault.message, &fault.remedy);
        !text.is_empty() && parse_switch(&text).map_err(refuse).unwrap_or(false)
    }

    /// Reads a value that becomes the spec's field `path`.
    fn carry(&mut self, section: &Section, key: &str, path: &str) -> String {
        self.place(&section.field(key), path);
        self.text(section, key)
    }

    /// Lets a fault that is found later, in the spec's field `path`, point at this line.
    fn place(&mut self, field: &Field, path: &str) {
        self.reader.lines.extend(field.node.map(|node| (path.into(), node.line)));
    }

    fn refuse(&mut self, field: &Field, message: String, remedy: &str) {
        let problem = Problem::new(&field.path, message, remedy);
        self.reader.problems.push(Problem { line: field.node.map(|node| node.line), ..problem });
    }
}

/// With 0 kind picks a port, and with -1 Docker does.
fn unless_picked(port: String) -> String {
    if ["0", "-1"].contains(&port.as_str()) { String::new() } else { port }
}
