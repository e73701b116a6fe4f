//! An Azure subscription's settings, and where Azure's own tools keep them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use skerry_cloud::account::{
    Account, AccountSetting, Detected, ProviderFactory, Settings, from_environment, read_config,
    unreadable_config, variable,
};
use skerry_cloud::{Driver, ManagedService};
use skerry_core::provider::Provider;
use skerry_core::spec::AksOptions;
use skerry_core::{Code, Error, Result};

use crate::api::{Api, DEFAULT_AUTHORITY, DEFAULT_URL};
use crate::service::Aks;

const DEFAULT_LOCATION: &str = "westeurope";
const DEFAULT_GROUP: &str = "skerry";
const FROM_CLI: Option<&str> = Some("the Azure CLI's login");

/// The provider for AKS, as the engine registers it.
pub const FACTORY: ProviderFactory = ProviderFactory {
    name: Aks::NAME,
    title: Aks::TITLE,
    usual_setup: "`az login`, or AZURE_SUBSCRIPTION_ID, AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET",
    variable_prefix: "AZURE_",
    settings: &[
        AccountSetting { key: "subscription", label: "Subscription ID", default: None, is_secret: false },
        AccountSetting { key: "tenant", label: "Tenant ID", default: FROM_CLI, is_secret: false },
        AccountSetting { key: "clientId", label: "Client ID", default: FROM_CLI, is_secret: false },
        AccountSetting { key: "clientSecret", label: "Client secret", default: FROM_CLI, is_secret: true },
        AccountSetting {
            key: "location",
            label: "Default location",
            default: Some(DEFAULT_LOCATION),
            is_secret: false,
        },
        AccountSetting {
            key: "resourceGroup",
            label: "Default resource group",
            default: Some(DEFAULT_GROUP),
            is_secret: false,
        },
        AccountSetting { key: "url", label: "API address", default: Some(DEFAULT_URL), is_secret: false },
        AccountSetting {
            key: "authority",
            label: "Sign-in address",
            default: Some(DEFAULT_AUTHORITY),
            is_secret: false,
        },
    ],
    detect,
    connect,
};

/// The key of each setting, with its environment variable.
const VARIABLES: [(&str, &str); 8] = [
    ("subscription", "AZURE_SUBSCRIPTION_ID"),
    ("tenant", "AZURE_TENANT_ID"),
    ("clientId", "AZURE_CLIENT_ID"),
    ("clientSecret", "AZURE_CLIENT_SECRET"),
    ("location", "AZURE_DEFAULTS_LOCATION"),
    ("resourceGroup", "AZURE_DEFAULTS_GROUP"),
    ("url", "AZURE_RESOURCE_MANAGER_ENDPOINT"),
    ("authority", "AZURE_AUTHORITY_HOST"),
];

fn connect(account: Account) -> Result<Arc<dyn Provider>> {
    if account.secret.is_some() && account.setting("tenant").and(account.setting("clientId")).is_none() {
        return Err(Error::new(Code::Invalid, "A client secret works only with a tenant and a client ID.")
            .remedy("State both, or leave the secret out to use the Azure CLI's login."));
    }
    let setting = |key, default| Some(account.setting(key).unwrap_or(default).to_owned());
    let defaults = AksOptions {
        location: setting("location", DEFAULT_LOCATION),
        resource_group: setting("resourceGroup", DEFAULT_GROUP),
    };
    Ok(Arc::new(Driver { home: account.home.clone(), service: Aks { api: Api::new(account)?, defaults } }))
}

/// Returns the account that the environment and the Azure CLI's login name between them, if any.
fn detect() -> Vec<Detected> {
    let environment = from_environment(&VARIABLES);
    let folder =
        variable("AZURE_CONFIG_DIR").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".azure")));
    let profile = folder.map(|folder| folder.join("azureProfile.json")).filter(|path| path.is_file());
    let login = profile.and_then(|path| login(&path, &environment).transpose());
    let origin =
        if environment.contains_key("clientSecret") { "the environment" } else { "the Azure CLI's login" };
    let needs_environment =
        environment.keys().any(|key| !["location", "resourceGroup"].contains(&key.as_str()));
    let is_stated = ["subscription", "clientSecret"].iter().any(|key| environment.contains_key(*key));
    let settings = match login {
        Some(Ok(login)) => Ok(login.into_iter().chain(environment).collect()),
        Some(Err(error)) if is_stated => {
            tracing::debug!(%error, "ignoring the Azure CLI's profile");
            Ok(environment)
        }
        None if is_stated => Ok(environment),
        Some(Err(error)) => Err(error),
        None => return Vec::new(),
    };
    vec![Detected { name: FACTORY.name.into(), origin: origin.into(), needs_environment, settings }]
}

/// Reads from the Azure CLI's profile the subscription that the environment names, or else the default one.
fn login(profile: &Path, environment: &Settings) -> Result<Option<Settings>> {
    let parsed: Value = serde_json::from_str(&read_config(profile)?)
        .map_err(|error| unreadable_config(profile, &format!("It is not valid JSON: {error}.")))?;
    let is_chosen = |subscription: &&Value| match environment.get("subscription") {
        Some(id) => subscription["id"].as_str().is_some_and(|other| other.eq_ignore_ascii_case(id)),
        None => subscription["isDefault"] == true,
    };
    let Some(chosen) = parsed["subscriptions"].as_array().and_then(|all| all.iter().find(is_chosen)) else {
        return Ok(None);
    };
    let url = match chosen["environmentName"].as_str() {
        Some("AzureChinaCloud") => Some("https://management.chinacloudapi.cn"),
        Some("AzureUSGovernment") => Some("https://management.usgovcloudapi.net"),
        _ => None,
    };
    let settings =
        [("subscription", chosen["id"].as_str()), ("tenant", chosen["tenantId"].as_str()), ("url", url)];
    Ok(Some(settings.into_iter().filter_map(|(key, value)| Some((key.into(), value?.into()))).collect()))
}
