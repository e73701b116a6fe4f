//! The contexts that kubectl sees when it reads several files as one kubeconfig.

use std::collections::HashSet;

use serde::Serialize;
use skerry_core::Error;
use skerry_core::text::quoted;
use specta::Type;

use super::config::{CLUSTERS, CONTEXTS, Config, Entry, USERS};

/// What kubectl sees of a kubeconfig.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct KubeconfigView {
    /// The name of the current context, if any file sets one.
    pub current_context: Option<String>,
    /// The contexts of all files. Where two have one name, the first counts.
    pub contexts: Vec<Context>,
    /// The error of the first file that could not be read.
    pub trouble: Option<Error>,
}

/// One context of a kubeconfig.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Context {
    /// The name by which kubectl selects the context.
    pub name: String,
    /// The cluster of this Skerry home that the context stands for, if any.
    pub cluster: Option<String>,
    /// The reason why the context cannot work, if there is one.
    pub flaw: Option<String>,
}

impl KubeconfigView {
    /// Combines the files, which are in order of precedence. `home` is the id of this Skerry home.
    pub(super) fn of(configs: &[Config], home: &str, error: Option<Error>) -> Self {
        let entries = |section| configs.iter().flat_map(move |config| config.entries(section));
        let clusters: HashSet<_> = entries(CLUSTERS).map(|entry| entry.name).collect();
        let users: HashSet<_> = entries(USERS).map(|entry| entry.name).collect();
        let mut seen = HashSet::new();
        let contexts = entries(CONTEXTS).filter(|entry| seen.insert(entry.name)).map(|entry| Context {
            name: entry.name.into(),
            cluster: entry.cluster_in(home).map(String::from),
            flaw: missing_reference(entry, &clusters, &users),
        });
        Self {
            contexts: contexts.collect(),
            current_context: configs.iter().find_map(Config::current_context).map(String::from),
            trouble: error,
        }
    }

    /// Says where kubectl points, in words that can follow “points at”.
    pub fn target(&self) -> String {
        match (&self.trouble, &self.current_context) {
            (Some(error), _) => format!("a context that Skerry cannot tell ({})", error.message),
            (None, Some(name)) => format!("the context {name}"),
            (None, None) => "no context".into(),
        }
    }
}

/// Says which cluster or user the context needs and does not have, if any.
fn missing_reference(context: Entry, clusters: &HashSet<&str>, users: &HashSet<&str>) -> Option<String> {
    let cluster = context.body["cluster"].as_str().unwrap_or_default();
    let user = context.body["user"].as_str().unwrap_or_default();
    if cluster.is_empty() {
        Some("It names no cluster.".into())
    } else if !clusters.contains(cluster) {
        Some(format!("Its cluster {} is missing.", quoted(cluster)))
    } else if !user.is_empty() && !users.contains(user) {
        Some(format!("Its user {} is missing.", quoted(user)))
    } else {
        None
    }
}
