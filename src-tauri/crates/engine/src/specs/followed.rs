//! Reads the spec file that a cluster follows.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skerry_core::spec::Spec;
use skerry_core::spec::file::SpecSource;
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Problem, Result};

use crate::specs::files::{parse_spec, read_spec_file};

pub fn read(path: &Path) -> Result<SpecSource> {
    let text = read_spec_file(path).map_err(|error| match error.code {
        Code::Storage => error.remedy("Put it back, or stop following it."),
        _ => error,
    })?;
    parse_spec(&text, Some(path), None)
}

/// Returns the path of the file, and of every file that it names, as far as it can be read.
pub fn followed_paths(path: &Path) -> BTreeSet<PathBuf> {
    let named =
        read(path).map(|source| skerry_addons::named_paths(&source.read().0.spec)).unwrap_or_default();
    named.into_iter().chain([path.into()]).collect()
}

/// Returns a text that changes with the content of the file, and of every file that it names.
pub fn followed_fingerprint(path: &Path) -> String {
    skerry_addons::fingerprint(followed_paths(path))
}

/// Reads the file, and fails unless it is a spec of the cluster `name`.
pub fn read_followed_spec(name: &str, path: &Path) -> Result<SpecSource> {
    let mut source = read(path)?;
    // A file that is cut short before its name would otherwise pass for this cluster's.
    let stated = source.draft.name.trim();
    if source.problems.is_empty() && (stated != name || source.draft.stock.is_some()) {
        let message = if stated.is_empty() {
            "The file names no cluster.".into()
        } else {
            format!("The file is for {}, not for the cluster {name}.", quoted(stated))
        };
        return Err(source.locate(Error::invalid(vec![Problem::new(
            "metadata.name",
            message,
            format!("Write {name}."),
        )])));
    }
    source.draft.name = name.into();
    Ok(source)
}

/// Returns a text that changes with the content of the files that the spec names.
pub fn files_fingerprint(spec: &Spec) -> String {
    skerry_addons::fingerprint(skerry_addons::named_paths(spec))
}
