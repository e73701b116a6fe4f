//! The interface between the engine and the places where clusters run: the traits, and the values that cross them.

pub(crate) mod capabilities;
pub(crate) mod change;
mod credentials;
pub(crate) mod diagnosis;
mod disk;
mod images;
pub(crate) mod inspection;
pub(crate) mod observed;
pub(crate) mod progress;
mod snapshots;
mod traits;

pub use self::capabilities::{Bounds, Capabilities, Host, ImageOffer, Offer, ProviderIdentity, ReleaseOffer};
pub use self::change::Change;
pub use self::credentials::{IssuedCredentials, Renewal};
pub use self::diagnosis::{Demand, Diagnosis, Finding, Level, MemoryUse};
pub use self::disk::{DiskItem, DiskItemKind, DiskUsage, Pruned};
pub use self::images::{ClusterCopy, LocalImage, OutdatedWorkload};
pub use self::inspection::{HostIntegration, InspectedNode, Inspection};
pub use self::observed::{
    Activity, Link, ManagedStatus, Node, NodeState, NodeUsage, Observed, Registry, ServiceState, Survey,
    UnmanagedCluster,
};
pub use self::progress::{Progress, Step, StepId};
pub use self::snapshots::Snapshots;
pub use self::traits::{InternalEndpoint, Kubeconfig, MASK, Managed, PreflightResult, Provider, Target};

#[doc(hidden)]
pub use self::traits::{InternalEndpoint as Interior, PreflightResult as Vetting};
