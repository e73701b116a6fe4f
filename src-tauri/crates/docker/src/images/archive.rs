//! Image archives, as `docker save` and OCI tools write them, plain or gzipped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use serde_json::Value;
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Result};

use crate::images::reference::{Image, full_name};

const LARGEST_INDEX: u64 = 4 << 20;

pub fn unreadable(path: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::Invalid,
        format!(
            "The archive {} cannot be read: {}.",
            quoted(path),
            skerry_core::text::printable(&cause.to_string())
        ),
    )
    .remedy("Name a file that `docker save NAME:TAG` wrote, plain or gzipped.")
}

fn open(path: &str) -> io::Result<(BufReader<File>, bool)> {
    if !std::fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut file = BufReader::new(skerry_files::open(path)?);
    let is_gzipped = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok((file, is_gzipped))
}

/// The tar itself.
pub fn content(path: &str) -> io::Result<Box<dyn Read + Send>> {
    Ok(match open(path)? {
        (file, true) => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        (file, false) => Box::new(file),
    })
}

pub fn images(path: &str) -> Result<Vec<Image>> {
    let opened = open(path).map_err(|error| unreadable(path, error))?;
    let listing = || match opened {
        (_, true) => named(tar::Archive::new(content(path)?).entries()?),
        (file, false) => named(tar::Archive::new(file).entries_with_seek()?),
    };
    match listing() {
        Ok(images) if images.is_empty() => Err(unreadable(path, "it holds no image with a name")),
        // The tar library's message would quote the file's bytes.
        other => other.map_err(|_| unreadable(path, "it is no whole archive of images")),
    }
}

fn named<R: Read>(entries: tar::Entries<R>) -> io::Result<Vec<Image>> {
    let (mut of_docker, mut of_oci) = (Vec::new(), Vec::new());
    for entry in entries {
        let entry = entry?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned();
        if name != "manifest.json" && name != "index.json" {
            continue;
        }
        let index: Value = serde_json::from_reader(entry.take(LARGEST_INDEX))?;
        for image in index.as_array().into_iter().flatten() {
            let config = image["Config"].as_str().unwrap_or_default().trim_end_matches(".json");
            let id = format!("sha256:{}", config.rsplit(['/', ':']).next().unwrap_or_default());
            let tags = image["RepoTags"].as_array().into_iter().flatten().filter_map(Value::as_str);
            of_docker.extend(tags.map(|tag| Image { name: full_name(tag), id: id.clone() }));
        }
        of_oci.extend(index["manifests"].as_array().into_iter().flatten().filter_map(|manifest| {
            let name = full_name(manifest["annotations"]["io.containerd.image.name"].as_str()?);
            Some(Image { name, id: manifest["digest"].as_str()?.into() })
        }));
    }
    // containerd goes by the index where there is one.
    Ok(if of_oci.is_empty() { of_docker } else { of_oci })
}
