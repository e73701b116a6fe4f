//! Passes the user's proxy settings on to the nodes, which pull images through them.

use crate::endpoint::is_loopback;
use crate::site::Site;

#[derive(Default)]
pub struct Proxy {
    /// `NAME=value` pairs for a node's environment.
    pub variables: Vec<String>,
    pub notice: Option<String>,
}

pub fn for_nodes(site: &Site) -> Proxy {
    from_variables(site, &|name| std::env::var(name).ok())
}

fn from_variables(site: &Site, variable: &dyn Fn(&str) -> Option<String>) -> Proxy {
    let read = |name: &str| {
        [name, &name.to_lowercase()].into_iter().filter_map(variable).find(|value| !value.is_empty())
    };
    let both_cases =
        |name: &str, value: &str| [format!("{name}={value}"), format!("{}={value}", name.to_lowercase())];
    let mut proxy = Proxy::default();
    for name in ["HTTP_PROXY", "HTTPS_PROXY"] {
        match read(name) {
            Some(address) if is_on_loopback(&address) => {
                proxy.notice = Some(format!(
                    "{name} is on loopback, which nodes cannot reach, so they go without it. \
                     If they fail to pull images, set it to an address of this computer that containers can reach."
                ));
            }
            Some(address) => proxy.variables.extend(both_cases(name, &address)),
            None => {}
        }
    }
    if !proxy.variables.is_empty() {
        let ranges = [site.blueprint.subnet, site.setup.pod_range, site.setup.service_range]
            .map(|range| range.to_string());
        let names = [
            &site.control_plane().name,
            "localhost",
            "127.0.0.1",
            ".svc",
            ".svc.cluster",
            ".svc.cluster.local",
        ];
        let direct: Vec<_> = read("NO_PROXY")
            .into_iter()
            .chain(ranges)
            .chain(names.map(String::from))
            .chain(site.spec.docker.registry.map(crate::registry::name))
            .collect();
        proxy.variables.extend(both_cases("NO_PROXY", &direct.join(",")));
    }
    proxy
}

fn is_on_loopback(address: &str) -> bool {
    let with_scheme = if address.contains("://") { address.into() } else { format!("http://{address}") };
    url::Url::parse(&with_scheme).is_ok_and(|url| url.host_str().is_some_and(is_loopback))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Proxy {
        let site = crate::site::example(Default::default(), Default::default());
        from_variables(&site, &|asked| (asked == name).then(|| value.into()))
    }

    #[test]
    fn the_cluster_itself_is_exempt_from_the_proxy() {
        let variables = with("https_proxy", "http://proxy.invalid:3128").variables;
        assert_eq!(variables[0], "HTTPS_PROXY=http://proxy.invalid:3128");
        assert!(
            variables[2].starts_with("NO_PROXY=10.213.4.0/24,10.244.0.0/16,10.96.0.0/16,demo-control-plane,")
        );
    }

    #[test]
    fn a_loopback_proxy_is_left_out_with_a_notice() {
        let proxy = with("HTTP_PROXY", "localhost:3128");
        assert!(proxy.variables.is_empty() && proxy.notice.is_some());
    }
}
