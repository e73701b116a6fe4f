//! What is installed into a cluster once it runs.

pub mod graph;
mod ingress;
mod location;
pub(crate) mod model;
pub mod recipe;

pub use self::ingress::Ingress;
pub use self::location::{ConfigMapPath, Location, LocationKind};
pub use self::model::{Addon, AddonKind, Chart, Content, Secret, Values, is_local_chart, is_url};

/// A cluster can have this many add-ons.
pub(crate) const MAX_ADDONS: usize = 100;
/// The inline manifests of one spec can be this large in all. A hub stores a spec twice in one resource.
pub const MAX_INLINE_BYTES: usize = 256 << 10;
