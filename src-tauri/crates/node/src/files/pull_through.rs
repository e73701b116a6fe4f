//! The files that have a node's containerd pull through a cache.
//!
//! They are no part of a machine's settings, so a runtime brings them up to date before each boot.

use std::collections::BTreeMap;

use serde_json::json;

use super::containerd::{self, CONFIG_PATH, HOSTS_FOLDER};
use super::file_set::FileSet;
use crate::context::ClusterContext;
use crate::topology::NodeIdentity;

/// The folder whose files [`changes`] has to know.
pub const CONTAINERD_FOLDER: &str = "/etc/containerd";
/// The line by which these hosts files are told from the spec's mirrors, and from the user's own.
const HEADER: &str = "# Skerry's pull-through cache. This file is written anew at each start.\n";
/// The name under which containerd looks for a registry that has no folder of its own.
const ANY_HOST: &str = "_default";

/// The way to one registry's images.
pub struct Route {
    /// The registry as the names of its images have it.
    pub host: String,
    /// Where the registry itself answers.
    pub registry_url: String,
    /// Where its cache does.
    pub cache_url: String,
}

impl Route {
    /// The cache may not resolve tags, since it answers with the last digest that it knew whenever the registry refuses
    /// it. containerd before 2.1 ignores the timeout.
    fn hosts_text(&self) -> String {
        format!(
            "{HEADER}server = {}\n\n[host.{}]\ncapabilities = [\"pull\"]\ndial_timeout = \"1s\"\n",
            json!(self.registry_url),
            json!(self.cache_url)
        )
    }
}

/// Returns the files to write so that the node has these routes and no others. `present` has the text of each file in
/// its [`CONTAINERD_FOLDER`], by its path.
///
/// A registry that anything else has set up is left as it is, and nothing is written through a mount.
pub fn changes(
    present: &BTreeMap<String, String>,
    routes: &[Route],
    context: &ClusterContext,
    node: &NodeIdentity,
) -> FileSet {
    let is_mounted = |path: &str| context.spec.mounts(node.pool()).iter().any(|mount| mount.covers(path));
    let is_set_up = |host: &str| {
        let folder = format!("{HOSTS_FOLDER}/{host}/");
        present
            .iter()
            .any(|(path, text)| path.starts_with(&folder) && !text.is_empty() && !text.starts_with(HEADER))
    };
    // A file cannot be removed from a machine that does not run, but an empty one has no effect.
    let earlier = present.iter().filter(|(_, text)| text.starts_with(HEADER));
    let mut wanted: BTreeMap<_, _> = earlier.map(|(path, _)| (path.clone(), String::new())).collect();

    let mut routes: Vec<_> = routes.iter().collect();
    routes.retain(|route| {
        !is_set_up(&route.host) && !is_set_up(ANY_HOST) && !is_mounted(&containerd::hosts_path(&route.host))
    });
    if !routes.is_empty()
        && let Some(config) = present.get(CONFIG_PATH).and_then(|text| containerd::reading_hosts_folder(text))
    {
        wanted.insert(CONFIG_PATH.into(), config);
        wanted.extend(routes.iter().map(|route| (containerd::hosts_path(&route.host), route.hosts_text())));
    }
    let mut files = FileSet::default();
    for (path, text) in wanted {
        if present.get(&path) != Some(&text) && !is_mounted(&path) {
            files.add(path, text);
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::example_context;

    const HOSTS: &str = "/etc/containerd/certs.d/a.test/hosts.toml";

    /// The files of one node, which has an image's configuration at first.
    struct Node {
        context: ClusterContext,
        files: BTreeMap<String, String>,
    }

    impl Node {
        fn with(files: &[(&str, &str)]) -> Self {
            let files = [(CONFIG_PATH, "version = 2\n")].iter().chain(files);
            let files = files.map(|(path, text)| ((*path).into(), (*text).into())).collect();
            Self { context: example_context(), files }
        }

        /// Gives the node routes to these hosts, and returns the paths that were written.
        fn route(&mut self, hosts: &[&str]) -> Vec<String> {
            let route = |host: &&str| Route {
                host: (*host).into(),
                registry_url: format!("https://{host}"),
                cache_url: "http://cache:5000".into(),
            };
            let routes: Vec<_> = hosts.iter().map(route).collect();
            let written = changes(&self.files, &routes, &self.context, &self.context.control_plane());
            self.files.extend(written.iter().map(|file| (file.path.clone(), file.content.clone())));
            written.iter().map(|file| file.path.clone()).collect()
        }
    }

    #[test]
    fn a_route_is_written_once_and_emptied_when_it_goes() {
        let mut node = Node::with(&[]);
        assert_eq!(node.route(&[]), [""; 0]);
        assert_eq!(node.route(&["a.test"]), [HOSTS, CONFIG_PATH]);
        assert!(node.files[CONFIG_PATH].contains(HOSTS_FOLDER));
        assert_eq!(node.route(&["a.test"]), [""; 0]);
        assert_eq!(node.route(&[]), [HOSTS]);
        assert_eq!(node.files[HOSTS], "");
        assert_eq!(node.route(&["a.test"]), [HOSTS]);
    }

    #[test]
    fn what_the_user_has_set_up_is_left_alone() {
        let registry = "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\".registry";
        for file in [
            (HOSTS, "[host.\"https://mirror.test\"]"),
            ("/etc/containerd/certs.d/a.test/ca.crt", "a certificate"),
            ("/etc/containerd/certs.d/_default/hosts.toml", "[host.\"https://mirror.test\"]"),
            (CONFIG_PATH, &format!("{registry}.mirrors.\"b.test\"]\nendpoint = []")),
            (CONFIG_PATH, &format!("{registry}]\nconfig_path = \"/elsewhere\"")),
            (CONFIG_PATH, "[not TOML"),
        ] {
            assert_eq!(Node::with(&[file]).route(&["a.test"]), [""; 0], "{file:?}");
        }
        let mut node = Node::with(&[]);
        node.context.spec.docker.mounts.push("/mine:/etc/containerd/certs.d".parse().unwrap());
        assert_eq!(node.route(&["a.test"]), [""; 0]);
    }
}
