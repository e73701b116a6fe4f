//! The paths and names of the first release, for programs that were written against it. Nothing in Skerry uses them.

#![allow(missing_docs)]

use crate::error::Error;
use crate::lifecycle::status::Status;
use crate::plan::edit::{PlanDraft, PlanInput};
use crate::provider::{Finding, Level, NodeState};
use crate::spec::addon::Addon;
use crate::spec::docker::port::{NodeTarget, PortMapping};
use crate::spec::docker::{DockerOptions, NodeOptions};
use crate::spec::draft::Draft;
use crate::spec::values::NodeMetadata;
use crate::spec::{Field, Spec};

pub mod addon {
    pub use crate::spec::addon::{Addon, Chart, Content, Secret, Values, graph, is_local_chart, is_url};

    pub mod draft {
        pub use crate::spec::addon_field as path;
        pub use crate::spec::draft::AddonDraft;

        pub const KINDS: [&str; 4] = ["manifests", "kustomize", "helm", "secret"];
        pub const MOST_ADDONS: usize = crate::spec::addon::MAX_ADDONS;
    }

    pub mod recipe {
        pub use crate::spec::addon::recipe::{Generator, SecretTemplate as Template};
    }
}

pub mod capabilities {
    pub use crate::provider::{Capabilities, Host, ImageOffer, ProviderIdentity as Place, ReleaseOffer};
    pub use crate::spec::values::NodeSize;
}

pub mod diagnosis {
    pub use crate::provider::{Demand, Diagnosis, Finding, Level, MemoryUse};
}

pub mod docker {
    pub use crate::spec::docker::{DEFAULT_REGISTRY_PORT, DockerOptions, NodeOptions, mount, patch, subnet};

    /// `PublishedEntry::LoadBalancers` stands for this text.
    pub const BALANCERS_ENTRY: &str = crate::spec::docker::published::LOAD_BALANCERS;

    pub mod draft {
        use serde::Serialize;
        use serde_json::json;

        pub use crate::spec::draft::{DockerDraft, NodeDraft};
        pub use crate::spec::values::parse_switch;

        pub const MOST_ENTRIES: usize = crate::spec::docker::MAX_ENTRIES;

        // What follows is frozen as it was released. Files are read and written through the typed document.

        #[derive(Clone, Copy, PartialEq)]
        pub enum Shape {
            Text,
            Bare,
            List,
            Pairs,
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

        pub fn differing<T: Serialize>(one: &T, other: &T, shapes: Shapes) -> Vec<&'static str> {
            let one = json!(one);
            let other = json!(other);
            shapes.iter().map(|(key, _)| *key).filter(|key| one[key] != other[key]).collect()
        }
    }

    pub mod port {
        pub use crate::spec::docker::port::{
            LOOPBACK, NodeTarget as Reach, Port, PortMapping as Publication, parse_address, parse_number,
        };
    }
}

pub mod draft {
    pub use crate::spec::draft::{Draft, PoolDraft};
    pub use crate::spec::pool_field;
}

pub mod encoding {
    pub use crate::spec::file::encoding::{Encoding, decode};
}

pub mod fields {
    pub use crate::provider::{Bounds, Offer};
    pub use crate::spec::{Field, PoolField};
}

pub mod file {
    pub use crate::spec::file::{
        API_VERSION, KIND, MAX_BYTES as MOST_BYTES, POOL_KIND, SCHEMA, SpecSource as Source, decode, write,
    };
}

pub mod labels {
    pub use crate::spec::values::{
        CONTROL_PLANE_ROLE, Labels, NodeMetadata as Marks, POOL_LABEL, Taint, is_reserved, label_texts,
        parse_label,
    };
}

pub mod names {
    pub use crate::spec::values::names::{
        MAX_CLUSTER_NAME_LENGTH as LONGEST_CLUSTER_NAME, MAX_POOL_NAME_LENGTH as LONGEST_POOL_NAME, *,
    };
}

pub mod observed {
    pub use crate::provider::{
        HostIntegration as Surroundings, InspectedNode, Inspection, Link, ManagedStatus as Standing, Node,
        NodeState, NodeUsage, Observed, Registry, ServiceState, Survey, UnmanagedCluster as Stranger,
    };
}

pub mod progress {
    pub use crate::provider::Progress;
}

pub mod quantity {
    pub use crate::spec::values::{ByteSize as Memory, Cores, GIB, MIB, Seconds as Span};
}

pub mod ready_pool {
    pub use crate::spec::draft::ReadyPoolDraft as StockDraft;
    pub use crate::spec::{MAX_READY_POOL_SIZE as LARGEST_SIZE, ReadyPool};
}

pub mod release {
    pub use crate::spec::values::Release;
}

pub mod validate {
    pub use crate::plan::validate::*;
}

pub mod yaml {
    pub use crate::spec::yaml::{MAX_DEPTH as DEEPEST_NESTING, *};
}

#[doc(hidden)]
impl Addon {
    /// Use `content.kind()`.
    pub fn kind(&self) -> &'static str {
        self.content.kind().as_str()
    }
}

#[doc(hidden)]
impl DockerOptions {
    /// Use `kube_proxy()`.
    pub fn kube_proxy_mode(&self) -> Option<&str> {
        Some(self.kube_proxy.as_deref().unwrap_or("iptables")).filter(|mode| *mode != "none")
    }
}

#[doc(hidden)]
impl Error {
    pub const MOST_PROBLEMS: usize = Self::MAX_PROBLEMS;
}

#[doc(hidden)]
impl Field {
    /// Use `value`, which takes the typed spec.
    pub fn text(self, draft: &Draft) -> &str {
        match self {
            Self::Image => &draft.image,
            Self::CreateTimeout => &draft.create_timeout,
            Self::UpdateTimeout => &draft.update_timeout,
            Self::DeleteTimeout => &draft.delete_timeout,
            Self::DrainTimeout => &draft.drain_timeout,
            Self::ClusterCidr => &draft.cluster_cidr,
            Self::Location => &draft.location,
            Self::ResourceGroup => &draft.resource_group,
            Self::SurgeNode => &draft.surge_node,
        }
    }
}

#[doc(hidden)]
impl Finding {
    pub fn trouble(check: &str, level: Level, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::problem(check, level, message, remedy)
    }
}

#[doc(hidden)]
impl NodeState {
    pub fn is_sound(self) -> bool {
        self.is_healthy()
    }
}

#[doc(hidden)]
impl PlanInput<'_> {
    pub fn outline(&self) -> PlanDraft {
        self.plan()
    }
}

#[doc(hidden)]
impl Spec {
    pub fn marks(&self, pool: Option<&str>) -> NodeMetadata {
        self.node_metadata(pool)
    }

    pub fn reaches(&self) -> Vec<(String, NodeTarget, NodeOptions)> {
        self.node_sections()
    }

    pub fn publications(&self) -> Vec<PortMapping> {
        self.port_mappings()
    }

    pub fn published(&self) -> Vec<String> {
        self.published_entries().iter().map(ToString::to_string).collect()
    }
}

#[doc(hidden)]
impl Status {
    pub fn is_sound(self) -> bool {
        self.is_healthy()
    }

    pub fn is_at_work(self) -> bool {
        self.is_busy()
    }
}
