//! gridscale's credentials, and where its own tools keep them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skerry_cloud::account::{
    Account, AccountSetting, Detected, ProviderFactory, Settings, from_environment, read_config,
    unreadable_config, variable,
};
use skerry_cloud::{Driver, ManagedService};
use skerry_core::Result;
use skerry_core::provider::Provider;
use skerry_core::spec::values::names::{MAX_CLUSTER_NAME_LENGTH, slug};
use skerry_core::spec::yaml::{self, Node, Value, Weight};

use crate::api::{Api, DEFAULT_URL};
use crate::service::Gridscale;

/// The provider for gridscale, as the engine registers it.
pub const FACTORY: ProviderFactory = ProviderFactory {
    name: Gridscale::NAME,
    title: Gridscale::TITLE,
    usual_setup: "GRIDSCALE_UUID and GRIDSCALE_TOKEN, or gscloud's config file",
    variable_prefix: "GRIDSCALE_",
    settings: &[
        AccountSetting { key: "userId", label: "User UUID", default: None, is_secret: false },
        AccountSetting { key: "token", label: "API token", default: None, is_secret: true },
        AccountSetting { key: "url", label: "API address", default: Some(DEFAULT_URL), is_secret: false },
    ],
    detect,
    connect,
};

/// The key of each setting, with its environment variable.
const VARIABLES: [(&str, &str); 3] =
    [("userId", "GRIDSCALE_UUID"), ("token", "GRIDSCALE_TOKEN"), ("url", "GRIDSCALE_URL")];
const MAX_CONFIG_WEIGHT: Weight = Weight { values: 20_000, bytes: 1 << 20 };

fn connect(account: Account) -> Result<Arc<dyn Provider>> {
    Ok(Arc::new(Driver { home: account.home.clone(), service: Gridscale { api: Api::new(account)? } }))
}

/// Returns gscloud's config file. gscloud also tries the working folder, but Skerry does not: a cloned project could
/// send the token anywhere.
fn config_file() -> Option<PathBuf> {
    let folder = dirs::config_dir()?;
    ["gridscale", "gscloud"]
        .map(|name| folder.join(name).join("config.yaml"))
        .into_iter()
        .find(|path| path.is_file())
}

/// Returns the accounts in the environment and in gscloud's config file. The project that gscloud would use is called
/// `gridscale`, and each other one `gridscale-NAME`.
fn detect() -> Vec<Detected> {
    let environment = from_environment(&VARIABLES);
    let file = config_file();
    let file_origin = file.as_ref().map(|path| path.display().to_string()).unwrap_or_default();
    let is_environment_complete = environment.contains_key("userId") && environment.contains_key("token");
    let mut projects = match file.as_deref().map(projects) {
        None => Vec::new(),
        Some(Err(error)) if !is_environment_complete => {
            let name = FACTORY.name.into();
            return vec![Detected {
                name,
                origin: file_origin,
                needs_environment: false,
                settings: Err(error),
            }];
        }
        // The error is not logged, since it could quote a line that holds a token.
        Some(Err(_)) => {
            tracing::debug!(path = file_origin, "ignoring a gscloud config that cannot be read");
            Vec::new()
        }
        Some(Ok(projects)) => projects,
    };
    let chosen = variable("GRIDSCALE_ACCOUNT");
    let is_only = projects.len() == 1 && chosen.is_none();
    let default_project = projects
        .iter()
        .position(|project| is_only || project.name == chosen.as_deref().unwrap_or("default"))
        .map(|index| projects.remove(index));
    let mut detected = Vec::new();
    if default_project.is_some() || environment.keys().any(|key| key != "url") {
        let is_from_environment = environment.contains_key("token") || default_project.is_none();
        let origin = if is_from_environment { "the environment".into() } else { file_origin.clone() };
        let needs_environment = !environment.is_empty() || chosen.is_some();
        let mut settings = default_project.map(|project| project.settings).unwrap_or_default();
        settings.extend(environment);
        detected.push(Detected {
            name: FACTORY.name.into(),
            origin,
            needs_environment,
            settings: Ok(settings),
        });
    }
    detected.extend(projects.into_iter().map(|project| Detected {
        name: slug(&format!("{}-{}", FACTORY.name, project.name), MAX_CLUSTER_NAME_LENGTH),
        origin: file_origin.clone(),
        needs_environment: false,
        settings: Ok(project.settings),
    }));
    detected
}

/// One project in gscloud's config file.
struct Project {
    name: String,
    settings: Settings,
}

fn projects(path: &Path) -> Result<Vec<Project>> {
    let (documents, _) = yaml::parse(&read_config(path)?, MAX_CONFIG_WEIGHT, 1).map_err(|problem| {
        unreadable_config(path, &format!("Line {}: {}", problem.line.unwrap_or(1), problem.message))
    })?;
    let list = documents.first().and_then(|root| field(root, "projects").or(field(root, "accounts")));
    let Some(Value::List(projects)) = list.map(|node| &*node.value) else { return Ok(Vec::new()) };
    let text = |project, key| match &*field(project, key)?.value {
        Value::Text(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        _ => None,
    };
    let read = |project| {
        let settings = VARIABLES.iter().filter_map(|(key, _)| Some(((*key).into(), text(project, key)?)));
        Project {
            name: text(project, "name").unwrap_or_else(|| "default".into()),
            settings: settings.collect(),
        }
    };
    // `gscloud make-config` writes a project with nothing filled in.
    Ok(projects.iter().map(read).filter(|project| project.settings.keys().any(|key| key != "url")).collect())
}

/// Returns the value of a key in any letter case, as gscloud reads it.
fn field<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    let Value::Map(entries) = &*node.value else { return None };
    entries.iter().find(|entry| entry.key.eq_ignore_ascii_case(key)).map(|entry| &entry.node)
}
