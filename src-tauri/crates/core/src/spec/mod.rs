//! What the user wants a cluster to be.
//!
//! A spec has three forms:
//!
//! - [`Cluster`] is the typed model. Validation, plans and providers work on it, and the store keeps it as JSON.
//! - A [`draft`] is a spec as it was typed, all text. Forms, flags and files each fill one in, so that one set of
//!   rules reads them all and reports every problem with its field.
//! - The document is the format of spec files, which [`mod@file`] reads and writes. Its types also yield the JSON Schema.
//!
//! The folders build on each other in this order: `values`, `yaml`, `docker` and `addon`, the files of this folder,
//! `draft`, `document`, `file`.
//!
//! To add a field, declare it in the model, in the draft and in the document. The compiler then points at the
//! conversions between them. Run the tests with `UPDATE_GENERATED=1` to write the schema.

pub mod addon;
mod copy;
pub mod docker;
mod document;
pub mod draft;
pub(crate) mod fields;
pub mod file;
pub(crate) mod model;
mod nodes;
mod overlay;
pub(crate) mod ready_pool;
mod rules;
pub mod values;
pub mod yaml;

pub use self::fields::{Field, PoolField, addon_field, pool_field};
pub use self::model::{
    AksOptions, AksPoolOptions, ApprovalMode, Cluster, DEFAULT_CONNECTION, GridscaleOptions, NodePool,
    PoolMode, Spec, Timeouts,
};
pub use self::ready_pool::{MAX_READY_POOL_SIZE, ReadyPool};
