//! Add-ons: rendering them, comparing them with a cluster, installing them in order, and exporting them for GitOps.
//!
//! The crate knows a cluster by its kubeconfig alone, and so serves every provider alike. [`plan()`] compares a spec's
//! add-ons with the cluster, and [`PlannedChanges::apply`] carries the result out.
//!
//! Each folder builds only on those before it:
//!
//! 1. `sources` reads the files and URLs that a spec names, and `state` keeps what Skerry remembers about a cluster.
//! 2. `cluster` reads and writes objects, and knows whose fields are whose.
//! 3. `helm` runs Helm.
//! 4. `health` judges objects and add-ons.
//! 5. `planning` renders add-ons and compares them with the cluster.
//! 6. `install` carries a plan out, and `gitops` writes the rendered add-ons into a repository.

#![warn(missing_docs)]

mod catalogue;
mod cluster;
#[doc(hidden)]
mod compat;
mod digest;
mod gitops;
mod health;
mod helm;
mod install;
mod planning;
mod program;
mod sources;
mod state;

pub use catalogue::{CatalogueEntry, Question, catalogue, from_catalogue};
pub use cluster::api::Api;
#[doc(hidden)]
pub use compat::*;
pub use gitops::export::{FileChange, GitOpsExport, GitOpsExportOptions};
pub use health::views::{AddonState, AddonView, ClusterActivity, addon_views};
pub use planning::changes::{INSTALL_STEP, PlannedChanges};
pub use planning::context::RenderContext;
pub use planning::draft::PlanDraft;
pub use planning::planner::plan;
pub use sources::paths::{fingerprint, has_empty_file, named_paths};
pub use state::inventory::{any_installed, unfinished_addons};
pub use state::secrets::{GeneratedKey, list_generated_keys, reveal_secret};
