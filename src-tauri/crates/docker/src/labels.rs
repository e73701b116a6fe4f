//! The labels by which Skerry finds its containers, volumes and networks. Their keys are a stored format.

pub const HOME: &str = "skerry.dev/home";
pub const CLUSTER_ID: &str = "skerry.dev/cluster-id";
pub const CLUSTER: &str = "skerry.dev/cluster";
pub const NODE: &str = "skerry.dev/node";
pub const POOL: &str = skerry_core::spec::values::POOL_LABEL;
pub const SLOT: &str = "skerry.dev/slot";
pub const VERSION: &str = "skerry.dev/version";
pub const IMAGE: &str = "skerry.dev/image";
/// These two reserve the subnet and the port while a cluster is stopped.
pub const SUBNET: &str = "skerry.dev/subnet";
pub const API_PORT: &str = "skerry.dev/api-port";
/// The id of the image whose cache a volume is.
pub const CACHE_OF: &str = "skerry.dev/cache-of";
/// A digest of the mounts and files that a node was made with. Absent if it has none.
pub const CONFIG_HASH: &str = "skerry.dev/fittings";
/// These three are the forwarder's.
pub const PUBLISHED: &str = "skerry.dev/published";
pub const LINKS: &str = "skerry.dev/links";
pub const BALANCERS: &str = "skerry.dev/balancers";
/// The port of a local registry.
pub const REGISTRY: &str = "skerry.dev/registry";
pub const KIND_CLUSTER: &str = "io.x-k8s.kind.cluster";
pub const KIND_ROLE: &str = "io.x-k8s.kind.role";
