//! The Docker options as typed, and the rules by which they are read.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use specta::Type;

use crate::error::{Problem, ValueError};
use crate::spec::docker::mount::{self, Mount};
use crate::spec::docker::port::{self, Port};
use crate::spec::docker::subnet::overlap;
use crate::spec::docker::{DEFAULT_REGISTRY_PORT, DockerOptions, NodeOptions};
use crate::spec::draft::cluster::{Draft, Reader, entries, stated, written};
use crate::spec::model::Spec;
use crate::spec::values::labels::label_texts;
use crate::text::{listed, quoted};

/// In each list of ports, mounts, images, patches and so on.
pub const MAX_ENTRIES: usize = 200;

/// How a field is written in a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Text,
    /// A number or a boolean, which needs no quotes.
    Bare,
    List,
    /// A map, kept as `key=value` texts.
    Pairs,
    /// A list of texts of several lines.
    Documents,
    Node,
}

pub type Shapes = &'static [(&'static str, Shape)];

pub const SHAPES: Shapes = &[
    ("images", Shape::List),
    ("ports", Shape::List),
    ("loadBalancers", Shape::Bare),
    ("mounts", Shape::List),
    ("registry", Shape::Bare),
    ("registryImage", Shape::Text),
    ("mirrors", Shape::Pairs),
    ("certificates", Shape::List),
    ("network", Shape::Text),
    ("apiAddress", Shape::Text),
    ("apiPort", Shape::Bare),
    ("podSubnet", Shape::Text),
    ("serviceSubnet", Shape::Text),
    ("dnsSearch", Shape::List),
    ("cni", Shape::Text),
    ("kubeProxy", Shape::Text),
    ("bootstrap", Shape::Text),
    ("featureGates", Shape::Pairs),
    ("runtimeConfig", Shape::Pairs),
    ("kubeadmPatches", Shape::Documents),
    ("containerdPatches", Shape::Documents),
    ("controlPlane", Shape::Node),
];

pub const NODE_SHAPES: Shapes = &[
    ("labels", Shape::Pairs),
    ("ports", Shape::List),
    ("mounts", Shape::List),
    ("kubeadmPatches", Shape::Documents),
];

pub const POOL_SHAPES: Shapes = NODE_SHAPES.split_at(1).1;

