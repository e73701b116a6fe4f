//! Which releases AKS supports, and the upgrades that follow from that.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::resources::minor;

const OLDEST_LISTED: u64 = 33;

/// The minors with community support. Older ones need long-term support, and the next is a preview.
pub struct Calendar(pub RangeInclusive<u64>);

impl Default for Calendar {
    fn default() -> Self {
        Self(OLDEST_LISTED..=35)
    }
}

fn has_long_term_support(cluster: &Value) -> bool {
    cluster["properties"]["supportPlan"] == "AKSLongTermSupport"
}

impl Calendar {
    pub fn listing(&self) -> Value {
        let line = |minor: u64| {
            let plans = ["AKSLongTermSupport"].into_iter();
            let plans = plans.chain((minor >= *self.0.start()).then_some("KubernetesOfficial"));
            json!({
                "version": format!("1.{minor}"),
                "isPreview": minor > *self.0.end(),
                "capabilities": {"supportPlan": plans.collect::<Value>()},
                "patchVersions": {format!("1.{minor}.2"): {"upgrades": [format!("1.{}.2", minor + 1)]}},
            })
        };
        json!({"values": (OLDEST_LISTED..=self.0.end() + 1).map(line).collect::<Value>()})
    }

    pub fn supports(&self, cluster: &Value) -> bool {
        has_long_term_support(cluster) || self.0.contains(&minor(&cluster["properties"]["kubernetesVersion"]))
    }

    /// Long-term support may skip releases. Any other cluster goes to the oldest later one that is supported.
    pub fn upgrades(&self, cluster: &Value) -> Vec<u64> {
        let later = minor(&cluster["properties"]["kubernetesVersion"]) + 1..=*self.0.end();
        if has_long_term_support(cluster) {
            later.collect()
        } else {
            later.filter(|minor| self.0.contains(minor)).take(1).collect()
        }
    }

    /// It lists patches and previews too.
    pub fn upgrade_profile(&self, cluster: &Value) -> Value {
        let from = minor(&cluster["properties"]["kubernetesVersion"]);
        let minors = [from]
            .into_iter()
            .chain(self.upgrades(cluster))
            .chain((from == *self.0.end()).then_some(from + 1));
        let upgrade = |minor: u64| json!({"kubernetesVersion": format!("1.{minor}.3"), "isPreview": minor > *self.0.end()});
        let control_plane = json!({
            "kubernetesVersion": format!("1.{from}.2"),
            "osType": "Linux",
            "upgrades": minors.map(upgrade).collect::<Value>(),
        });
        json!({"name": "default", "properties": {"controlPlaneProfile": control_plane, "agentPoolProfiles": []}})
    }
}
