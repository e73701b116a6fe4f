//! `load-image` and `registry`: the ways from a local build into a cluster.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::json;
use skerry_core::text::printable;
use skerry_core::{Error, Result};
use skerry_engine::{Approval, Engine, Request};
use tempfile::NamedTempFile;

use crate::args::cluster::LoadImageArgs;
use crate::args::host::RegistryCommand;
use crate::commands::shared::operation::execute;
use crate::platform;
use crate::render::format::{duration_of, table};
use crate::render::output::Output;
use crate::render::prompt::confirm;

const ARCHIVE_ENDINGS: [&str; 3] = [".tar", ".tar.gz", ".tgz"];

/// Copies images and archives of images into a cluster's nodes.
pub async fn load(engine: &Engine, arguments: LoadImageArgs, output: Output) -> Result<()> {
    let mut archives = arguments.archives;
    let mut images = Vec::new();
    for image in arguments.images {
        if is_archive(&image) {
            archives.push(PathBuf::from(image));
        } else {
            images.push(image);
        }
    }
    // Each copy is deleted when it is dropped, so they are kept until the operation has ended.
    let mut copies = Vec::new();
    let mut archive_paths = Vec::new();
    for archive in archives {
        let unreadable = |error| Error::file("read", &archive, error);
        let copy = copy_if_pipe(&archive).map_err(unreadable)?;
        let path = copy.as_ref().map_or(archive.as_path(), NamedTempFile::path);
        archive_paths.push(std::path::absolute(path).map_err(unreadable)?.display().to_string());
        copies.extend(copy);
    }
    let request = Request::Load { name: arguments.name, images, archives: archive_paths };
    let executed = execute(engine, &request, &Approval::default()).await?;
    let name = &executed.plan.cluster;
    let line = match &executed.operation {
        Some(operation) => format!("Loaded into {name} in {}.", duration_of(operation)),
        None => format!("Every node of {name} has that already."),
    };
    executed.report(vec![line], output);
    Ok(())
}

/// Returns whether an argument that should be an image's tag names an archive instead.
fn is_archive(argument: &str) -> bool {
    ARCHIVE_ENDINGS.iter().any(|ending| argument.ends_with(ending)) && Path::new(argument).is_file()
}

/// Copies standard input or a pipe to a temporary file, because an archive is read twice: for its names, and for
/// its content.
fn copy_if_pipe(path: &Path) -> std::io::Result<Option<NamedTempFile>> {
    let mut input: Box<dyn Read> = if path.to_str() == Some("-") {
        Box::new(std::io::stdin())
    } else if platform::is_pipe(path) {
        Box::new(std::fs::File::open(path)?)
    } else {
        return Ok(None);
    };
    let mut copy = NamedTempFile::with_prefix("images-")?;
    std::io::copy(&mut input, &mut copy)?;
    Ok(Some(copy))
}

/// Runs a subcommand of `registry`. Without one, it lists the registries.
pub async fn registry(engine: &Engine, command: Option<RegistryCommand>, output: Output) -> Result<()> {
    match command.unwrap_or(RegistryCommand::List) {
        RegistryCommand::List => {
            let registries = engine.registries().await?;
            let rows = registries.iter().map(|registry| {
                let status = if registry.is_running { "running" } else { "stopped" };
                [format!("localhost:{}", registry.port), status.into(), printable(&registry.image)]
            });
            output.list(&registries, "No local registry. `skerry create --registry` makes one.", || {
                table(["ADDRESS", "STATUS", "IMAGE"], rows)
            });
        }
        RegistryCommand::Delete { port, yes } => {
            if !yes {
                confirm(&format!("Delete the registry at localhost:{port}, with its images?"), "--yes")?;
            }
            engine.delete_registry(port).await?;
            output.result(&json!({"port": port, "deleted": true}), || {
                vec![format!("Deleted the registry at localhost:{port}.")]
            });
        }
    }
    Ok(())
}
