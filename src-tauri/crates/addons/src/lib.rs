//! Add-ons: rendering them, comparing them with a cluster, installing them in order, and handing them to GitOps.
//! It knows a cluster by its kubeconfig alone, and so serves every provider alike.

mod api;
mod catalogue;
mod comparison;
#[doc(hidden)]
mod compat;
mod evidence;
mod files;
mod gitops;
mod health;
mod helm;
mod install;
mod ledger;
mod manifest;
mod object;
mod ownership;
mod planning;
mod programs;
mod render;
mod repeats;
mod replacement;
mod secrets;
mod sign_in;
mod work;
mod writes;

pub use api::Api;
pub use catalogue::{CatalogueEntry, catalogue, from_catalogue};
#[doc(hidden)]
pub use compat::*;
pub use files::{fingerprint, has_empty_file, named_paths};
pub use gitops::{GitOpsExport, GitOpsExportOptions};
pub use health::{AddonState, AddonView, ClusterActivity, addon_views};
pub use ledger::{any_installed, unfinished_addons};
pub use planning::{PlanDraft, RenderContext, plan};
pub use secrets::{GeneratedKey, list_generated_keys, reveal_secret};
pub use work::PlannedChanges;

use sha2::{Digest, Sha256};

fn digest(content: impl AsRef<[u8]>) -> String {
    Sha256::digest(content).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}
