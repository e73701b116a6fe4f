//! gridscale's credentials, and where its own tools keep them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skerry_cloud::Driver;
use skerry_cloud::account::{
    Account, AccountSetting, Detected, ProviderFactory, Settings, from_environment, read_config,
    unreadable_config,
};
use skerry_core::Result;
use skerry_core::names::{LONGEST_CLUSTER_NAME, slug};
use skerry_core::provider::Provider;
use skerry_core::yaml::{self, Node, Value, Weight};

use crate::Gridscale;
use crate::api::{Api, DEFAULT_URL};

pub const KIND: ProviderFactory = ProviderFactory {
    name: "gridscale",
    title: "gridscale",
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

const VARIABLES: [(&str, &str); 3] =
    [("userId", "GRIDSCALE_UUID"), ("token", "GRIDSCALE_TOKEN"), ("url", "GRIDSCALE_URL")];
const CONFIG_LIMIT: Weight = Weight { values: 20_000, bytes: 1 << 20 };

fn connect(account: Account) -> Result<Arc<dyn Provider>> {
    Ok(Arc::new(Driver { home: account.home.clone(), service: Gridscale { api: Api::new(account)? } }))
}

/// gscloud also tries the working folder. Skerry does not: a cloned project could send the token anywhere.
fn config_file() -> Option<PathBuf> {
    let folder = dirs::config_dir()?;
    ["gridscale", "gscloud"]
        .map(|name| folder.join(name).join("config.yaml"))
        .into_iter()
        .find(|path| path.is_file())
}

/// The project that gscloud would use is called `gridscale`, and each other one `gridscale-NAME`.
fn detect() -> Vec<Detected> {
    let (environment, file) = (from_environment(&VARIABLES), config_file());
    let in_file = file.as_ref().map(|path| path.display().to_string()).unwrap_or_default();
    let is_complete = environment.contains_key("userId") && environment.contains_key("token");
    let mut projects = match file.as_deref().map(projects) {
        Some(Err(error)) if !is_complete => {
            return vec![Detected {
                name: KIND.name.into(),
                origin: in_file,
                needs_environment: false,
                settings: Err(error),
            }];
        }
        read => read.and_then(Result::ok).unwrap_or_default(),
    };
    let chosen = from_environment(&[("", "GRIDSCALE_ACCOUNT")]).into_values().next();
    let is_only = projects.len() == 1 && chosen.is_none();
    let usual =
        projects.iter().position(|(name, _)| is_only || name == chosen.as_deref().unwrap_or("default"));
    let usual = usual.map(|index| projects.remove(index).1);
    let origin = match environment.contains_key("token") || usual.is_none() {
        true => "the environment".into(),
        false => in_file.clone(),
    };
    let needs_environment = !environment.is_empty() || chosen.is_some();
    let exists = usual.is_some() || environment.keys().any(|key| key != "url");
    let settings = Ok(usual.into_iter().flatten().chain(environment).collect());
    let others = projects.into_iter().map(|(name, settings)| Detected {
        name: slug(&format!("{}-{name}", KIND.name), LONGEST_CLUSTER_NAME),
        origin: in_file.clone(),
        needs_environment: false,
        settings: Ok(settings),
    });
    exists
        .then(|| Detected { name: KIND.name.into(), origin, needs_environment, settings })
        .into_iter()
        .chain(others)
        .collect()
}

fn projects(path: &Path) -> Result<Vec<(String, Settings)>> {
    let (documents, _) = yaml::parse(&read_config(path)?, CONFIG_LIMIT, 1).map_err(|problem| {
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
        (text(project, "name").unwrap_or_else(|| "default".into()), settings.collect::<Settings>())
    };
    // `gscloud make-config` writes a project with nothing filled in.
    Ok(projects.iter().map(read).filter(|(_, settings)| settings.keys().any(|key| key != "url")).collect())
}

/// gscloud minds no letter case in keys.
fn field<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    let Value::Map(entries) = &*node.value else { return None };
    entries.iter().find(|entry| entry.key.eq_ignore_ascii_case(key)).map(|entry| &entry.node)
}
