//! What a healthy cluster is, the waits for it, and the explanations for a wait that fails.

pub(crate) mod crashes;
pub mod logs;
pub(crate) mod readiness;
pub mod status;
pub(crate) mod timeouts;

use std::time::Duration;

/// How long a machine may take to boot, or to do something brief.
pub const BOOT_TIMEOUT: Duration = Duration::from_secs(90);
/// How long Kubernetes may take to get something done.
pub(crate) const WAIT_TIMEOUT: Duration = Duration::from_secs(180);
