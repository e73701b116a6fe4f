//! Finds the user's kubeconfig context for a hub.

use std::path::{Path, PathBuf};

use kube::config::Kubeconfig;
use skerry_cloud::account::{AccountSetting, Settings};
use skerry_core::spec::values::names::is_dns_label;
use skerry_core::text::{listed, printable, quoted};
use skerry_core::{Code, Error, Problem, Result};

const CONTEXT: &str = "context";
const NAMESPACE: &str = "namespace";
const KUBECONFIG: &str = "kubeconfig";
const MAX_KUBECONFIG_BYTES: u64 = 16 << 20;

/// The settings of a connection to a hub.
pub const SETTINGS: &[AccountSetting] = &[
    AccountSetting { key: CONTEXT, label: "Context", default: None, is_secret: false },
    AccountSetting { key: NAMESPACE, label: "Namespace", default: Some("the context’s"), is_secret: false },
    AccountSetting { key: KUBECONFIG, label: "Kubeconfig", default: Some("kubectl’s"), is_secret: false },
];

/// Writes the namespace and the files into the settings of a new connection, so that the keeper, and a shell with
/// another `KUBECONFIG`, reach the same place. `usual` are the files that kubectl reads now.
pub fn pin_settings(settings: &mut Settings, usual: Vec<PathBuf>, home: Option<&Path>) -> Result<()> {
    let expand = |path: PathBuf| match (path.strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => Ok(home.join(rest)),
        _ => std::path::absolute(&path).map_err(|error| Error::file("find", &path, error)),
    };
    let files = match settings.get(KUBECONFIG) {
        Some(list) => std::env::split_paths(list).map(expand).collect::<Result<_>>()?,
        None => usual,
    };
    let list = std::env::join_paths(&files).ok().and_then(|list| list.into_string().ok());
    let list = list.ok_or_else(|| {
        problem(KUBECONFIG, "The path of the kubeconfig cannot be stored.", "Move the file elsewhere.")
    })?;
    settings.insert(KUBECONFIG.into(), list);
    if settings.contains_key(CONTEXT) {
        settings.insert(NAMESPACE.into(), Context::load(settings)?.namespace);
    }
    Ok(())
}

/// Returns the namespace of a connection.
pub fn namespace(settings: &Settings) -> &str {
    settings.get(NAMESPACE).map_or("default", String::as_str)
}

/// The user's context, as their files have it now. It is not `Debug`, since it holds their keys.
pub struct Context {
    /// A kubeconfig whose current context this is.
    pub kubeconfig: String,
    pub server: String,
    namespace: String,
}

impl Context {
    pub fn load(settings: &Settings) -> Result<Self> {
        let name = settings.get(CONTEXT).cloned().unwrap_or_default();
        let list = settings.get(KUBECONFIG).map(String::as_str).unwrap_or_default();
        let mut file = read_all(list)?;
        let found = file.contexts.iter().find(|context| context.name == name);
        let Some(context) = found.and_then(|found| found.context.clone()) else {
            let names = listed(file.contexts.iter().take(20).map(|context| printable(&context.name)));
            let remedy = if names.is_empty() {
                "Name the hub's file with kubeconfig=FILE.".into()
            } else {
                format!("Choose from {names}, or name another file with kubeconfig=FILE.")
            };
            return Err(problem(CONTEXT, format!("{list} has no context {}.", quoted(&name)), remedy));
        };
        let cluster = file.clusters.iter().find(|cluster| cluster.name == context.cluster);
        let server =
            cluster.and_then(|cluster| cluster.cluster.as_ref()?.server.clone()).ok_or_else(|| {
                problem(
                    CONTEXT,
                    format!("The context {} names no server.", quoted(&name)),
                    "Mend it with kubectl.",
                )
            })?;
        let namespace =
            settings.get(NAMESPACE).cloned().or(context.namespace).filter(|name| !name.is_empty());
        let namespace = namespace.unwrap_or_else(|| "default".into());
        if !is_dns_label(&namespace) {
            let message = format!("{} is not the name of a namespace.", quoted(&namespace));
            return Err(problem(NAMESPACE, message, "Use lower-case letters, digits and inner hyphens."));
        }
        file.current_context = Some(name);
        let kubeconfig = serde_json::to_string(&file).map_err(|_| damaged(Path::new(list)))?;
        Ok(Self { kubeconfig, server, namespace })
    }
}

/// Merges the files as kubectl does, which also passes over one of several that does not exist.
fn read_all(list: &str) -> Result<Kubeconfig> {
    let mut paths: Vec<_> = std::env::split_paths(list).collect();
    if paths.len() > 1 {
        paths.retain(|path| path.exists());
    }
    paths.iter().try_fold(Kubeconfig::default(), |merged, path| {
        let metadata = skerry_files::guard(path).and_then(|()| path.metadata()).map_err(|error| {
            Error::file("read", path, error).remedy("Name the hub's kubeconfig with kubeconfig=FILE.")
        })?;
        if !metadata.is_file() || metadata.len() > MAX_KUBECONFIG_BYTES {
            return Err(damaged(path));
        }
        Kubeconfig::read_from(path).and_then(|file| merged.merge(file)).map_err(|_| damaged(path))
    })
}

/// The parser's own message is left out, since it could quote a key.
fn damaged(path: &Path) -> Error {
    Error::new(Code::Invalid, format!("{} cannot be read as a kubeconfig.", path.display()))
        .remedy("`kubectl config view` says what is wrong with it.")
}

fn problem(field: &str, message: impl Into<String>, remedy: impl Into<String>) -> Error {
    Error::invalid(vec![Problem::new(field, message, remedy)])
}
