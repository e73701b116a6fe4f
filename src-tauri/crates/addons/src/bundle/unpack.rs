//! Writes ConfigMaps, which anyone may have made, into folders.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use k8s_openapi::api::core::v1::ConfigMap;
use skerry_core::error::ValueError;
use skerry_core::text::{printable, quoted};

use super::{BUNDLE_KEY, is_plain_path};
use crate::sources::files::{MAX_BYTES, MAX_FILES};

/// The room in an archive for each file's header, long name and padding.
const OVERHEAD_PER_FILE: usize = 4 << 10;
const DAMAGE_REMEDY: &str = "Delete the ConfigMap, and apply the spec with Skerry, which packs it again.";

/// Writes the ConfigMaps of one spec, within one limit for all of them.
#[derive(Default)]
pub struct Unpacker {
    files: usize,
    bytes: u64,
}

impl Unpacker {
    /// Makes `folder`, with a file for each key of the ConfigMap, or for each file of the bundle in it.
    pub fn unpack(&mut self, config_map: &ConfigMap, folder: &Path) -> Result<(), ValueError> {
        std::fs::create_dir(folder).map_err(cannot_unpack)?;
        let texts = config_map.data.iter().flatten().map(|(key, text)| (key, text.as_bytes()));
        let binaries = config_map.binary_data.iter().flatten().map(|(key, bytes)| (key, bytes.0.as_slice()));
        for (key, content) in texts.chain(binaries) {
            if key == BUNDLE_KEY {
                self.unpack_archive(content, folder)?;
            } else {
                self.write(folder, key, content.len() as u64, content)?;
            }
        }
        Ok(())
    }

    fn unpack_archive(&mut self, archive: &[u8], folder: &Path) -> Result<(), ValueError> {
        // The reader keeps a long name in memory, whatever its length.
        let limit = MAX_BYTES + MAX_FILES * OVERHEAD_PER_FILE;
        let mut archive = tar::Archive::new(GzDecoder::new(archive).take(limit as u64));
        for entry in archive.entries().map_err(cannot_unpack)? {
            let entry = entry.map_err(cannot_unpack)?;
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            match entry.header().entry_type() {
                tar::EntryType::Regular => {
                    self.write(folder, path.trim_start_matches("./"), entry.size(), entry)?
                }
                // A folder is made for the files in it.
                tar::EntryType::Directory => {}
                _ => return Err(refusal(&path, "is a link or a device")),
            }
        }
        Ok(())
    }

    fn write(&mut self, folder: &Path, path: &str, size: u64, content: impl Read) -> Result<(), ValueError> {
        if !is_plain_path(path) {
            return Err(refusal(path, "leads outside its folder, or too deep into it"));
        }
        self.files += 1;
        self.bytes = self.bytes.saturating_add(size);
        if self.files > MAX_FILES || self.bytes > MAX_BYTES as u64 {
            return Err(ValueError::new(
                format!("The spec's ConfigMaps hold more than {MAX_FILES} files or 32 MiB."),
                "Serve the largest add-on from a URL or a repository.",
            ));
        }
        let file = folder.join(path);
        std::fs::create_dir_all(file.parent().unwrap_or(folder))
            .and_then(|()| std::io::copy(&mut content.take(size), &mut File::create_new(file)?))
            .map_err(cannot_unpack)
            .and_then(|written| if written == size { Ok(()) } else { Err(refusal(path, "is cut short")) })
    }
}

fn cannot_unpack(error: std::io::Error) -> ValueError {
    ValueError::new(printable(&format!("The ConfigMap cannot be unpacked: {error}.")), DAMAGE_REMEDY)
}

fn refusal(path: &str, cause: &str) -> ValueError {
    ValueError::new(format!("{} in the ConfigMap {cause}.", quoted(path)), DAMAGE_REMEDY)
}