pub const CNIS: [&str; 2] = ["default", "none"];
pub const KUBE_PROXY_MODES: [&str; 4] = ["iptables", "ipvs", "nftables", "none"];
pub const BOOTSTRAPS: [&str; 2] = ["fast", "kubeadm"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct DockerDraft {
    pub images: Vec<String>,
    pub ports: Vec<String>,
    pub load_balancers: String,
    pub mounts: Vec<String>,
    pub registry: String,
    pub registry_image: String,
    pub mirrors: Vec<String>,
    pub certificates: Vec<String>,
    pub network: String,
    pub api_address: String,
    pub api_port: String,
    pub pod_subnet: String,
    pub service_subnet: String,
    pub dns_search: Vec<String>,
    pub cni: String,
    pub kube_proxy: String,
    pub bootstrap: String,
    pub feature_gates: Vec<String>,
    pub runtime_config: Vec<String>,
    pub kubeadm_patches: Vec<String>,
    pub containerd_patches: Vec<String>,
    pub control_plane: NodeDraft,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct NodeDraft {
    pub labels: Vec<String>,
    pub ports: Vec<String>,
    pub mounts: Vec<String>,
    pub kubeadm_patches: Vec<String>,
}

/// The keys whose values differ between two drafts of the same type.
pub fn differing<T: Serialize>(one: &T, other: &T, shapes: Shapes) -> Vec<&'static str> {
    let (one, other) = (json!(one), json!(other));
    shapes.iter().map(|(key, _)| *key).filter(|key| one[key] != other[key]).collect()
}

fn texts(values: &[impl ToString]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

pub(crate) fn pairs(map: &BTreeMap<String, impl ToString>) -> Vec<String> {
    map.iter().map(|(key, value)| format!("{key}={}", value.to_string())).collect()
}

impl From<&NodeOptions> for NodeDraft {
    fn from(options: &NodeOptions) -> Self {
        Self {
            labels: label_texts(&options.labels),
            ports: texts(&options.ports),
            mounts: texts(&options.mounts),
            kubeadm_patches: texts(&options.kubeadm_patches),
        }
    }
}

impl From<&DockerOptions> for DockerDraft {
    fn from(options: &DockerOptions) -> Self {
        Self {
            images: options.images.clone(),
            ports: texts(&options.ports),
            load_balancers: written(&options.load_balancers.then_some(true)),
            mounts: texts(&options.mounts),
            registry: written(&options.registry),
            registry_image: written(&options.registry_image),
            mirrors: pairs(&options.mirrors),
            certificates: options.certificates.clone(),
            network: written(&options.network),
            api_address: written(&options.api_address),
            api_port: written(&options.api_port),
            pod_subnet: written(&options.pod_subnet),
            service_subnet: written(&options.service_subnet),
            dns_search: options.dns_search.clone(),
            cni: written(&options.cni),
            kube_proxy: written(&options.kube_proxy),
            bootstrap: written(&options.bootstrap),
            feature_gates: pairs(&options.feature_gates),
            runtime_config: pairs(&options.runtime_config),
            kubeadm_patches: texts(&options.kubeadm_patches),
            containerd_patches: options.containerd_patches.clone(),
            control_plane: (&options.control_plane).into(),
        }
    }
}

impl Draft {
    /// Replaces each path of this computer that the draft names.
    pub fn map_paths(&mut self, mut change: impl FnMut(&str) -> String) {
        let DockerDraft { mounts, certificates, control_plane, .. } = &mut self.docker;
        let of_pools = self.node_pools.iter_mut().flat_map(|pool| &mut pool.docker.mounts);
        for text in mounts.iter_mut().chain(&mut control_plane.mounts).chain(of_pools) {
            if let Some((source, rest)) = mount::split(text)
                && stated(source).is_some_and(|source| !mount::is_engines_path(source))
            {
                *text = change(source.trim()) + rest;
            }
        }
        let of_addons = self.addons.iter_mut().flat_map(|addon| addon.paths());
        for path in certificates.iter_mut().chain(of_addons).filter(|path| stated(path).is_some()) {
            *path = change(path.trim());
        }
    }

    /// Makes its paths whole: those that start with `~/` begin at `home`, and other relative ones at `folder`.
    pub fn anchor(&mut self, folder: &Path, home: Option<&Path>) {
        self.map_paths(|path| match (path.strip_prefix("~/"), home) {
            (Some(rest), Some(home)) => mount::resolve(home, rest),
            _ => mount::resolve(folder, path),
        });
    }
}

/// As YAML 1.1 spells them, which is what kind reads.
pub fn parse_switch(text: &str) -> Result<bool, ValueError> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err(ValueError::new(
            format!("{} is neither true nor false.", quoted(text)),
            "Write true or false.",
        )),
    }
}

fn one_of(choices: &[&str]) -> impl Fn(&str) -> Result<String, ValueError> {
    move |text| {
        let known = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text));
        let refusal = || {
            ValueError::new(
                format!("It cannot be {}.", quoted(text)),
                format!("Choose one of {}.", listed(choices)),
            )
        };
        known.map(|choice| (*choice).into()).ok_or_else(refusal)
    }
}

/// These become parts of flags, paths and requests, so only plain names pass.
fn name_of(what: &'static str, extra: &'static str) -> impl Fn(&str) -> Result<String, ValueError> {
    move |text| {
        let is_plain = text.len() <= 253
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c));
        let refusal = || {
            ValueError::new(
                format!("{} is not {what}.", quoted(text)),
                format!("Use letters, digits and any of {extra}"),
            )
        };
        is_plain.then(|| text.into()).ok_or_else(refusal)
    }
}

fn parse_registry(text: &str) -> Result<Option<u16>, ValueError> {
    match parse_switch(text) {
        Ok(is_on) => Ok(is_on.then_some(DEFAULT_REGISTRY_PORT)),
        Err(_) => port::parse_number(text.trim_start_matches("localhost:")).map(Some).map_err(|fault| {
            ValueError::new(fault.message, "Write true, or the port that the registry should have.")
        }),
    }
}

