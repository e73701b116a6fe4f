//! Turns releases into gridscale's templates, of which a release has one per build.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;
use skerry_core::spec::values::Release;

/// One build of a Kubernetes release that gridscale offers, or once did.
pub struct ServiceTemplate {
    pub id: String,
    pub release: Release,
    /// The build's exact version, such as `1.31.4-gs0`.
    pub version: String,
    is_active: bool,
    /// The rule for each parameter.
    pub schema: Value,
    /// The ids of the later builds of this release to which a cluster can move.
    patches: Vec<String>,
    /// The ids of the builds of later releases to which a cluster can move.
    upgrades: Vec<String>,
}

impl ServiceTemplate {
    /// Returns whether clusters have node pools. Releases before 1.30 have one unnamed group of workers instead.
    pub fn has_pools(&self) -> bool {
        self.schema.get("pools").is_some() || self.release >= Release::v1(30)
    }

    fn is_usable(&self) -> bool {
        self.is_active && self.has_pools()
    }
}

/// All templates that an account sees.
pub struct ServiceTemplates {
    /// The templates of Kubernetes, newest first.
    kubernetes: Vec<ServiceTemplate>,
    /// The ids of all templates, including those of databases.
    ids: HashSet<String>,
}

impl ServiceTemplates {
    /// Reads gridscale's list of templates, which pairs ids with descriptions.
    pub fn read(listed: Vec<(String, Value)>) -> Self {
        let ids = listed.iter().map(|(id, _)| id.clone()).collect();
        let mut kubernetes: Vec<_> =
            listed.into_iter().filter_map(|(id, template)| read(id, &template)).collect();
        // As text, 1.30.9 would come after 1.30.10.
        let numbers = |version: &str| -> Vec<u64> {
            version.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
        };
        kubernetes
            .sort_by_cached_key(|template| std::cmp::Reverse((template.release, numbers(&template.version))));
        Self { kubernetes, ids }
    }

    /// Returns whether the list has a template of any kind with that id.
    pub fn knows(&self, id: &str) -> bool {
        self.ids.contains(id)
    }

    /// Returns the Kubernetes template with that id.
    pub fn get(&self, id: &str) -> Option<&ServiceTemplate> {
        self.kubernetes.iter().find(|template| template.id == id)
    }

    /// Returns the releases that a new cluster can have, newest first.
    pub fn releases(&self) -> Vec<Release> {
        let releases: BTreeSet<_> = self
            .kubernetes
            .iter()
            .filter(|template| template.is_usable())
            .map(|template| template.release)
            .collect();
        releases.into_iter().rev().collect()
    }

    /// Returns the build of the release that a new cluster gets.
    pub fn newest_of(&self, release: Release) -> Option<&ServiceTemplate> {
        self.kubernetes.iter().find(|template| template.release == release && template.is_usable())
    }

    /// Returns the template whose rules come closest to those of a release that may have left the offer.
    pub fn nearest_to(&self, release: Option<Release>) -> Option<&ServiceTemplate> {
        let retired = || self.kubernetes.iter().find(|template| Some(template.release) == release);
        let newest = || self.kubernetes.iter().find(|template| template.is_usable());
        release.and_then(|release| self.newest_of(release)).or_else(retired).or_else(newest)
    }

    /// Returns the templates to pass through on the way to the release, or none if there is no way. An old build may
    /// need a patch first.
    pub fn route(&self, from: &ServiceTemplate, to: Release) -> Vec<&ServiceTemplate> {
        let usable = || self.kubernetes.iter().filter(|template| template.is_usable());
        let upgrade = |from: &ServiceTemplate| {
            usable().find(|next| next.release == to && from.upgrades.contains(&next.id))
        };
        let mut patches = usable().filter(|template| from.patches.contains(&template.id));
        let direct = upgrade(from).map(|target| vec![target]);
        direct.or_else(|| patches.find_map(|patch| Some(vec![patch, upgrade(patch)?]))).unwrap_or_default()
    }

    /// Returns the releases that a cluster on that template can be upgraded to.
    pub fn upgrades(&self, id: &str) -> Vec<Release> {
        let Some(from) = self.get(id) else { return Vec::new() };
        self.releases()
            .into_iter()
            .filter(|to| *to > from.release && !self.route(from, *to).is_empty())
            .collect()
    }
}

/// Reads one template, unless it is not of Kubernetes.
fn read(id: String, template: &Value) -> Option<ServiceTemplate> {
    template["flavour"].as_str().filter(|flavour| flavour.eq_ignore_ascii_case("kubernetes"))?;
    let version = template["version"].as_str().unwrap_or_default();
    let ids = |key: &str| {
        template[key].as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
    };
    Some(ServiceTemplate {
        id,
        release: template["release"]
            .as_str()
            .and_then(|release| release.parse().ok())
            .or(Release::of_version(version))?,
        version: version.into(),
        is_active: template["active"]
            .as_bool()
            .unwrap_or(!matches!(template["status"].as_str(), Some("inactive" | "deprecated"))),
        schema: template["parameters_schema"].clone(),
        patches: ids("patch_updates"),
        upgrades: ids("version_upgrades"),
    })
}
