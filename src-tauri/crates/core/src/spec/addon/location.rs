//! The places from which add-ons are read.

use std::fmt;

use super::model::{Addon, Content, is_url};
use crate::error::ValueError;
use crate::spec::values::names::is_dns_label;
use crate::text::quoted;

/// What an add-on expects at a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocationKind {
    /// It is a file or a folder of manifests.
    Manifests,
    /// It is a folder with a kustomization.
    Kustomization,
    /// It is a chart's folder or archive.
    Chart,
    /// It is a file with a chart's values.
    Values,
}

/// A path or a URL that an add-on names.
pub struct Location<T> {
    /// Its field within the add-on, such as `helm.valuesFiles[0]`.
    pub field: String,
    /// What is expected there.
    pub kind: LocationKind,
    /// The path or the URL.
    pub text: T,
}

impl Addon {
    /// Returns the paths and URLs that the add-on names. The name of a chart in a repository is neither.
    pub fn locations(&self) -> Vec<Location<String>> {
        let mut copy = self.clone();
        let owned = |Location { field, kind, text }| Location { field, kind, text: std::mem::take(text) };
        copy.locations_mut().into_iter().map(owned).collect()
    }

    /// Returns the same as [`Self::locations`], to be changed.
    pub fn locations_mut(&mut self) -> Vec<Location<&mut String>> {
        match &mut self.content {
            Content::Manifests(texts) => entries("manifests", LocationKind::Manifests, texts).collect(),
            Content::Kustomize(text) => {
                vec![Location { field: "kustomize".into(), kind: LocationKind::Kustomization, text }]
            }
            Content::Helm(chart) => {
                let is_location = chart.is_local() || is_url(&chart.chart);
                let own = Location {
                    field: "helm.chart".into(),
                    kind: LocationKind::Chart,
                    text: &mut chart.chart,
                };
                let values = entries("helm.valuesFiles", LocationKind::Values, &mut chart.values_files);
                is_location.then_some(own).into_iter().chain(values).collect()
            }
            Content::Secret(_) | Content::Ingress(_) | Content::Inline(_) => Vec::new(),
        }
    }
}

fn entries<'a>(
    key: &'static str,
    kind: LocationKind,
    texts: &'a mut [String],
) -> impl Iterator<Item = Location<&'a mut String>> {
    texts.iter_mut().enumerate().map(move |(index, text)| Location {
        field: format!("{key}[{index}]"),
        kind,
        text,
    })
}

/// A ConfigMap on a hub, or a file or folder in it, written `configmap://NAME[/PATH]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigMapPath {
    /// The name of the ConfigMap, which is in the cluster's own namespace.
    pub name: String,
    /// The path within it, which is empty for all of it. It has no `..`.
    pub path: String,
}

impl ConfigMapPath {
    const PREFIX: &str = "configmap://";
    const MAX_NAME_LENGTH: usize = 253;

    /// Returns whether a location has this scheme, however wrong the rest of it is.
    pub fn is_meant(location: &str) -> bool {
        location.get(..Self::PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(Self::PREFIX))
    }

    /// Reads a location, or returns `None` if it has another scheme or none.
    pub fn parse(location: &str) -> Option<Result<Self, ValueError>> {
        let rest =
            location.get(Self::PREFIX.len()..).filter(|_| Self::is_meant(location))?.trim_end_matches('/');
        let (name, path) = rest.split_once('/').unwrap_or((rest, ""));
        let is_plain = |part: &str| !["", ".", ".."].contains(&part) && !part.contains(['\\', '\0']);
        Some(if name.len() > Self::MAX_NAME_LENGTH || !name.split('.').all(is_dns_label) {
            Err(ValueError::new(
                format!("{} cannot be the name of a ConfigMap.", quoted(name)),
                "Write it like configmap://NAME, or configmap://NAME/KEY.",
            ))
        } else if !path.is_empty() && !path.split('/').all(is_plain) {
            Err(ValueError::new(
                format!("{} is not a path within a ConfigMap.", quoted(path)),
                "Write it with single slashes, and without . or .. in it.",
            ))
        } else {
            Ok(Self { name: name.into(), path: path.into() })
        })
    }
}

impl fmt::Display for ConfigMapPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let slash = if self.path.is_empty() { "" } else { "/" };
        write!(formatter, "{}{}{slash}{}", Self::PREFIX, self.name, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_config_map_path_stays_within_its_config_map() {
        let read = |text| ConfigMapPath::parse(text).unwrap().map(|path| path.to_string());
        assert_eq!(read("ConfigMap://shop.v1/").unwrap(), "configmap://shop.v1");
        assert_eq!(read("configmap://shop/a b/c.yaml").unwrap(), "configmap://shop/a b/c.yaml");
        for text in [
            "configmap://",
            "configmap://Shop",
            "configmap://../a",
            "configmap://a/../b",
            "configmap://a//etc",
        ] {
            assert!(read(text).is_err(), "{text}");
        }
        assert_eq!(ConfigMapPath::parse("https://example.com/a"), None);
    }
}
