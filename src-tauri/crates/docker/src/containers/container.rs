//! Copies files into and out of containers, and has the settings that several kinds of them share.

use std::io::Read;

use bollard::Docker;
use bollard::models::{HostConfigLogConfig, Mount, MountBindOptions, MountType};
use bollard::query_parameters::{DownloadFromContainerOptions, UploadToContainerOptions};
use futures::TryStreamExt;
use skerry_core::Result;
use skerry_node::files::FileSet;
use skerry_node::topology;

use crate::client::errors::{DockerResult, in_time};

pub async fn read_file(docker: &Docker, container: &str, path: &str) -> Result<Option<String>> {
    let options = DownloadFromContainerOptions { path: path.into() };
    let (job, chunks) = (format!("read {path}"), docker.download_from_container(container, Some(options)));
    let reading = async { chunks.map_ok(Vec::from).try_concat().await.if_present().to(&job) };
    let Some(archive) = in_time(&job, reading).await? else { return Ok(None) };
    let mut archive = tar::Archive::new(archive.as_slice());
    let entry = archive.entries().ok().and_then(|mut entries| entries.next()?.ok());
    let mut text = String::new();
    Ok(entry.and_then(|mut entry| entry.read_to_string(&mut text).ok()).map(|_| text))
}

pub async fn upload(docker: &Docker, name: &str, files: &FileSet) -> Result<()> {
    let options = UploadToContainerOptions { path: "/".into(), ..UploadToContainerOptions::default() };
    let archive = bollard::body_full(files.archive()?.into());
    docker.upload_to_container(name, Some(options), archive).await.to(&format!("copy files to {name}"))
}

/// Skerry reads a container's console from its log, which the engine's default driver may discard or expire.
pub fn readable_log() -> HostConfigLogConfig {
    HostConfigLogConfig { typ: Some("json-file".into()), config: None }
}

pub fn api_port_key() -> String {
    format!("{}/tcp", topology::API_PORT)
}

pub fn bind_mount(mount: &skerry_core::spec::docker::mount::Mount) -> Mount {
    let propagation = mount.propagation.and_then(|name| name.parse().ok());
    Mount {
        typ: Some(MountType::BIND),
        source: Some(mount.source.clone()),
        target: Some(mount.target.clone()),
        read_only: Some(mount.is_read_only),
        bind_options: Some(MountBindOptions { propagation, ..Default::default() }),
        ..Mount::default()
    }
}