fn parse_mirror(text: &str) -> Result<String, ValueError> {
    let url = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://")).unwrap_or_default();
    match name_of("", "._-:/~%")(rest) {
        Ok(_) => Ok(url.trim_end_matches('/').into()),
        // It is not quoted, since it may hold a password.
        Err(_) => Err(ValueError::new(
            "This mirror's address is not a plain URL.",
            "Write it like https://mirror.example.com, without a login.",
        )),
    }
}

impl Reader {
    fn single<T>(
        &mut self,
        key: &str,
        text: &str,
        parse: impl Fn(&str) -> Result<T, ValueError>,
    ) -> Option<T> {
        self.keep(&format!("spec.docker.{key}"), parse(stated(text)?))
    }

    pub(crate) fn each<T>(
        &mut self,
        field: &str,
        texts: &[String],
        mut parse: impl FnMut(&str) -> Result<T, ValueError>,
    ) -> Vec<T> {
        if texts.len() > MAX_ENTRIES {
            let message = format!("{field} has more than {MAX_ENTRIES} entries.");
            self.problems.push(Problem::new(field, message, "Remove some."));
            return Vec::new();
        }
        entries(texts)
            .filter_map(|(index, text)| self.keep(&format!("{field}[{index}]"), parse(text)))
            .collect()
    }

    pub(crate) fn map_at<T>(
        &mut self,
        field: &str,
        texts: &[String],
        parse_key: impl Fn(&str) -> Result<String, ValueError>,
        parse: impl Fn(&str) -> Result<T, ValueError>,
    ) -> BTreeMap<String, T> {
        let mut seen = HashSet::new();
        let pair = |text: &str| {
            let (name, value) =
                text.split_once('=').filter(|(_, value)| stated(value).is_some()).ok_or_else(|| {
                    ValueError::new(
                        format!("{} has no value.", quoted(text.trim_end_matches('='))),
                        "Write it like NAME=VALUE.",
                    )
                })?;
            match seen.insert(name.trim().to_owned()) {
                true => Ok((parse_key(name.trim())?, parse(value.trim())?)),
                false => Err(ValueError::new(format!("{} appears twice.", quoted(name)), "Keep one.")),
            }
        };
        self.each(field, texts, pair).into_iter().collect()
    }

    fn mounts(&mut self, section: &str, texts: &[String]) -> Vec<Mount> {
        let mut targets = HashSet::new();
        self.each(&format!("{section}.mounts"), texts, |text| {
            let mount: Mount = text.parse()?;
            match targets.insert(mount.target.clone()) {
                true => Ok(mount),
                false => {
                    Err(ValueError::new(format!("Two mounts end at {}.", quoted(&mount.target)), "Keep one."))
                }
            }
        })
    }

    pub(crate) fn node_options(&mut self, section: &str, draft: &NodeDraft) -> NodeOptions {
        NodeOptions {
            labels: self.labels(&format!("{section}.labels"), &draft.labels),
            ports: self.each(&format!("{section}.ports"), &draft.ports, str::parse),
            mounts: self.mounts(section, &draft.mounts),
            kubeadm_patches: self
                .kubeadm_patches(&format!("{section}.kubeadmPatches"), &draft.kubeadm_patches),
        }
    }

