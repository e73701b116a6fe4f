//! containerd's configuration: the user's patches, and where it looks for images.

use serde_json::{Value, json};
use skerry_core::Problem;
use skerry_core::error::{LogError, ValueError};
use skerry_core::spec::docker::DockerOptions;
use skerry_core::text::printable;

/// The path of containerd's configuration in a node.
pub const CONFIG_PATH: &str = "/etc/containerd/config.toml";
/// The folder in which containerd looks up how to reach each registry.
pub(super) const HOSTS_FOLDER: &str = "/etc/containerd/certs.d";
/// The plugin that has the registry settings up to version 2 of the configuration.
const OLDER_PLUGIN: &str = "io.containerd.grpc.v1.cri";

/// Returns whether Skerry writes any file into the hosts folder.
pub(super) fn has_hosts(options: &DockerOptions) -> bool {
    options.registry.is_some() || !options.mirrors.is_empty()
}

/// Returns whether the image's configuration has to be replaced by that from [`config`].
///
/// Scripts for kind write into the hosts folder themselves, so a cluster on a shared network reads it too.
pub fn needs_config(options: &DockerOptions) -> bool {
    has_hosts(options) || !options.containerd_patches.is_empty() || options.network.is_some()
}

/// Returns the path and the text of the hosts file for each of the spec's mirrors.
pub(super) fn mirror_hosts(options: &DockerOptions) -> impl Iterator<Item = (String, String)> {
    options.mirrors.iter().map(|(host, url)| (hosts_path(host), hosts_text(url)))
}

/// Returns the paths and the texts of the hosts files that lead from the host's `port` to a local registry.
///
/// The runtime adds these to a machine's files, since only it knows the registry's `address` on the cluster's network.
pub fn registry_hosts(port: u16, address: &str) -> [(String, String); 2] {
    registry_hosts_paths(port).map(|path| (path, hosts_text(&format!("http://{address}"))))
}

pub(super) fn registry_hosts_paths(port: u16) -> [String; 2] {
    ["localhost", "127.0.0.1"].map(|host| hosts_path(&format!("{host}:{port}")))
}

pub(super) fn hosts_path(host: &str) -> String {
    format!("{HOSTS_FOLDER}/{host}/hosts.toml")
}

fn hosts_text(url: &str) -> String {
    // A path that names the API's version is the API's root, as with a proxy cache.
    let is_root = url.contains("/v2/") || url.ends_with("/v2");
    format!("[host.{}]\ncapabilities = [\"pull\", \"resolve\"]\noverride_path = {is_root}\n", json!(url))
}

/// One of the spec's patches to containerd's configuration.
enum Patch {
    Merge(Value),
    Operations(json_patch::Patch),
}

fn parse(text: &str) -> Result<Patch, ValueError> {
    let error = match toml::from_str(text) {
        Ok(body) => return Ok(Patch::Merge(body)),
        Err(error) => error,
    };
    let operations =
        skerry_core::spec::yaml::data(text).ok().and_then(|data| serde_json::from_value(data).ok());
    operations.map(Patch::Operations).ok_or_else(|| {
        let message = format!("The patch for containerd is not valid TOML: {}.", printable(error.message()));
        ValueError::new(message, "Write TOML to merge, or a list of JSON 6902 operations.")
    })
}

