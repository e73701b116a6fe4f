//! The user's settings that decide what Docker's provider does. A local connection's account has them under their names.

use skerry_cloud::account::Settings;
use skerry_core::error::LogError;
use skerry_docker::{DockerProvider, PullThroughSettings, Upstream};

pub const NODE_IMAGE: &str = "node-image";
pub const PULL_THROUGH_CACHE: &str = "pull-through-cache";
pub const PULL_THROUGH_REGISTRIES: &str = "pull-through-registries";
pub const PULL_THROUGH_IMAGE: &str = "pull-through-image";
pub const ALL: [&str; 4] = [NODE_IMAGE, PULL_THROUGH_CACHE, PULL_THROUGH_REGISTRIES, PULL_THROUGH_IMAGE];

/// Returns the provider with these settings, of which none is empty.
pub fn apply(provider: DockerProvider, settings: &Settings) -> DockerProvider {
    let provider = provider.preferring_image(settings.get(NODE_IMAGE).cloned());
    match settings.get(PULL_THROUGH_CACHE).map(String::as_str) {
        None => provider,
        Some("on") => {
            let registries = settings.get(PULL_THROUGH_REGISTRIES).map_or("", String::as_str);
            let upstreams = Upstream::parse_list(registries).map_err(|error| error.message);
            provider.pulling_through(PullThroughSettings {
                upstreams: upstreams.or_log("reading the registries to cache").unwrap_or_default(),
                image: settings.get(PULL_THROUGH_IMAGE).cloned(),
            })
        }
        // It may have been on, so nodes may still have to be told that it has gone.
        Some(_) => provider.pulling_through(PullThroughSettings::default()),
    }
}