    pub(crate) fn docker(&mut self, image: &str, draft: &DockerDraft) -> DockerOptions {
        let text = |text: &str| Ok(text.to_owned());
        let domain =
            |text: &str| if text == "." { Ok(text.into()) } else { name_of("a domain", ".-_")(text) };
        let api = || name_of("an API group, a version or a switch", "./-");
        DockerOptions {
            image: stated(image).map(String::from),
            images: self.each("spec.docker.images", &draft.images, text),
            ports: self.each("spec.docker.ports", &draft.ports, str::parse),
            load_balancers: self
                .single("loadBalancers", &draft.load_balancers, parse_switch)
                .unwrap_or(false),
            mounts: self.mounts("spec.docker", &draft.mounts),
            registry: self.single("registry", &draft.registry, parse_registry).flatten(),
            registry_image: stated(&draft.registry_image).map(String::from),
            mirrors: self.map_at(
                "spec.docker.mirrors",
                &draft.mirrors,
                name_of("a registry's host", ".-:"),
                parse_mirror,
            ),
            certificates: self.each("spec.docker.certificates", &draft.certificates, |path| {
                mount::require_absolute(path).map(|()| path.into())
            }),
            network: self.single("network", &draft.network, name_of("a network's name", "._-")),
            api_address: self.single("apiAddress", &draft.api_address, port::parse_address),
            api_port: self.single("apiPort", &draft.api_port, port::parse_number),
            pod_subnet: self.optional("spec.docker.podSubnet", &draft.pod_subnet),
            service_subnet: self.optional("spec.docker.serviceSubnet", &draft.service_subnet),
            dns_search: self.each("spec.docker.dnsSearch", &draft.dns_search, domain),
            cni: self.single("cni", &draft.cni, one_of(&CNIS)),
            kube_proxy: self.single("kubeProxy", &draft.kube_proxy, one_of(&KUBE_PROXY_MODES)),
            bootstrap: self.single("bootstrap", &draft.bootstrap, one_of(&BOOTSTRAPS)),
            feature_gates: self.map_at(
                "spec.docker.featureGates",
                &draft.feature_gates,
                name_of("a feature gate", "_"),
                parse_switch,
            ),
            runtime_config: self.map_at("spec.docker.runtimeConfig", &draft.runtime_config, api(), api()),
            kubeadm_patches: self.kubeadm_patches("spec.docker.kubeadmPatches", &draft.kubeadm_patches),
            containerd_patches: self.each("spec.docker.containerdPatches", &draft.containerd_patches, text),
            control_plane: self.node_options("spec.docker.controlPlane", &draft.control_plane),
        }
    }
}

impl Spec {
    /// Every port of the host that the spec fixes, with its field.
    pub fn fixed_ports(&self) -> Vec<(String, Port)> {
        let api = self.docker.api_port.map(Port::tcp_on_loopback);
        let api = api.map(|port| Port { address: self.docker.api_address.unwrap_or(port.address), ..port });
        let published =
            self.port_mappings().into_iter().map(|publication| (publication.field, publication.port));
        let api = api.map(|port| ("spec.docker.apiPort".into(), port));
        api.into_iter().chain(published).filter(|(_, port)| port.host.is_some()).collect()
    }

    /// Faults between fields that are each sound.
    pub(crate) fn docker_conflicts(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        let registry =
            self.docker.registry.map(|port| ("spec.docker.registry".into(), Port::tcp_on_loopback(port)));
        let ports: Vec<(String, Port)> = registry.into_iter().chain(self.fixed_ports()).collect();
        if ports.len() > MAX_ENTRIES {
            let message = format!("A cluster can publish {MAX_ENTRIES} ports.");
            return vec![Problem::new("spec.docker.ports", message, "Remove some.")];
        }
        for (index, (field, port)) in ports.iter().enumerate() {
            if let Some((first, _)) = ports[..index].iter().find(|(_, other)| other.clashes_with(port)) {
                let message =
                    format!("Port {} of this computer is also used by {first}.", written(&port.host));
                problems.push(Problem::new(field, message, "Choose another."));
            }
        }
        let (pods, services) = (self.docker.pod_range(), self.docker.service_range());
        if overlap(pods, services) {
            let field = if self.docker.pod_subnet.is_some() { "podSubnet" } else { "serviceSubnet" };
            let message = format!("The pods' range {pods} overlaps the Services' range {services}.");
            problems.push(Problem::new(
                format!("spec.docker.{field}"),
                message,
                "Choose ranges that are apart.",
            ));
        } else if self.docker.has_default_cni() && 1 << (24 - pods.prefix_len()) < self.node_count() {
            let message =
                format!("Each node takes a /24, so {pods} is too small for {} nodes.", self.node_count());
            problems.push(Problem::new("spec.docker.podSubnet", message, "Choose a wider range."));
        }
        problems
    }
}
