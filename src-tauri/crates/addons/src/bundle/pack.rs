//! Packs the local files of a spec's add-ons, and points the spec at the result.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use skerry_core::error::ValueError;
use skerry_core::spec::addon::{Addon, ConfigMapPath, is_url};
use skerry_core::spec::{Spec, addon_field};
use skerry_core::{Code, Error, Problem, Result};

use super::{BUNDLE_KEY, MAX_DEPTH, contents, is_plain_path};
use crate::digest::digest;
use crate::sources::files::{MAX_BYTES, MAX_FILES, read_bytes, unreadable};

/// The label of a bundle's ConfigMap. Its value is the name of the cluster or the ready pool.
pub const BUNDLE_LABEL: &str = "skerry.dev/bundle";
/// A ConfigMap holds 1 MiB, its keys included.
const MAX_ARCHIVE_BYTES: usize = 1000 << 10;
const DIGITS_IN_NAME: usize = 12;
const SIZE_REMEDY: &str =
    "Serve the largest from a URL or a repository, or keep unneeded files out of its folder.";

/// The local files of a spec's add-ons. The same files always give the same bundle, wherever they lie.
#[derive(Clone, PartialEq)]
pub struct Bundle {
    /// The name of its ConfigMap, which ends in a digest of the files.
    pub name: String,
    /// The files, as a compressed tar archive.
    pub archive: Vec<u8>,
    owner: String,
}

impl Bundle {
    /// Returns the ConfigMap that the spec now names.
    pub fn config_map(&self) -> ConfigMap {
        ConfigMap {
            metadata: ObjectMeta {
                name: Some(self.name.clone()),
                labels: Some([(BUNDLE_LABEL.into(), self.owner.clone())].into()),
                ..ObjectMeta::default()
            },
            binary_data: Some([(BUNDLE_KEY.into(), ByteString(self.archive.clone()))].into()),
            immutable: Some(true),
            data: None,
        }
    }
}

/// Packs all files of this computer that the spec's add-ons name, and replaces their paths by places in the bundle's
/// ConfigMap. `owner` is the name of the cluster or the ready pool. Without such files there is no bundle, and on an error
/// the spec stays as it is.
pub fn bundle(owner: &str, spec: &mut Spec) -> Result<Option<Bundle>> {
    let mut packer = Packer::default();
    for (index, addon) in spec.addons.iter().enumerate() {
        packer.add(&addon_field(index), addon);
    }
    if !packer.problems.is_empty() {
        return Err(Error::invalid(packer.problems));
    }
    let Some(largest) = packer.locations.iter().max_by_key(|location| location.bytes) else {
        return Ok(None);
    };
    let cannot_pack =
        |error| Error::new(Code::Storage, format!("The add-ons' files could not be packed: {error}."));
    let tar = tar_of(&packer.files).map_err(cannot_pack)?;
    let archive = compressed(&tar).map_err(cannot_pack)?;
    if archive.len() > MAX_ARCHIVE_BYTES {
        let message = format!(
            "Compressed, the add-ons' files take {} KiB, and a hub takes {} KiB. These are the largest.",
            archive.len().div_ceil(1 << 10),
            MAX_ARCHIVE_BYTES >> 10
        );
        return Err(Error::invalid(vec![Problem::new(&largest.field, message, SIZE_REMEDY)]));
    }

    let name = format!("{owner}-files-{}", &digest(&tar)[..DIGITS_IN_NAME]);
    let local =
        spec.addons.iter_mut().flat_map(Addon::locations_mut).filter(|location| !is_url(location.text));
    for (location, packed) in local.zip(packer.locations) {
        *location.text = ConfigMapPath { name: name.clone(), path: packed.path }.to_string();
    }
    Ok(Some(Bundle { name, archive, owner: owner.into() }))
}

/// A location whose files are in the archive.
struct PackedLocation {
    field: String,
    /// Its path in the archive.
    path: String,
    bytes: usize,
}

#[derive(Default)]
struct Packer {
    /// The content of each file, by its path in the archive.
    files: BTreeMap<String, Vec<u8>>,
    bytes: usize,
    /// The local locations, in the order of the spec.
    locations: Vec<PackedLocation>,
    problems: Vec<Problem>,
}

impl Packer {
    /// Adds an add-on's files in a folder of its name, in which they lie to each other as they do here.
    fn add(&mut self, addon_field: &str, addon: &Addon) {
        let mut found = Vec::new();
        for location in addon.locations().into_iter().filter(|location| !is_url(&location.text)) {
            let field = format!("{addon_field}.{}", location.field);
            match contents::of(location.kind, &location.text) {
                Ok(contents) => found.push((field, PathBuf::from(location.text), contents)),
                Err(error) => self.problems.push(error.at(field)),
            }
        }
        let folders = found.iter().flat_map(|(_, path, contents)| {
            contents.keys().filter_map(|file| file.parent()).chain(path.is_dir().then_some(path.as_path()))
        });
        let Some(top) = folders.reduce(common_folder) else { return };
        for (field, path, contents) in &found {
            let in_archive = |path: &Path| archive_path(&addon.name, top, path);
            let bytes: Result<usize, _> =
                contents.iter().map(|(file, source)| self.add_file(in_archive(file)?, source)).sum();
            match bytes
                .and_then(|bytes| Ok(PackedLocation { field: field.clone(), path: in_archive(path)?, bytes }))
            {
                Ok(packed) => self.locations.push(packed),
                Err(error) => self.problems.push(error.at(field)),
            }
        }
    }

    /// Adds one file, and returns its size.
    fn add_file(&mut self, path: String, source: &Path) -> Result<usize, ValueError> {
        if let Some(content) = self.files.get(&path) {
            return Ok(content.len());
        }
        let content = read_bytes(source)?;
        let bytes = content.len();
        if self.files.len() == MAX_FILES || self.bytes + bytes > MAX_BYTES {
            let message = format!(
                "With these, the add-ons have more than {MAX_FILES} files or 32 MiB to take to the hub."
            );
            return Err(ValueError::new(message, SIZE_REMEDY));
        }
        self.bytes += bytes;
        self.files.insert(path, content);
        Ok(bytes)
    }
}

/// Returns the deepest folder that holds both. For two drives that is the empty path.
fn common_folder<'a>(one: &'a Path, other: &'a Path) -> &'a Path {
    one.ancestors().find(|folder| other.starts_with(folder)).unwrap_or(Path::new(""))
}

fn archive_path(addon: &str, top: &Path, path: &Path) -> Result<String, ValueError> {
    let parts: Option<Vec<_>> =
        path.strip_prefix(top).unwrap_or(path).iter().map(|part| part.to_str()).collect();
    parts.map(|parts| [vec![addon], parts].concat().join("/")).filter(|path| is_plain_path(path)).ok_or_else(
        || {
            let remedy = format!(
                "Keep the add-on's files on one drive, under {MAX_DEPTH} folders deep, with plain names."
            );
            unreadable(path, "its path cannot be taken to a hub", &remedy)
        },
    )
}

/// Writes the archive without times or owners, which would differ between two checkouts.
fn tar_of(files: &BTreeMap<String, Vec<u8>>) -> std::io::Result<Vec<u8>> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        builder.append_data(&mut header, path, content.as_slice())?;
    }
    builder.into_inner()
}

fn compressed(content: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(content)?;
    encoder.finish()
}
