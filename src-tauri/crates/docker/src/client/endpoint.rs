//! Finds Docker's address in the order that the docker CLI does.

use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};
use skerry_core::error::LogError;
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Result};

use crate::config::EndpointConfig;

/// An address at which Docker may answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    pub address: String,
    /// The setting that chose the address, such as `DOCKER_HOST`. It is `None` for a well-known socket.
    pub chosen_by: Option<String>,
}

/// Returns the addresses to try, best first. If the user has chosen one, it is the only candidate.
pub fn candidates(settings: &EndpointConfig) -> Result<Vec<Endpoint>> {
    if let Some(address) = settings.docker_host.clone() {
        return Ok(vec![Endpoint { address, chosen_by: Some("DOCKER_HOST".into()) }]);
    }
    let config =
        settings.docker_config.as_ref().map_or_else(|| settings.user_home.join(".docker"), PathBuf::from);
    let context = settings
        .docker_context
        .clone()
        .or_else(|| read_field(&config.join("config.json"), "/currentContext"));
    if let Some(context) = context.filter(|context| !matches!(context.as_str(), "" | "default")) {
        return Ok(vec![of_context(&config, &context)?]);
    }
    let addresses = well_known(&settings.user_home, settings.runtime_dir.clone());
    Ok(addresses.into_iter().map(|address| Endpoint { address, chosen_by: None }).collect())
}

/// Returns the endpoint of a Docker context. `config` is the folder of the docker CLI's settings.
fn of_context(config: &Path, context: &str) -> Result<Endpoint> {
    let digest = hex::encode(Sha256::digest(context));
    let meta = config.join("contexts/meta").join(digest).join("meta.json");
    let address = read_field(&meta, "/Endpoints/docker/Host").ok_or_else(|| {
        Error::new(Code::EngineUnavailable, format!("The Docker context {} does not exist.", quoted(context)))
            .remedy("Choose another with `docker context use`.")
    })?;
    Ok(Endpoint { address, chosen_by: Some(format!("the Docker context {}", quoted(context))) })
}

/// Returns the text at a JSON pointer in a file. Like the docker CLI, it skips a file that it cannot read.
fn read_field(path: &Path, pointer: &str) -> Option<String> {
    let doing = format!("reading {}", path.display());
    let bytes = skerry_files::read(path).or_debug(&doing)?;
    let text =
        skerry_core::spec::file::encoding::decode(&bytes).map_err(|_| "it is not text").or_debug(&doing)?;
    let document: Value = serde_json::from_str(&text).or_debug(&doing)?;
    Some(document.pointer(pointer)?.as_str()?.into())
}

/// Returns the addresses at which the common distributions of Docker listen.
fn well_known(user_home: &Path, runtime_dir: Option<String>) -> Vec<String> {
    if cfg!(windows) {
        return vec!["npipe:////./pipe/docker_engine".into()];
    }
    let in_home = [
        ".docker/run/docker.sock",
        ".docker/desktop/docker.sock",
        ".colima/default/docker.sock",
        ".config/colima/default/docker.sock",
        ".orbstack/run/docker.sock",
        ".rd/docker.sock",
    ];
    // Podman comes last, only so that it is recognised by name.
    let in_runtime = |name: &str| runtime_dir.as_ref().map(|dir| Path::new(dir).join(name));
    std::iter::once(PathBuf::from("/var/run/docker.sock"))
        .chain(in_runtime("docker.sock"))
        .chain(in_home.map(|path| user_home.join(path)))
        .chain(in_runtime("podman/podman.sock"))
        .map(|path| format!("unix://{}", path.display()))
        .collect()
}

impl Endpoint {
    /// Returns the path of the socket, if the address is that of a Unix socket.
    pub fn socket_path(&self) -> Option<&Path> {
        self.address.strip_prefix("unix://").map(Path::new)
    }

