//! Turns releases into gridscale's templates, of which a release has one per build.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;
use skerry_core::release::Release;

pub struct Template {
    pub id: String,
    pub release: Release,
    pub version: String,
    is_active: bool,
    /// The rule for each parameter.
    pub schema: Value,
    patches: Vec<String>,
    upgrades: Vec<String>,
}

impl Template {
    /// Releases before 1.30 have one unnamed group of workers instead.
    pub fn has_pools(&self) -> bool {
        self.schema.get("pools").is_some() || self.release >= Release::v1(30)
    }

    fn is_usable(&self) -> bool {
        self.is_active && self.has_pools()
    }
}

pub struct Templates {
    /// Newest first.
    kubernetes: Vec<Template>,
    /// Those of databases too.
    ids: HashSet<String>,
}

impl Templates {
    pub fn read(listed: Vec<(String, Value)>) -> Self {
        let ids = listed.iter().map(|(id, _)| id.clone()).collect();
        let mut kubernetes: Vec<_> =
            listed.into_iter().filter_map(|(id, template)| read(id, &template)).collect();
        // As text, 1.30.9 would come after 1.30.10.
        let numbers = |version: &str| -> Vec<u64> {
            version.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
        };
        kubernetes.sort_by_cached_key(|it| std::cmp::Reverse((it.release, numbers(&it.version))));
        Self { kubernetes, ids }
    }

    pub fn knows(&self, id: &str) -> bool {
        self.ids.contains(id)
    }

    pub fn get(&self, id: &str) -> Option<&Template> {
        self.kubernetes.iter().find(|template| template.id == id)
    }

    /// Those that a new cluster can have, newest first.
    pub fn releases(&self) -> Vec<Release> {
        let releases: BTreeSet<_> =
            self.kubernetes.iter().filter(|it| it.is_usable()).map(|it| it.release).collect();
        releases.into_iter().rev().collect()
    }

    pub fn newest_of(&self, release: Release) -> Option<&Template> {
        self.kubernetes.iter().find(|template| template.release == release && template.is_usable())
    }

    /// For a release that may have left the offer, the one whose rules come closest.
    pub fn nearest_to(&self, release: Option<Release>) -> Option<&Template> {
        let retired = || self.kubernetes.iter().find(|template| Some(template.release) == release);
        let newest = || self.kubernetes.iter().find(|template| template.is_usable());
        release.and_then(|release| self.newest_of(release)).or_else(retired).or_else(newest)
    }

    /// The templates to pass through on the way to the release. An old build may need a patch first.
    pub fn route(&self, from: &Template, to: Release) -> Vec<&Template> {
        let usable = || self.kubernetes.iter().filter(|template| template.is_usable());
        let upgrade =
            |from: &Template| usable().find(|it| it.release == to && from.upgrades.contains(&it.id));
        let mut patches = usable().filter(|template| from.patches.contains(&template.id));
        let direct = upgrade(from).map(|target| vec![target]);
        direct.or_else(|| patches.find_map(|patch| Some(vec![patch, upgrade(patch)?]))).unwrap_or_default()
    }

    pub fn upgrades(&self, id: &str) -> Vec<Release> {
        let Some(from) = self.get(id) else { return Vec::new() };
        self.releases()
            .into_iter()
            .filter(|to| *to > from.release && !self.route(from, *to).is_empty())
            .collect()
    }
}

fn read(id: String, template: &Value) -> Option<Template> {
    template["flavour"].as_str().filter(|flavour| flavour.eq_ignore_ascii_case("kubernetes"))?;
    let version = template["version"].as_str().unwrap_or_default();
    let ids = |key: &str| {
        template[key].as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
    };
    Some(Template {
        id,
        release: template["release"]
            .as_str()
            .and_then(|it| it.parse().ok())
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