/// Returns the image's configuration, `original`, with the spec's patches and the hosts folder.
///
/// Without the original, only the patches themselves are checked.
pub fn config(original: Option<&str>, options: &DockerOptions) -> Result<String, Problem> {
    let parsed = original.and_then(|text| {
        // The parser's whole error quotes a line of the file, which could hold a registry's password.
        let parsed = toml::from_str(text).map_err(|error| error.message().to_owned());
        parsed.or_log("reading the image's containerd configuration")
    });
    let mut config: Value = parsed.unwrap_or(json!({}));
    for (index, text) in options.containerd_patches.iter().enumerate() {
        let field = format!("spec.docker.containerdPatches[{index}]");
        match parse(text).map_err(|error| error.at(&field))? {
            Patch::Merge(body) => json_patch::merge(&mut config, &body),
            Patch::Operations(_) if original.is_none() => {}
            Patch::Operations(operations) => {
                json_patch::patch(&mut config, &operations).map_err(|error| {
                    let message = format!(
                        "The patch for containerd does not apply: {}.",
                        printable(&error.to_string())
                    );
                    Problem::new(field, message, "Correct or remove it.")
                })?
            }
        }
    }
    let refuse = |message: &str, remedy| Problem::new("spec.docker.containerdPatches", message, remedy);
    let plugin = registry_plugin(&config);
    let registry = &config["plugins"][plugin]["registry"];
    // containerd does not start with both the hosts folder and these older settings.
    let mut logins = registry["configs"].as_object().into_iter().flat_map(|hosts| hosts.values());
    if logins.clone().any(|host| host["auth"].is_object()) || registry["auths"].is_object() {
        return Err(refuse(
            "Skerry cannot honour a registry's login in a patch, since specs are kept in its history.",
            "Mount a Docker config.json that has the login at /var/lib/kubelet/config.json.",
        ));
    }
    let is_older = registry["mirrors"].is_object() || logins.any(|host| host["tls"].is_object());
    if is_older && has_hosts(options) {
        return Err(refuse(
            "containerd cannot have a patch's registry.mirrors or TLS settings beside docker.registry or docker.mirrors.",
            "Move them to docker.mirrors and docker.certificates.",
        ));
    }
    if registry["config_path"].is_null() {
        let folder = if is_older { "" } else { HOSTS_FOLDER };
        json_patch::merge(&mut config, &json!({"plugins": {plugin: {"registry": {"config_path": folder}}}}));
    }
    toml::to_string(&config)
        .map_err(|_| refuse("The patches leave no valid TOML.", "Correct or remove them."))
}

/// Returns the name of the plugin that has the registry settings.
fn registry_plugin(config: &Value) -> &'static str {
    if config["version"].as_u64() > Some(2) { "io.containerd.cri.v1.images" } else { OLDER_PLUGIN }
}

/// Returns a node's configuration such that containerd reads the hosts folder, unless its settings rule that out.
pub(super) fn reading_hosts_folder(present: &str) -> Option<String> {
    let folders = |text: &str| {
        let config: Value = toml::from_str(text).ok()?;
        Some(
            config["plugins"][registry_plugin(&config)]["registry"]["config_path"].as_str().map(String::from),
        )
    };
    let text = match folders(present)? {
        Some(_) => present.into(),
        None => config(Some(present), &DockerOptions::default()).ok()?,
    };
    folders(&text)??.split(':').any(|folder| folder == HOSTS_FOLDER).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ORIGINAL: &str =
        "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\".containerd]\n  snapshotter = \"overlayfs\"\n";
    const MIRROR: &str =
        "[plugins.\"io.containerd.grpc.v1.cri\".registry.mirrors.\"a:5000\"]\nendpoint = [\"http://b\"]";

    fn patched(patch: &str, registry: Option<u16>) -> Result<String, Problem> {
        config(
            Some(ORIGINAL),
            &DockerOptions { containerd_patches: vec![patch.into()], registry, ..Default::default() },
        )
    }

    #[test]
    fn patches_of_both_forms_keep_what_the_public_entrypoint_looks_for() {
        for patch in ["root = \"/x\"", r#"[{"op": "add", "path": "/root", "value": "/x"}]"#] {
            let config = patched(patch, None).unwrap();
            for line in
                ["root = \"/x\"", "snapshotter = \"overlayfs\"", "config_path = \"/etc/containerd/certs.d\""]
            {
                assert!(config.contains(line), "{config}");
            }
        }
    }

    #[test]
    fn what_would_keep_containerd_from_starting_is_refused() {
        assert!(patched(MIRROR, None).unwrap().contains("config_path = \"\""));
        assert!(patched(MIRROR, Some(5001)).is_err());
        let login = "[plugins.\"io.containerd.grpc.v1.cri\".registry.configs.a.auth]\npassword = \"b\"";
        assert!(patched(login, None).unwrap_err().remedy.contains("config.json"));
        assert!(patched("[a", None).unwrap_err().message.contains("not valid TOML"));
        assert!(
            patched("- {op: remove, path: /absent}", None).unwrap_err().message.contains("does not apply")
        );
    }
}
