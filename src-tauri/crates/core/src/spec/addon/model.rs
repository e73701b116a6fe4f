//! An add-on, once it has been read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use specta::Type;

use super::ingress::Ingress;
use super::recipe::{Generator, SecretTemplate};
use crate::spec::values::choice::choice;
use crate::spec::values::quantity::Seconds;

/// Something that is installed into a cluster, and kept as the spec says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Addon {
    /// The name, which is unique within the spec.
    pub name: String,
    /// The names of the add-ons that must be healthy before this one is installed.
    pub depends_on: Vec<String>,
    /// Whether it is installed once, and then neither changed nor removed.
    pub once: bool,
    /// How long it may take from the start of its installation until it is healthy.
    pub timeout: Option<Seconds>,
    /// The namespace of the objects that state none.
    pub namespace: Option<String>,
    /// What it installs.
    #[serde(flatten)]
    pub content: Content,
}

/// What an add-on installs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum Content {
    /// It applies the manifests in these files, folders and URLs.
    Manifests(Vec<String>),
    /// It applies what `kustomize build` makes of this folder or URL.
    Kustomize(String),
    /// It installs a Helm chart.
    Helm(Chart),
    /// It creates a Secret with generated values.
    Secret(Secret),
    /// It runs an ingress controller.
    Ingress(Ingress),
    /// It applies the manifests in this text.
    Inline(String),
}

/// A Helm chart, with the values that it is installed with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Chart {
    /// A folder, an archive, a URL, a name in `repo`, or `REPOSITORY/NAME`.
    pub chart: String,
    /// The URL of the repository that holds the chart.
    pub repo: Option<String>,
    /// The version of the chart. Without it, Helm takes the newest.
    pub version: Option<String>,
    /// The name of the release. Without it, the add-on's name is used.
    pub release: Option<String>,
    /// The paths and URLs of files with values.
    pub values_files: Vec<String>,
    /// The values in the spec itself, which take precedence over those in the files.
    pub values: Values,
}

/// The values of a Helm chart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Values(pub serde_json::Map<String, serde_json::Value>);

crate::text::typed_as!(Values, BTreeMap<String, ()>);

/// A Secret whose values are generated once for each cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Secret {
    /// The name of the Secret. Without it, the add-on's name is used.
    pub name: Option<String>,
    /// How the value of each generated key is made.
    pub generate: BTreeMap<String, Generator>,
    /// The keys whose values are put together from generated ones.
    pub compose: BTreeMap<String, SecretTemplate>,
}

/// Returns whether a location is a URL, and not a path.
pub fn is_url(location: &str) -> bool {
    location.contains("://")
}

/// Returns whether a chart is a folder or an archive on this computer. `a/b` names a chart in one of the user's
/// Helm repositories, so a relative folder has to start with a dot.
pub fn is_local_chart(chart: &str, repo: Option<&str>) -> bool {
    let is_path = chart.starts_with(['.', '~']) || std::path::Path::new(chart).is_absolute();
    !is_url(chart) && repo.is_none() && (is_path || chart.ends_with(".tgz") || !chart.contains('/'))
}

impl Addon {
    /// Returns the namespace of the objects that state none.
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    /// Returns the name of the Helm release, if the add-on is a chart.
    pub fn release(&self) -> Option<&str> {
        let Content::Helm(chart) = &self.content else { return None };
        Some(chart.release.as_deref().unwrap_or(&self.name))
    }
}

impl Chart {
    /// Returns whether the chart is a folder or an archive on this computer.
    pub fn is_local(&self) -> bool {
        is_local_chart(&self.chart, self.repo.as_deref())
    }
}

impl Secret {
    /// Returns the keys that the Secret's generators fill.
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
        /// It runs an ingress controller.
        Ingress = "ingress",
        /// It applies manifests that stand in the spec itself.
        Inline = "inline",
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
            Self::Ingress(_) => AddonKind::Ingress,
            Self::Inline(_) => AddonKind::Inline,
        }
    }
}
