//! Finds the provider of a cluster: the hub's own pods, or a service whose account is in a Secret.

use std::collections::HashMap;
use std::sync::Arc;

use k8s_openapi::ByteString;
use skerry_cloud::account::{Account, ProviderFactory, Secret, Settings};
use skerry_core::provider::Provider;
use skerry_core::spec::{DEFAULT_CONNECTION, Spec};
use skerry_core::text::{listed, quoted};
use skerry_core::{Error, Problem, Result};
use skerry_files::{ClusterFile, ClusterFiles};
use tokio::sync::Mutex;

use super::secrets;
use crate::context::Context;

const SERVICES: [&ProviderFactory; 2] = [&skerry_gridscale::FACTORY, &skerry_aks::FACTORY];
/// The key of an account's Secret that names its service.
const PROVIDER_KEY: &str = "provider";

/// A provider, and the content of the Secret that it was made from, if any.
#[derive(Clone)]
pub struct Connection {
    pub provider: Arc<dyn Provider>,
    account: Option<Settings>,
}

impl Connection {
    /// Keeps a copy of the account among the cluster's files. `kubectl delete -f` may remove the Secret together with
    /// the cluster, which would then be billed on and on.
    pub fn remember(&self, files: &ClusterFiles) -> Result<()> {
        self.account.as_ref().map_or(Ok(()), |account| files.write_json(ClusterFile::Account, account))
    }
}

/// The connections of one namespace, by the names of their Secrets. They are kept, since a new one has to sign in.
#[derive(Default)]
pub struct Accounts(Mutex<HashMap<String, Connection>>);

impl Accounts {
    /// Returns the connection that the spec names.
    pub async fn connect(&self, context: &Context, spec: &Spec) -> Result<Connection> {
        self.connect_or(context, spec, None).await
    }

    /// Does the same for a deletion, which makes do with the remembered account if the Secret has gone.
    pub async fn connect_to_delete(
        &self,
        context: &Context,
        spec: &Spec,
        files: &ClusterFiles,
    ) -> Result<Connection> {
        self.connect_or(context, spec, files.read_json_if_valid(ClusterFile::Account)).await
    }

    async fn connect_or(
        &self,
        context: &Context,
        spec: &Spec,
        fallback: Option<Settings>,
    ) -> Result<Connection> {
        let name = spec.connection();
        if name == DEFAULT_CONNECTION {
            return Ok(Connection { provider: context.pods.clone(), account: None });
        }
        let stored =
            secrets::get(context, name).await?.map(|secret| as_text(secret.data.unwrap_or_default()));
        let Some(account) = stored.or(fallback) else {
            return Err(refusal(
                format!("The namespace {} has no Secret called {name}.", context.namespace),
                "Create it with a gridscale or AKS account, or leave the connection out to run the nodes as pods.",
            ));
        };
        let mut known = self.0.lock().await;
        if let Some(same) = known.get(name).filter(|known| known.account.as_ref() == Some(&account)) {
            return Ok(same.clone());
        }
        let provider = provider_for(name, &context.namespace, account.clone())?;
        let connection = Connection { provider, account: Some(account) };
        known.insert(name.into(), connection.clone());
        Ok(connection)
    }
}

/// Values are trimmed, since `echo` and editors end them with a line break.
fn as_text(data: secrets::Data) -> Settings {
    let text = |ByteString(bytes)| String::from_utf8_lossy(&bytes).trim().to_owned();
    data.into_iter().map(|(key, value)| (key, text(value))).filter(|(_, value)| !value.is_empty()).collect()
}

fn refusal(message: String, remedy: impl Into<String>) -> Error {
    Error::invalid(vec![Problem::new("spec.connection", message, remedy)])
}

fn provider_for(name: &str, namespace: &str, mut settings: Settings) -> Result<Arc<dyn Provider>> {
    let stated = settings.remove(PROVIDER_KEY);
    let Some(service) = SERVICES.into_iter().find(|service| stated.as_deref() == Some(service.name)) else {
        let remedy = format!("Set its key {PROVIDER_KEY} to {}.", SERVICES.map(|it| it.name).join(" or "));
        return Err(refusal(format!("The Secret {name} names no provider that the operator has."), remedy));
    };
    let keys = || listed(service.settings.iter().map(|setting| setting.key));
    if let Some(key) = settings.keys().find(|key| service.settings.iter().all(|known| known.key != *key)) {
        let message =
            format!("The Secret {name} has the key {}, which {} does not take.", quoted(key), service.title);
        return Err(refusal(message, format!("It takes {}.", keys())));
    }
    // Without a secret, a provider would turn to a login of the operator's own.
    let mut required =
        service.settings.iter().filter(|setting| setting.default.is_none() || setting.is_secret);
    if let Some(missing) = required.find(|setting| !settings.contains_key(setting.key)) {
        let message = format!("The Secret {name} lacks the key {}.", missing.key);
        return Err(refusal(message, format!("Add it, with the account's {}.", missing.label)));
    }
    let secret_key = service.settings.iter().find(|setting| setting.is_secret).map(|setting| setting.key);
    let secret = secret_key.and_then(|key| settings.remove(key));
    let secret = secret.map(|value| Secret::new(move || Ok(value.clone())));
    let account = Account { connection: name.into(), home: format!("hub-{namespace}"), settings, secret };
    (service.connect)(account).map_err(|error| refusal(error.message, error.remedy.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn connect(pairs: &[(&str, &str)]) -> Result<&'static str, String> {
        let data = pairs.iter().map(|(key, value)| (key.to_string(), ByteString(value.as_bytes().into())));
        let provider = provider_for("team", "ci", as_text(data.collect()));
        provider.map(|provider| provider.title()).map_err(|error| error.message)
    }

    #[test]
    fn an_account_is_read_without_the_line_breaks_that_echo_adds() {
        let pairs = [("provider", "gridscale\n"), ("userId", "u\n"), ("token", "t\r\n")];
        assert_eq!(connect(&pairs), Ok("gridscale"));
    }

    #[test]
    fn a_secret_that_is_no_account_is_refused_without_quoting_its_values() {
        assert_eq!(
            connect(&[("provider", "hunter2")]).unwrap_err(),
            "The Secret team names no provider that the operator has."
        );
        assert!(connect(&[("provider", "gridscale"), ("user", "u")]).unwrap_err().contains("does not take"));
    }

    #[test]
    fn an_account_cannot_use_a_login_of_the_operators() {
        let pairs = [("provider", "aks"), ("subscription", "s")];
        assert_eq!(connect(&pairs).unwrap_err(), "The Secret team lacks the key clientSecret.");
    }
}
