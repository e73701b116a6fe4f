//! A real registry for the cache to stand in front of, whose downloads are counted.

use std::net::TcpStream;
use std::path::PathBuf;

use crate::support::{Background, Home, free_port, shell, until};

pub struct Upstream {
    /// The `host:port` at which containers reach it.
    pub address: String,
    port: u16,
    log: PathBuf,
    _process: Background,
}

/// How many layers and image configurations have been downloaded.
#[derive(Debug, PartialEq)]
pub struct Downloads {
    pub by_cache: usize,
    pub by_nodes: usize,
}

impl Upstream {
    /// Starts a registry with these further variables. Those that have the same `store` have the same images.
    pub fn start(home: &Home, store: &str, variables: &[(&str, &str)]) -> Self {
        let gateway = shell("docker network inspect bridge -f '{{(index .IPAM.Config 0).Gateway}}'");
        let port = free_port();
        let storage = format!("{{filesystem: {{rootdirectory: {}}}}}", home.path(store).display());
        home.write(
            &format!("{port}.yml"),
            format!("{{version: 0.1, storage: {storage}, http: {{addr: ':{port}'}}}}"),
        );
        let serve = format!("exec docker-registry serve {port}.yml >{port}.log 2>/dev/null");
        let process =
            Background::start(home.command("sh").args(["-c", &serve]).envs(variables.iter().copied()));
        until("the registry", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self {
            address: format!("{gateway}:{port}"),
            port,
            log: home.path(&format!("{port}.log")),
            _process: process,
        }
    }

    /// Pushes an image that has `text` in the file `/text`.
    pub fn push(&self, name: &str, text: &str) {
        let image = format!("127.0.0.1:{}/{name}", self.port);
        shell(&format!(
            "docker run --name pushed --network none $PROBE_IMAGE sh -c 'echo {text} >/text'
             docker commit pushed {image}; docker rm pushed; docker push -q {image}; docker rmi {image}"
        ));
    }

    pub fn downloads(&self) -> Downloads {
        let log = std::fs::read_to_string(&self.log).unwrap();
        let downloads = log.lines().filter(|line| line.contains("\"GET ") && line.contains("/blobs/sha256:"));
        let (by_nodes, by_cache): (Vec<_>, Vec<_>) = downloads.partition(|line| line.contains("containerd/"));
        Downloads { by_cache: by_cache.len(), by_nodes: by_nodes.len() }
    }
}
