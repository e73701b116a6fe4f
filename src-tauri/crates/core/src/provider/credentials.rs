//! Gets a managed cluster's credentials from its service, and decides when they are renewed.

use serde::{Deserialize, Serialize};

use super::traits::{Kubeconfig, Provider, Target};
use crate::error::Result;

/// How long before they expire credentials are renewed.
const RENEWAL_MARGIN_SECONDS: i64 = 24 * 3600;

/// A kubeconfig as a provider issued it. This is not `Debug`, since it holds a key.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IssuedCredentials {
    /// The kubeconfig itself.
    pub kubeconfig: Kubeconfig,
    /// When to renew it, in seconds since 1970. This is absent if it does not expire.
    pub renew_at: Option<i64>,
}

/// When credentials are replaced as they are fetched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Renewal {
    /// They are replaced only if they expire soon.
    IfExpiring,
    /// They are replaced in any case.
    Always,
}

impl IssuedCredentials {
    /// Gets the kubeconfig from the provider, after a renewal if a service has issued it and that is called for.
    pub async fn fetch(provider: &dyn Provider, target: &Target, renewal: Renewal, now: i64) -> Result<Self> {
        let mut kubeconfig = provider.kubeconfig(target).await?;
        let is_expiring = kubeconfig.expires.is_some_and(|end| end - now <= RENEWAL_MARGIN_SECONDS);
        if let Some(managed) = provider.managed().filter(|_| renewal == Renewal::Always || is_expiring) {
            tracing::info!(cluster = target.cluster.name, "renewing credentials");
            managed.renew(target).await?;
            kubeconfig = provider.kubeconfig(target).await?;
        }
        let renew_at = kubeconfig.expires.map(|end| end - RENEWAL_MARGIN_SECONDS.min((end - now) / 2));
        Ok(Self { kubeconfig, renew_at })
    }

    /// Returns whether it is time to renew them.
    pub fn is_due(&self, now: i64) -> bool {
        self.renew_at.is_some_and(|time| time <= now)
    }
}