    /// Returns whether Docker Desktop may be behind the address. Only on Linux does it have a socket of its own.
    pub fn may_be_desktop(&self) -> bool {
        !cfg!(target_os = "linux") || self.address.contains("/.docker/desktop/")
    }

    /// Refuses a Docker on another computer, whose loopback ports would be out of reach.
    pub fn require_local(&self) -> Result<()> {
        if self.socket_path().is_some() || self.address.starts_with("npipe://") {
            return Ok(());
        }
        let url =
            url::Url::parse(&self.address).ok().filter(|url| matches!(url.scheme(), "tcp" | "http" | "ssh"));
        let Some(url) = url else {
            return Err(Error::new(Code::EngineUnavailable, format!("{self} is not a Docker address."))
                .remedy("Write it like unix:///var/run/docker.sock."));
        };
        if url.scheme() != "ssh" && url.host_str().is_some_and(is_loopback) {
            return Ok(());
        }
        let message =
            format!("The Docker engine at {self} is remote, and Skerry only runs clusters on this computer.");
        Err(Error::new(Code::EngineUnsupported, message)
            .remedy("Unset DOCKER_HOST, or switch to a local engine with `docker context use default`."))
    }
}

/// Returns whether the host of a URL is `localhost` or a loopback address.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

impl std::fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.chosen_by {
            Some(source) => write!(formatter, "{} (from {source})", self.address),
            None => formatter.write_str(&self.address),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addresses(variables: &[(&str, &str)], home: &Path) -> Result<Vec<String>> {
        let variable =
            |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        let settings = EndpointConfig {
            user_home: home.into(),
            ..crate::config::Config::from_variables(&variable).endpoint
        };
        Ok(candidates(&settings)?.into_iter().map(|endpoint| endpoint.address).collect())
    }

    #[test]
    fn the_variable_beats_the_context_which_beats_known_sockets() {
        let home = tempfile::tempdir().unwrap();
        let known =
            addresses(&[("XDG_RUNTIME_DIR", "/run/user/7"), ("DOCKER_HOST", "")], home.path()).unwrap();
        assert_eq!(known[..2], ["unix:///var/run/docker.sock", "unix:///run/user/7/docker.sock"]);

        // The folder is named by the SHA-256 of "colima".
        let meta = ".docker/contexts/meta/f24fd3749c1368328e2b149bec149cb6795619f244c5b584e844961215dadd16";
        std::fs::create_dir_all(home.path().join(meta)).unwrap();
        let endpoint = r#"{"Endpoints": {"docker": {"Host": "unix:///colima.sock"}}}"#;
        std::fs::write(home.path().join(meta).join("meta.json"), endpoint).unwrap();
        std::fs::write(home.path().join(".docker/config.json"), "\u{feff}{\"currentContext\": \"colima\"}")
            .unwrap();
        assert_eq!(addresses(&[], home.path()).unwrap(), ["unix:///colima.sock"]);
        assert_eq!(addresses(&[("DOCKER_HOST", "unix:///a")], home.path()).unwrap(), ["unix:///a"]);
        let missing = addresses(&[("DOCKER_CONTEXT", "gone")], home.path()).unwrap_err();
        assert_eq!(missing.message, "The Docker context “gone” does not exist.");
    }

    #[test]
    fn remote_engines_are_recognised_without_dialling() {
        let verdict = |address: &str| {
            Endpoint { address: address.into(), chosen_by: None }.require_local().map_err(|error| error.code)
        };
        assert_eq!(verdict("tcp://localhost:2375"), Ok(()));
        assert_eq!(verdict("tcp://[::1]:2375"), Ok(()));
        assert_eq!(verdict("npipe:////./pipe/docker_engine"), Ok(()));
        assert_eq!(verdict("tcp://build.invalid:2376"), Err(Code::EngineUnsupported));
        assert_eq!(verdict("ssh://me@localhost"), Err(Code::EngineUnsupported));
        assert_eq!(verdict("/var/run/docker.sock"), Err(Code::EngineUnavailable));
    }
}
