//! Builds the names and the settings of the container that caches one registry.

use std::collections::HashMap;

use bollard::models::{
    ContainerCreateBody, HostConfig, HostConfigLogConfig, Mount, MountType, MountVolumeOptions,
};
use serde_json::json;
use sha2::{Digest, Sha256};
use skerry_node::host::HOST_ALIAS;

use crate::client::info::EngineInfo;
use crate::config::ProxyConfig;
use crate::containers::restart_policy;
use crate::labels;
use crate::network::proxy;
use crate::network::registry::{INNER_PORT, STORE};
use crate::upstreams::Upstream;

/// The network through which a cache reaches its registry. It is on its clusters' networks besides.
pub const OWN_NETWORK: &str = "bridge";

/// All from which a cache's container is made. Its environment may hold a proxy's password, so it is not `Debug`.
pub struct Definition {
    pub volume: String,
    pub image: String,
    pub environment: Vec<String>,
    pub labels: HashMap<String, String>,
}

/// Returns the name of the volume for a registry's images. It fits into one label of a DNS name.
fn volume_name(home: &str, upstream: &Upstream) -> String {
    let readable: String = upstream.host.replace(['.', ':'], "-").chars().take(30).collect();
    let digest = Sha256::digest(format!("{home} {}", upstream.host));
    format!("skerry-pull-through-{readable}-{}", hex::encode(&digest[..4]))
}

/// Returns the name of the container that has the volume. Every node's `NO_PROXY` has this ending, whenever it was made.
pub fn container_name(volume: &str) -> String {
    format!("{volume}.svc")
}

/// Returns the URL at which nodes reach a registry's cache.
pub fn url(home: &str, upstream: &Upstream) -> String {
    format!("http://{}:{INNER_PORT}", container_name(&volume_name(home, upstream)))
}

impl Definition {
    pub fn new(home: &str, upstream: &Upstream, image: &str, proxy: &ProxyConfig) -> Self {
        let mut environment = vec![
            format!("REGISTRY_PROXY_REMOTEURL={}", upstream.url),
            format!("REGISTRY_HTTP_ADDR=:{INNER_PORT}"),
            format!("REGISTRY_STORAGE_FILESYSTEM_ROOTDIRECTORY={STORE}"),
            // By default a layer goes a week after its download, however often it is used.
            "REGISTRY_PROXY_TTL=0s".into(),
            // The public image is set up for development, with a debug port, a debug log and traces.
            "REGISTRY_HTTP_DEBUG_ADDR=".into(),
            "REGISTRY_LOG_LEVEL=error".into(),
            "OTEL_TRACES_EXPORTER=none".into(),
        ];
        environment.extend(proxy::for_pull_through_cache(proxy));
        let digest = hex::encode(Sha256::digest(json!([image, environment]).to_string()));
        let labels =
            [(labels::HOME, home), (labels::PULL_THROUGH, &upstream.host), (labels::CONFIG_HASH, &digest)];
        Self {
            volume: volume_name(home, upstream),
            image: image.into(),
            environment,
            labels: labels.map(|(key, value)| (key.into(), value.into())).into(),
        }
    }

    pub fn name(&self) -> String {
        container_name(&self.volume)
    }

    /// Returns whether a container that was made from this would do for `other`.
    pub fn is_like(&self, other: &Self) -> bool {
        self.labels.get(labels::CONFIG_HASH) == other.labels.get(labels::CONFIG_HASH)
    }

    /// Returns the request that creates the container. It publishes no port.
    pub fn request(&self, info: &EngineInfo) -> ContainerCreateBody {
        let mut volume_labels = self.labels.clone();
        volume_labels.retain(|key, _| [labels::HOME, labels::PULL_THROUGH].contains(&key.as_str()));
        let store = Mount {
            typ: Some(MountType::VOLUME),
            source: Some(self.volume.clone()),
            target: Some(STORE.into()),
            volume_options: Some(MountVolumeOptions { labels: Some(volume_labels), ..Default::default() }),
            ..Mount::default()
        };
        ContainerCreateBody {
            image: Some(self.image.clone()),
            env: Some(self.environment.clone()),
            labels: Some(self.labels.clone()),
            // After a clean exit, it would not come back with Docker.
            stop_signal: Some("SIGKILL".into()),
            host_config: Some(HostConfig {
                network_mode: Some(OWN_NETWORK.into()),
                mounts: Some(vec![store]),
                // It is on the networks of several clusters, and must not route between them.
                sysctls: Some(HashMap::from([("net.ipv4.ip_forward".into(), "0".into())])),
                cap_drop: Some(vec!["ALL".into()]),
                extra_hosts: info.host().is_gateway.then(|| vec![format!("{HOST_ALIAS}:host-gateway")]),
                log_config: Some(HostConfigLogConfig {
                    typ: Some("json-file".into()),
                    config: Some(HashMap::from([("max-size".into(), "1m".into())])),
                }),
                // The program exits if its registry does not answer, so it would restart endlessly while offline.
                restart_policy: Some(restart_policy::restart_with_docker()),
                ..HostConfig::default()
            }),
            ..ContainerCreateBody::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(home: &str, registry: &str, proxy: &ProxyConfig) -> Definition {
        Definition::new(home, &Upstream::parse_list(registry).unwrap()[0], "registry:3", proxy)
    }

    #[test]
    fn each_home_and_registry_has_a_name_that_dns_takes() {
        let name = |home, registry| of(home, registry, &ProxyConfig::default()).volume;
        assert_ne!(name("one", "a.b.test"), name("other", "a.b.test"));
        assert_ne!(name("one", "a.b.test"), name("one", "a-b.test"));
        assert!(name("one", "123456789012.dkr.ecr.eu-central-1.a-long-name.example.test:5000").len() < 64);
    }

    #[test]
    fn another_proxy_needs_another_container_on_the_same_volume() {
        let proxy = ProxyConfig { https: Some("http://proxy.test:3128".into()), ..ProxyConfig::default() };
        let (direct, proxied) = (of("home", "a.test", &ProxyConfig::default()), of("home", "a.test", &proxy));
        assert!(proxied.environment.contains(&"HTTPS_PROXY=http://proxy.test:3128".into()));
        assert!(!direct.is_like(&proxied) && direct.volume == proxied.volume);
    }
}
