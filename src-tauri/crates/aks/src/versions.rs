//! The Kubernetes releases of one location.

use serde_json::Value;
use skerry_core::capabilities::ReleaseOffer;
use skerry_core::release::Release;

pub struct Versions {
    /// Newest first.
    pub offers: Vec<ReleaseOffer>,
    /// The releases that each exact version can be upgraded to.
    paths: Vec<(String, Vec<Release>)>,
}

impl Versions {
    pub fn read(answer: &Value) -> Self {
        let lines = || answer["values"].as_array().into_iter().flatten();
        let offer = |line: &Value| {
            let plans = line["capabilities"]["supportPlan"].as_array().filter(|plans| !plans.is_empty());
            let obstacle =
                match plans.is_none_or(|plans| plans.iter().any(|plan| plan == "KubernetesOfficial")) {
                    _ if line["isPreview"] == true => Some("it is a preview".into()),
                    true => None,
                    false => Some("it needs the Premium tier".into()),
                };
            Some(ReleaseOffer { release: line["version"].as_str()?.parse().ok()?, obstacle })
        };
        let mut offers: Vec<_> = lines().filter_map(offer).collect();
        offers.sort_by_key(|offer| std::cmp::Reverse(offer.release));
        let path = |(version, patch): (&String, &Value)| {
            let targets = patch["upgrades"].as_array().into_iter().flatten();
            (version.clone(), targets.filter_map(|it| Release::of_version(it.as_str()?)).collect())
        };
        Self {
            offers,
            paths: lines().filter_map(|line| line["patchVersions"].as_object()).flatten().map(path).collect(),
        }
    }

    fn usable(&self) -> impl Iterator<Item = Release> {
        self.offers.iter().filter(|offer| offer.obstacle.is_none()).map(|offer| offer.release)
    }

    pub fn newest(&self) -> Option<Release> {
        self.usable().next()
    }

    /// No release is skipped. A version that is no longer listed can still go to the next one.
    pub fn upgrades(&self, version: &str) -> Vec<Release> {
        let listed = self.paths.iter().find(|(other, _)| other == version.trim_start_matches('v'));
        let next = release(version).map(Release::next);
        self.usable()
            .filter(|to| Some(*to) == next && listed.is_none_or(|(_, targets)| targets.contains(to)))
            .collect()
    }
}

/// AKS writes `1.35` or `1.35.2`.
pub fn release(version: &str) -> Option<Release> {
    Release::of_version(version).or(version.parse().ok())
}
