//! The one API behind the window, the tray and the CLI.
//!
//! [`Engine`] is a facade: each of its methods passes the call on to one service. The services hold their dependencies
//! as fields, and each uses only those above it in this list:
//!
//! 1. `host` deals with this computer's programs, login items and file events.
//! 2. `state` holds the home folder, the database, the locks and the [`Clock`].
//! 3. `connections` resolves a connection's name to a provider, through the registered [`Connector`]s. Beside it are
//!    `settings`, `specs`, `leader_election` and `ports`.
//! 4. `inventory` says what exists, and starts nothing. On it build `disk` and `snapshots`.
//! 5. `access` gets kubeconfigs to the user's tools. On it build `addons`, `workloads` and the log `bundle`.
//! 6. `planning` turns a [`Request`] into a plan.
//! 7. `operations` carries plans out, and records their progress.
//! 8. `ready_pools` hands out clusters that were made in advance, and `reconciliation` finds drift and follows files.
//! 9. `keeper` does in the background what is due.
//!
//! [`Engine::open`] uses the real providers and the real clock. [`Engine::builder`] takes others, as a test needs.

#![warn(missing_docs)]

mod access;
mod addons;
mod bundle;
#[doc(hidden)]
mod compat;
mod connections;
mod disk;
mod facade;
mod host;
mod inventory;
mod keeper;
mod leader_election;
mod operations;
mod planning;
mod ports;
mod ready_pools;
mod reconciliation;
mod settings;
mod snapshots;
mod specs;
mod state;
mod support;
mod workloads;

pub use access::credentials::Validity;
pub use access::export::Exported;
pub use access::feed::AccessFeed;
pub use access::guides::{Guide, Snippet};
pub use access::view::{Access, ExportState, ExportView};
pub use access::withdraw::Selection;
pub use addons::Addons;
#[doc(hidden)]
pub use compat::*;
pub use connections::connector::{Connector, Endpoint, ProviderOffer};
pub use connections::manage::{Connection, ConnectionDraft};
pub use connections::standard::{diagnose, is_heeded_variable, providers, standard_connectors};
pub use facade::builder::EngineBuilder;
pub use facade::engine::Engine;
pub use host::launcher::{KeeperLauncher, NoLauncher, SystemLauncher, detach_keeper};
pub use host::notice::Notice;
pub use host::platform::HOME_VARIABLE;
pub use host::terminal::{TerminalCommand, tools};
pub use host::tools::{Tool, ToolKind, ToolOffer};
pub use inventory::feed::OverviewFeed;
pub use inventory::ready_pools::{Member, ReadyPoolView};
pub use inventory::snapshots::SnapshotView;
pub use inventory::views::{Ability, ClusterView, Following, LastKnown, Overview};
pub use keeper::tick::Keeper;
pub use leader_election::KeeperRole;
pub use operations::lifetime::Extension;
pub use operations::runs::RunGuard;
pub use operations::start::Running;
pub use planning::dispatch::Review;
pub use planning::request::Request;
pub use ready_pools::claims::{Claim, Claimed};
pub use settings::{Choice, Setting};
pub use skerry_addons::{
    AddonState, AddonView, CatalogueEntry, GitOpsExport, GitOpsExportOptions, catalogue, from_catalogue,
};
pub use skerry_cloud::account::{Account, AccountSetting, Detected, ProviderFactory};
pub use skerry_core::lifecycle::approval::Approval;
pub use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
pub use skerry_core::lifecycle::ready_pool::MemberState;
pub use skerry_core::lifecycle::state::{AutoApply, Pending};
pub use skerry_core::lifecycle::status::Status;
pub use skerry_docker::{NodeImageDownload, review_patches};
pub use skerry_files::save_as;
pub use skerry_kubeconfig::shell::Shell;
pub use skerry_snapshot::FILE_EXTENSION as SNAPSHOT_FILE_EXTENSION;
pub use snapshots::{ExportedSnapshot, ImportReview, SNAPSHOT_SECRETS_NOTICE};
pub use specs::files::{parse_spec, read_spec, read_spec_file, relative_to};
pub use state::clock::{Clock, SystemClock, time_left, unix_time};
pub use state::home::Home;
pub use state::operation::{LogEntry, Operation, Origin, Step, StepStatus};
pub use state::store::operations::{HISTORY_LIMIT, HistoryQuery};
pub use state::store::snapshot::Waits;
pub use state::store::templates::Template;
pub use support::wire_name;
