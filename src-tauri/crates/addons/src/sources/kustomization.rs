//! Follows a kustomization to its bases, and keeps those within a folder.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;
use skerry_core::error::ValueError;
use skerry_core::spec::file::encoding;
use skerry_core::text::{printable, quoted};

use super::files::{io_error, read_bytes};
use super::manifest;
use super::paths::KUSTOMIZATIONS;

/// Returns the files in the folder that kustomize takes for its kustomization. It refuses more than one.
pub fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    KUSTOMIZATIONS.iter().map(|name| folder.join(name)).filter(|file| file.is_file())
}

/// Reads the YAML documents of a file.
pub fn documents(file: &Path) -> Result<Vec<Value>, ValueError> {
    let origin = file.display().to_string();
    let text = encoding::decode(&read_bytes(file)?).map_err(|error| ValueError {
        message: printable(&format!("{origin}: {}", error.message)),
        ..error
    })?;
    manifest::documents(&text, &origin)
}

/// Returns the texts that may name another kustomization. Those are all in lists at the top level, such as `resources`.
/// Every such list counts, since kustomize takes its keys in any case.
pub fn possible_bases(kustomization: &Value) -> impl Iterator<Item = &str> {
    let fields = kustomization.as_object().into_iter().flat_map(|fields| fields.values());
    fields.filter_map(Value::as_array).flatten().filter_map(Value::as_str)
}

/// Joins a relative path to a folder as kustomize does, without asking the disk. Any other path gives `None`.
pub fn join(folder: &Path, relative: &str) -> Option<PathBuf> {
    let mut path = folder.to_path_buf();
    for component in Path::new(relative).components() {
        match component {
            Component::Normal(name) => path.push(name),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(path)
}

/// Fails if the kustomization in `folder`, or a base of it, leads out of `root`, below which there must be no links.
///
/// kustomize itself reads no file outside a kustomization's folder, and leaves no repository that it has cloned, but it
/// follows a local base anywhere. Each kustomization is written back, as JSON, as it was understood here, so that kustomize cannot
/// read another meaning into it.
pub fn confine_kustomization(root: &Path, folder: &Path) -> Result<(), ValueError> {
    let mut seen = BTreeSet::new();
    let mut unvisited = vec![folder.to_path_buf()];
    while let Some(folder) = unvisited.pop() {
        for file in files_in(&folder).filter(|file| seen.insert(file.clone())) {
            let kustomization = documents(&file)?.into_iter().next().unwrap_or_default();
            for base in possible_bases(&kustomization) {
                let inside =
                    join(&folder, base).filter(|path| path.starts_with(root) && !is_local_repository(base));
                unvisited.push(inside.ok_or_else(|| leads_outside(&file, base))?);
            }
            std::fs::write(&file, kustomization.to_string()).map_err(|error| io_error(&file, &error))?;
        }
    }
    Ok(())
}

/// The sandbox's git would refuse it too, but in words that help nobody.
fn is_local_repository(base: &str) -> bool {
    base.to_lowercase().trim_start_matches("git::").starts_with("file://")
}

fn leads_outside(file: &Path, base: &str) -> ValueError {
    ValueError::new(
        printable(&format!("{} names {}, which is outside its ConfigMap.", file.display(), quoted(base))),
        "Put that into the same ConfigMap, as `skerry apply` does, or name it by an https:// URL.",
    )
}
