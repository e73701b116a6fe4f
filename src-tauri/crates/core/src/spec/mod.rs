//! What the user wants a cluster to be.
//!
//! A spec has three forms:
//!
//! - [`Cluster`] is the typed model. Validation, plans and providers work on it, and the store keeps it as JSON.
//! - A [`draft`] is a spec as it was typed, all text. Forms, flags and files each fill one in, so that one set of
//!   rules reads them all and reports every problem with its field.
//! - The document is the format of spec files, which [`mod@file`] reads and writes.

pub mod addon;
pub mod docker;
pub mod draft;
pub(crate) mod fields;
pub mod file;
pub(crate) mod model;
pub(crate) mod ready_pool;
pub mod values;
pub mod yaml;

pub use self::draft::addon::addon_field;
pub use self::draft::cluster::pool_field;
pub use self::fields::{Field, PoolField};
pub use self::model::{
    AksOptions, AksPoolOptions, Cluster, DEFAULT_CONNECTION, GridscaleOptions, NodePool, PoolMode, Spec,
    Timeouts,
};
pub use self::ready_pool::{MAX_READY_POOL_SIZE, ReadyPool};
