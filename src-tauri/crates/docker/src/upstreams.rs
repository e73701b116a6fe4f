//! The settings of the pull-through cache: the registries that it stands in front of, and the image that it runs.

use std::net::Ipv4Addr;

use skerry_core::error::ValueError;
use skerry_core::text::quoted;

/// The registries that the word `default` stands for.
///
/// `public.ecr.aws` is not among them, since it refuses the HEAD request with which the cache begins each download.
pub const USUAL_REGISTRIES: [&str; 6] =
    [DOCKER_HUB, "registry.k8s.io", "ghcr.io", "quay.io", "gcr.io", "mcr.microsoft.com"];
const DOCKER_HUB: &str = "docker.io";
const DEFAULT: &str = "default";
/// Each registry takes a container, and an address on every cluster's network.
const MAX_REGISTRIES: usize = 16;
const MAX_HOST_LENGTH: usize = 255;

/// What the user has set for the pull-through cache.
#[derive(Clone, Debug, Default)]
pub struct PullThroughSettings {
    /// The registries to cache. There are none once the cache has been turned off.
    pub upstreams: Vec<Upstream>,
    /// The image that the cache runs, unless that is the local registry's default.
    pub image: Option<String>,
}

/// A registry whose images are cached.
#[derive(Clone, Debug, PartialEq)]
pub struct Upstream {
    /// The registry as the names of its images have it, with any port.
    pub(crate) host: String,
    /// Where it answers.
    pub(crate) url: String,
}

impl Upstream {
    /// Reads a list of `HOST`, `http://HOST`, `HOST=URL` and `default`. An empty one means `default`, and of two
    /// entries for a host the later one counts.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, ValueError> {
        let text = text.to_lowercase();
        let mut entries: Vec<_> =
            text.split(',').flat_map(str::split_whitespace).filter(|entry| !entry.is_empty()).collect();
        if entries.is_empty() {
            entries.push(DEFAULT);
        }
        let expanded = entries
            .into_iter()
            .flat_map(|entry| if entry == DEFAULT { USUAL_REGISTRIES.into() } else { vec![entry] });
        let mut upstreams = Vec::<Self>::new();
        for entry in expanded {
            let upstream = Self::parse(entry)?;
            upstreams.retain(|earlier| earlier.host != upstream.host);
            upstreams.push(upstream);
            if upstreams.len() > MAX_REGISTRIES {
                let message = format!("The pull-through cache takes at most {MAX_REGISTRIES} registries.");
                return Err(ValueError::new(message, "Leave out those that you pull least from."));
            }
        }
        Ok(upstreams)
    }

    fn parse(entry: &str) -> Result<Self, ValueError> {
        if entry.contains('@') {
            // The entry is not quoted, since it may hold a password.
            return Err(ValueError::new(
                "The pull-through cache takes no login, since all clusters share it.",
                "Leave the login out. Pods pull private images with their imagePullSecrets.",
            ));
        }
        let (name, address) = entry.split_once('=').map_or((None, entry), |(name, url)| (Some(name), url));
        let address = address.trim_end_matches('/');
        let (scheme, server) = address.split_once("://").unwrap_or(("https", address));
        let host = name.unwrap_or(server);
        // Without a dot or a port, the first part of an image's name is an account on Docker Hub.
        if !(matches!(scheme, "http" | "https")
            && is_host(server)
            && is_host(host)
            && host.contains(['.', ':']))
        {
            return Err(ValueError::new(
                format!("{} is not a registry.", quoted(entry)),
                "Write it like registry.example.com, http://10.0.0.5:5000 or docker.io=https://mirror.example.com.",
            ));
        }
        if [host, server].iter().any(|host| is_on_loopback(host)) {
            return Err(ValueError::new(
                format!("{} is on loopback, which to a container means itself.", quoted(entry)),
                "Use an address of this computer that containers can reach. A local registry needs no cache.",
            ));
        }
        let server = if server == DOCKER_HUB { "registry-1.docker.io" } else { server };
        Ok(Self { host: host.into(), url: format!("{scheme}://{server}") })
    }
}

/// Returns whether the text is a DNS name or an IPv4 address, with or without a port. It becomes a folder's name.
fn is_host(text: &str) -> bool {
    let (name, port) = text.split_once(':').unwrap_or((text, "443"));
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
    };
    let is_port = port.starts_with(|first| matches!(first, '1'..='9')) && port.parse::<u16>().is_ok();
    text.len() <= MAX_HOST_LENGTH && name.split('.').all(is_label) && is_port
}

fn is_on_loopback(host: &str) -> bool {
    let name = host.split_once(':').map_or(host, |(name, _)| name);
    name == "localhost" || name.parse::<Ipv4Addr>().is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        Upstream::parse_list(text)
            .unwrap()
            .iter()
            .map(|Upstream { host, url }| format!("{host} {url}"))
            .collect()
    }

    #[test]
    fn each_form_names_a_host_and_where_it_answers() {
        assert_eq!(
            read("")[..2],
            ["docker.io https://registry-1.docker.io", "registry.k8s.io https://registry.k8s.io"]
        );
        assert_eq!(
            read("Images.test/, http://10.0.0.5:5000/"),
            ["images.test https://images.test", "10.0.0.5:5000 http://10.0.0.5:5000"]
        );
        let replaced = read("default docker.io=http://mirror:5000");
        assert_eq!(replaced.len(), USUAL_REGISTRIES.len());
        assert_eq!(replaced.last().unwrap(), "docker.io http://mirror:5000");
    }

    #[test]
    fn what_is_no_registry_is_refused_and_a_login_is_not_repeated() {
        let refusal = |text: &str| Upstream::parse_list(text).unwrap_err().message;
        for text in
            ["on", "..", "a.test/team", "ftp://a.test", "a.test:0", "a.test:70000", "a.test=", "a.test=\"b"]
        {
            assert!(refusal(text).contains("is not a registry"), "{text}");
        }
        assert!(refusal("localhost:5001").contains("loopback"));
        assert!(refusal("a.test=http://127.0.0.1:5000").contains("loopback"));
        assert!(!refusal("https://me:hunter2@a.test").contains("hunter2"));
        assert!(
            refusal(&(0..17).map(|index| format!("r{index}.test ")).collect::<String>())
                .contains("at most 16")
        );
    }
}
