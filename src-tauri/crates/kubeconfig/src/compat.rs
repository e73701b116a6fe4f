//! The names of earlier releases, kept so that outside programs still compile.

use skerry_core::Result;

use crate::kubectl::config::Owner;
use crate::kubectl::kubeconfigs::{CurrentContext, Kubeconfigs};
pub use crate::kubectl::view::KubeconfigView as Outlook;

#[doc(hidden)]
impl Kubeconfigs {
    pub fn outlook(&self, home: &str) -> Outlook {
        self.view(home)
    }

    pub fn rehearse(&self, owner: Owner, name: &str) -> Result<()> {
        self.check_merge(owner, name)
    }

    pub fn foresee(&self, owner: Owner, name: &str) -> Result<()> {
        self.check_merge_without_locks(owner, name)
    }
}

#[doc(hidden)]
impl From<bool> for CurrentContext {
    fn from(switch: bool) -> Self {
        if switch { Self::Switch } else { Self::Keep }
    }
}
