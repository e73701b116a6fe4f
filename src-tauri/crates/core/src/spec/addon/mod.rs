//! What is installed into a cluster once it runs.

pub mod graph;
pub mod recipe;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use specta::Type;

use self::recipe::{Generator, SecretTemplate};
use crate::spec::values::choice::choice;
use crate::spec::values::quantity::Seconds;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Addon {
    pub name: String,
    pub depends_on: Vec<String>,
    /// Installed, and then neither changed nor removed.
    pub once: bool,
    /// For its installation, until it is healthy.
    pub timeout: Option<Seconds>,
    /// For objects that state none.
    pub namespace: Option<String>,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum Content {
    /// Files, folders and URLs.
    Manifests(Vec<String>),
    Kustomize(String),
    Helm(Chart),
    Secret(Secret),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Chart {
    pub chart: String,
    pub repo: Option<String>,
    pub version: Option<String>,
    /// Absent: the add-on's name.
    pub release: Option<String>,
    pub values_files: Vec<String>,
    /// They take precedence over the files'.
    pub values: Values,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Values(pub serde_json::Map<String, serde_json::Value>);

crate::text::typed_as!(Values, BTreeMap<String, ()>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Secret {
    /// Absent: the add-on's name.
    pub name: Option<String>,
    pub generate: BTreeMap<String, Generator>,
    /// Keys whose values are put together from generated ones.
    pub compose: BTreeMap<String, SecretTemplate>,
}

pub fn is_url(place: &str) -> bool {
    place.contains("://")
}

/// `a/b` names a chart of one of the user's Helm repositories, so a folder has to start with a dot.
pub fn is_local_chart(chart: &str, repo: Option<&str>) -> bool {
    let is_path = chart.starts_with(['.', '~']) || std::path::Path::new(chart).is_absolute();
    !is_url(chart) && repo.is_none() && (is_path || chart.ends_with(".tgz") || !chart.contains('/'))
}

impl Addon {
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    pub fn release(&self) -> Option<&str> {
        let Content::Helm(chart) = &self.content else { return None };
        Some(chart.release.as_deref().unwrap_or(&self.name))
    }
}

impl Chart {
    pub fn is_local(&self) -> bool {
        is_local_chart(&self.chart, self.repo.as_deref())
    }
}

impl Secret {
    /// The keys that its generators fill.
    pub fn generated_keys(&self) -> impl Iterator<Item = String> {
        self.generate.iter().flat_map(|(key, generator)| {
            generator.endings().iter().map(move |ending| format!("{key}{ending}"))
        })
    }
}

choice! {
    /// The kinds of add-on. The name of each is also the key under which a spec file states its content.
    pub enum AddonKind {
        /// It applies plain manifests.
        Manifests = "manifests",
        /// It applies the output of `kustomize build`.
        Kustomize = "kustomize",
        /// It installs a Helm chart.
        Helm = "helm",
        /// It creates a Secret with generated values.
        Secret = "secret",
    }
}

impl Content {
    /// Returns the kind of add-on that has this content.
    pub fn kind(&self) -> AddonKind {
        match self {
            Self::Manifests(_) => AddonKind::Manifests,
            Self::Kustomize(_) => AddonKind::Kustomize,
            Self::Helm(_) => AddonKind::Helm,
            Self::Secret(_) => AddonKind::Secret,
        }
    }
}
