//! Finds the files that are read for a location. A ConfigMap is seen by a whole team, so no others go with them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use skerry_core::error::ValueError;
use skerry_core::spec::addon::LocationKind;

use crate::sources::files::{MAX_FILES, io_error, list_files, unreadable};
use crate::sources::kustomization::{self, join};
use crate::sources::load::manifest_files;
use crate::sources::paths::{require_chart, require_kustomization};

/// The path at which each file is looked for, with the path that holds it. They differ behind a link to a folder.
pub type Contents = BTreeMap<PathBuf, PathBuf>;

/// Returns the files of a location on this computer.
pub fn of(kind: LocationKind, location: &str) -> Result<Contents, ValueError> {
    let path = Path::new(location);
    let files = match kind {
        LocationKind::Kustomization => return of_kustomization(path),
        LocationKind::Manifests => manifest_files(location)?.into_iter().map(PathBuf::from).collect(),
        LocationKind::Values => vec![path.into()],
        LocationKind::Chart => {
            require_chart(path)?;
            let ignore_file = Some(path.join(".helmignore")).filter(|file| file.is_file());
            list_files(path)?.into_iter().chain(ignore_file).collect()
        }
    };
    Ok(files.into_iter().map(|file| (file.clone(), file)).collect())
}

fn of_kustomization(top: &Path) -> Result<Contents, ValueError> {
    require_kustomization(top)?;
    let mut contents = Contents::new();
    let mut folders = Contents::new();
    let mut named_by_plugins = BTreeSet::new();
    let mut unvisited = vec![(top.to_path_buf(), top.to_path_buf())];
    while let Some((folder, source)) = unvisited.pop() {
        let source = source.canonicalize().map_err(|error| io_error(&source, &error))?;
        if folders.insert(folder.clone(), source.clone()).is_some() {
            continue;
        }
        if folders.len() > MAX_FILES {
            return Err(unreadable(
                top,
                format!("it has more than {MAX_FILES} bases"),
                "Look for a link that closes a loop.",
            ));
        }
        for file in kustomization::files_in(&source) {
            let document = kustomization::documents(&file)?.into_iter().next().unwrap_or_default();
            contents.insert(folder.join(file.file_name().unwrap_or_default()), file);
            add_named_files(&texts(&document), &folder, &source, &mut contents);
            for base in kustomization::possible_bases(&document) {
                let Some((path, held_at)) = join(&folder, base).zip(join(&source, base)) else { continue };
                named_by_plugins.extend(plugin_texts(base, &held_at));
                if kustomization::files_in(&held_at).next().is_some() {
                    unvisited.push((path, held_at));
                }
            }
        }
    }
    // A plugin's paths start at the kustomization that uses it, which need not be the one that lists it.
    for (folder, source) in &folders {
        add_named_files(&named_by_plugins, folder, source, &mut contents);
    }
    Ok(contents)
}

/// Adds each file within a kustomization's folder that one of the texts names. A generator's is written `KEY=PATH`.
fn add_named_files(texts: &BTreeSet<String>, folder: &Path, source: &Path, contents: &mut Contents) {
    for text in
        texts.iter().flat_map(|text| [text.as_str(), text.split_once('=').map_or("", |(_, path)| path)])
    {
        if let Some((path, held_at)) = join(folder, text).zip(join(source, text))
            && path.starts_with(folder)
            && held_at.is_file()
        {
            contents.insert(path, held_at);
        }
    }
}

/// Returns the texts in the settings of built-in plugins, if an entry of a kustomization's list has such settings in
/// its `file` or in place. kustomize reports an entry that cannot be read.
fn plugin_texts(entry: &str, file: &Path) -> BTreeSet<String> {
    let documents = if file.is_file() {
        kustomization::documents(file)
    } else {
        crate::sources::manifest::documents(entry, "")
    };
    documents
        .iter()
        .flatten()
        .filter(|document| document["apiVersion"] == "builtin")
        .flat_map(texts)
        .collect()
}

/// Returns every text within a value, since any of them may be a path.
fn texts(value: &Value) -> BTreeSet<String> {
    match value {
        Value::String(text) => [text.clone()].into(),
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => BTreeSet::new(),
    }
}
