//! Finds the files on which a spec's add-ons depend, and notices when they change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};
use skerry_core::error::{LogError, ValueError};
use skerry_core::spec::Spec;
use skerry_core::spec::addon::{Addon, Content, is_url};
use skerry_core::spec::docker::mount::resolve;
use skerry_core::spec::file::encoding;
use skerry_core::text::printable;

use super::files::{MAX_FILES, io_error, list_files, read_bytes};
use crate::digest::digest;

/// The names that a kustomization's file may have.
pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Fails for a file that no other program may be told to open, which is Skerry's own database.
fn guard(path: &Path) -> Result<(), ValueError> {
    skerry_files::guard(path).map_err(|error| io_error(path, &error))
}

/// Returns whether the folder has a file of one of those names.
fn has_any(folder: &Path, names: &[&str]) -> Result<bool, ValueError> {
    folder.read_dir().map_err(|error| io_error(folder, &error))?;
    Ok(names.iter().any(|name| folder.join(name).is_file()))
}

/// Checks that the path is a chart that Helm may read.
///
/// A half-typed path may name any folder, so nothing in it is looked at unless it is a chart.
pub fn require_chart(path: &Path) -> Result<(), ValueError> {
    if path.is_dir() && !has_any(path, &["Chart.yaml"])? {
        return Err(ValueError::new(
            printable(&format!("{} is not a chart, since it has no Chart.yaml.", path.display())),
            "Name the folder that holds the Chart.yaml, or a packaged chart.",
        ));
    }
    list_files(path)?.iter().try_for_each(|file| guard(file))
}

/// Checks that the path is a kustomization that kustomize may read.
pub fn require_kustomization(path: &Path) -> Result<(), ValueError> {
    if path.is_file() || !has_any(path, &KUSTOMIZATIONS)? {
        return Err(ValueError::new(
            printable(&format!("{} is not a folder with a kustomization.yaml.", path.display())),
            "Name the folder that holds that file. Plain files go under manifests.",
        ));
    }
    let mut found = BTreeSet::new();
    add_kustomization(path.into(), &mut found);
    found.into_iter().chain(KUSTOMIZATIONS.map(|name| path.join(name))).try_for_each(|file| guard(&file))
}

/// Parses the folder's kustomization. Most paths have none, and kustomize itself reports one that is damaged.
fn read_kustomization(folder: &Path) -> Option<Value> {
    let read = |name: &&str| encoding::decode(&read_bytes(&folder.join(name)).ok()?).ok();
    let parsed = serde_saphyr::from_str(&KUSTOMIZATIONS.iter().find_map(read)?).ok();
    if parsed.is_none() {
        // The parser's message is left out, since it could quote a generator's literal.
        tracing::debug!(folder = %folder.display(), "a kustomization is not valid YAML");
    }
    parsed
}

/// Adds the folder, and whatever its kustomization refers to outside it.
fn add_kustomization(path: PathBuf, found: &mut BTreeSet<PathBuf>) {
    if found.len() > MAX_FILES || !found.insert(path.clone()) {
        return;
    }
    let mut unvisited = Vec::from_iter(read_kustomization(&path));
    while let Some(value) = unvisited.pop() {
        match value {
            Value::Array(items) => unvisited.extend(items),
            Value::Object(fields) => unvisited.extend(fields.into_values()),
            Value::String(text) => {
                // Any text may be a path, and a generator's is written KEY=PATH.
                let relative = text.rsplit('=').next().unwrap_or_default();
                if relative.is_empty() || !Path::new(relative).is_relative() {
                    continue;
                }
                let other = PathBuf::from(resolve(&path, relative));
                if other.exists() || relative.starts_with("../") {
                    add_kustomization(other, found);
                }
            }
            _ => {}
        }
    }
}

/// Returns the files and folders on this computer from which the add-on is rendered.
fn paths_of(addon: &Addon) -> BTreeSet<PathBuf> {
    let locations = match &addon.content {
        Content::Manifests(locations) => locations.clone(),
        Content::Helm(chart) => {
            chart.values_files.iter().chain(chart.is_local().then_some(&chart.chart)).cloned().collect()
        }
        Content::Kustomize(folder) if !is_url(folder) => {
            let mut found = BTreeSet::new();
            add_kustomization(folder.into(), &mut found);
            return found;
        }
        Content::Kustomize(_) | Content::Secret(_) | Content::Ingress(_) | Content::Inline(_) => Vec::new(),
    };
    locations.into_iter().filter(|location| !is_url(location)).map(PathBuf::from).collect()
}

/// Returns the files and folders whose content decides what the spec means.
pub fn named_paths(spec: &Spec) -> BTreeSet<PathBuf> {
    spec.addons.iter().flat_map(paths_of).chain(spec.docker.certificates.iter().map(PathBuf::from)).collect()
}

/// Lists the files at a path, or none if that fails. The next plan reports the failure to the user.
fn files_or_none(path: &Path) -> Vec<PathBuf> {
    list_files(path).or_debug("listing the files that a spec names").unwrap_or_default()
}

/// Returns whether a file that the spec names is empty, even one that only helm or kustomize reads.
pub fn has_empty_file(spec: &Spec) -> bool {
    let mut files = named_paths(spec).into_iter().flat_map(|path| files_or_none(&path));
    files.any(|file| file.metadata().is_ok_and(|metadata| metadata.len() == 0))
}

/// Returns a digest that changes with the names and the content of the files at these paths, and when one goes.
pub fn fingerprint(paths: impl IntoIterator<Item = PathBuf>) -> String {
    let mut hasher = Sha256::new();
    for path in paths {
        for file in files_or_none(&path) {
            let name = file.strip_prefix(&path).unwrap_or(&file);
            hasher.update(digest(name.as_os_str().as_encoded_bytes()));
            if let Some(content) = read_bytes(&file).or_debug("reading a file that a spec names") {
                hasher.update(digest(content));
            }
        }
        hasher.update("/");
    }
    digest(hasher.finalize())
}
