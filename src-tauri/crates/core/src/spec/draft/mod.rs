//! A spec as it was typed, all text. Forms, flags and files each fill in a draft, so all are read by the same rules.

pub(crate) mod addon;
pub(crate) mod cluster;
pub(crate) mod docker;
mod paths;

pub use self::addon::AddonDraft;
pub use self::cluster::{Draft, PoolDraft};
pub use self::docker::{DockerDraft, NodeDraft};
pub use crate::spec::ready_pool::ReadyPoolDraft;
