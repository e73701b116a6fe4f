//! The Kubernetes releases of one location, and those that a cluster can be upgraded to.

use std::collections::BTreeSet;

use serde_json::Value;
use skerry_core::provider::ReleaseOffer;
use skerry_core::spec::values::Release;

/// The releases that AKS has in one location.
pub struct Versions {
    /// The releases, newest first.
    pub offers: Vec<ReleaseOffer>,
    /// Whether the account may not read the list, which takes a role on the whole subscription.
    pub are_hidden: bool,
    /// The releases that each exact version can be upgraded to.
    paths: Vec<(String, Vec<Release>)>,
}

impl Versions {
    /// The list for an account that may not read it.
    pub const HIDDEN: Self = Self { offers: Vec::new(), are_hidden: true, paths: Vec::new() };

    /// Reads the body of a location's `kubernetesVersions`.
    pub fn read(body: &Value) -> Self {
        let lines = || body["values"].as_array().into_iter().flatten();
        let offer = |line: &Value| {
            let obstacle = blocker(line).map(String::from);
            Some(ReleaseOffer { release: line["version"].as_str()?.parse().ok()?, obstacle })
        };
        let mut offers: Vec<_> = lines().filter_map(offer).collect();
        offers.sort_by_key(|offer| std::cmp::Reverse(offer.release));
        let path = |(version, patch): (&String, &Value)| {
            let targets = patch["upgrades"].as_array().into_iter().flatten();
            (version.clone(), targets.filter_map(|target| Release::of_version(target.as_str()?)).collect())
        };
        Self {
            offers,
            are_hidden: false,
            paths: lines().filter_map(|line| line["patchVersions"].as_object()).flatten().map(path).collect(),
        }
    }

    fn usable(&self) -> impl Iterator<Item = Release> {
        self.offers.iter().filter(|offer| offer.obstacle.is_none()).map(|offer| offer.release)
    }

    /// Returns the newest release that a new cluster can have.
    pub fn newest(&self) -> Option<Release> {
        self.usable().next()
    }

    /// Returns whether the list has the release, but a new cluster cannot have it.
    pub fn has_blocker(&self, release: Release) -> bool {
        self.offers.iter().any(|offer| offer.release == release && offer.obstacle.is_some())
    }

    /// Returns the upgrades of a cluster that has no upgrade profile: the next release, or from one that is out of
    /// support the oldest that is supported.
    pub fn upgrades(&self, version: &str) -> Vec<Release> {
        let Some(from) = release(version) else { return Vec::new() };
        let listed = self.paths.iter().find(|(other, _)| other == version.trim_start_matches('v'));
        let is_open =
            |to: &Release| *to != from.next() || listed.is_none_or(|(_, targets)| targets.contains(to));
        self.usable().filter(|to| *to > from).min().filter(is_open).into_iter().collect()
    }
}

/// Returns the reason why a new cluster cannot have a release of the list, if there is one.
fn blocker(line: &Value) -> Option<&'static str> {
    let plans = line["capabilities"]["supportPlan"].as_array().filter(|plans| !plans.is_empty());
    if line["isPreview"] == true {
        Some("it is a preview")
    } else if plans.is_some_and(|plans| !plans.iter().any(|plan| plan == "KubernetesOfficial")) {
        Some("it needs the Premium tier")
    } else {
        None
    }
}

/// Returns the later releases in a cluster's upgrade profile, oldest first, or `None` if the JSON is no profile.
pub fn in_profile(profile: &Value, from: Option<Release>) -> Option<Vec<Release>> {
    let control_plane = profile["properties"].get("controlPlaneProfile")?;
    let listed = control_plane["upgrades"].as_array().into_iter().flatten();
    let releases: BTreeSet<_> = listed
        .filter(|upgrade| upgrade["isPreview"] != true)
        .filter_map(|upgrade| release(upgrade["kubernetesVersion"].as_str()?))
        .collect();
    Some(releases.into_iter().filter(|to| Some(*to) > from).collect())
}

/// Returns the release of a version, which AKS writes as `1.35` or as `1.35.2`.
pub fn release(version: &str) -> Option<Release> {
    Release::of_version(version).or(version.parse().ok())
}
