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
//! 7. `bundle` packs the files of add-ons into a ConfigMap for a hub, and unpacks ConfigMaps there.

#![warn(missing_docs)]

mod bundle;
mod catalogue;
mod cluster;
#[doc(hidden)]
mod compat;
mod digest;
mod environment;
mod gitops;
mod health;
mod helm;
mod install;
mod planning;
mod program;
mod sources;
mod state;

pub use bundle::pack::{BUNDLE_LABEL, Bundle, bundle};
pub use bundle::unpack::Unpacker;
pub use catalogue::{CatalogueEntry, Question, catalogue, from_catalogue};
pub use cluster::api::Api;
#[doc(hidden)]
pub use compat::*;
pub use environment::Sandbox;
pub use gitops::export::{FileChange, GitOpsExport, GitOpsExportOptions};
pub use health::views::{AddonState, AddonView, ClusterActivity, addon_views};
pub use planning::changes::{INSTALL_STEP, PlannedChanges};
pub use planning::context::RenderContext;
pub use planning::draft::PlanDraft;
pub use planning::planner::{plan, plan_in_sandbox};
pub use sources::kustomization::confine_kustomization;
pub use sources::paths::{fingerprint, has_empty_file, named_paths};
pub use state::inventory::{any_installed, unfinished_addons};
pub use state::secrets::{GeneratedKey, list_generated_keys, reveal_secret};
