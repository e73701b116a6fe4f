//! Tells the shared HTTP client how Azure takes credentials and reports failures.

use async_trait::async_trait;
use skerry_cloud::{ApiAdapter, Response};
use skerry_core::Result;
use skerry_core::error::ValueError;

use super::errors::{self, Failure};
use super::sign_in::SignIn;

/// The adapter for one Azure account.
pub struct AzureAdapter {
    pub sign_in: SignIn,
}

impl AzureAdapter {
    fn remedy(&self, response: &Response) -> String {
        let challenge = response.header("www-authenticate");
        if let Some(remedy) = challenge.and_then(|challenge| self.sign_in.claims_challenge_remedy(challenge))
        {
            return remedy;
        }
        let account = &self.sign_in.account;
        match Failure::of(response) {
            Failure::BadCredentials => account.credentials_remedy(),
            Failure::NoRoleOnGroup => {
                "Ask for the Contributor role on that resource group, or name a group on which you have it."
                    .into()
            }
            Failure::NoRoleOnSubscription => format!(
                "Ask for a role that allows it in the subscription {}, such as Contributor.",
                account.setting("subscription").unwrap_or_default()
            ),
            Failure::ProviderNotRegistered => {
                "Run `az provider register --namespace Microsoft.ContainerService`.".into()
            }
            Failure::QuotaExceeded => "Ask Azure for more quota, or choose another location or machineType. \
                 `az vm list-usage --location LOCATION` shows the quota of each machine family."
                .into(),
            Failure::Other => "Change the spec accordingly, or try again.".into(),
        }
    }
}

#[async_trait]
impl ApiAdapter for AzureAdapter {
    async fn credentials(&self, were_refused: bool) -> Result<Vec<(&'static str, String)>> {
        Ok(vec![("authorization", format!("Bearer {}", self.sign_in.token(were_refused).await?))])
    }

    fn explain(&self, response: &Response) -> ValueError {
        ValueError::new(errors::reason(&response.body), self.remedy(response))
    }

    fn is_absent(&self, response: &Response) -> bool {
        errors::is_resource_missing(response)
    }

    fn is_busy(&self, response: &Response) -> bool {
        errors::is_operation_in_progress(response)
    }
}
