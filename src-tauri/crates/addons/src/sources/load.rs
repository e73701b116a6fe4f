//! Turns manifests and kustomizations into objects.

use std::path::{Path, PathBuf};

use serde_json::Value;
use skerry_core::error::ValueError;
use skerry_core::spec::addon::is_url;

use super::files::{self, MAX_BYTES};
use super::manifest::{self, MAX_OBJECTS};
use super::paths::{KUSTOMIZATIONS, require_kustomization};
use crate::environment::Environment;
use crate::program::{self, RENDER_TIMEOUT};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// Returns the manifests in a folder. A file or a URL stands for itself.
pub fn manifest_files(location: &str) -> Result<Vec<String>, ValueError> {
    if is_url(location) || !Path::new(location).is_dir() {
        return Ok(vec![location.into()]);
    }
    let all = files::list_files(location.as_ref())?;
    if all.iter().any(|file| KUSTOMIZATIONS.iter().any(|name| file.ends_with(name))) {
        return Err(ValueError::new(
            format!("{location} holds a kustomization."),
            "Name it under kustomize, not under manifests.",
        ));
    }
    let is_manifest = |file: &&PathBuf| {
        file.extension()
            .is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
    };
    let found: Vec<_> = all.iter().filter(is_manifest).map(|file| file.display().to_string()).collect();
    if found.is_empty() {
        return Err(files::unreadable(
            location,
            "it holds no .yaml, .yml or .json file",
            "Name the folder that holds the manifests.",
        ));
    }
    Ok(found)
}

/// Returns the objects in these files, folders and URLs.
pub async fn manifests(locations: &[String]) -> Result<Vec<Value>, ValueError> {
    let mut objects = Vec::new();
    let mut bytes = 0;
    for location in locations {
        for file in manifest_files(location)? {
            let text = files::read_text(&file).await?;
            bytes += text.len();
            objects.extend(manifest::objects(manifest::documents(&text, &file)?, &file)?);
            if objects.len() > MAX_OBJECTS || bytes > MAX_BYTES {
                return Err(ValueError::new(
                    format!("The add-on has more than {MAX_OBJECTS} objects or 32 MiB."),
                    "Split it.",
                ));
            }
        }
    }
    Ok(objects)
}

/// Returns the objects in a text of the spec itself.
pub fn inline(text: &str) -> Result<Vec<Value>, ValueError> {
    let origin = "the inline text";
    let objects = manifest::objects(manifest::documents(text, origin)?, origin)?;
    if objects.len() > MAX_OBJECTS {
        return Err(ValueError::new(format!("The add-on has more than {MAX_OBJECTS} objects."), "Split it."));
    }
    Ok(objects)
}

/// Returns the objects that kustomize builds from a folder or a URL.
pub async fn kustomization(environment: &Environment, location: &str) -> Result<Vec<Value>, ValueError> {
    let mut command = environment.command("kustomize")?;
    if !is_url(location) {
        require_kustomization(location.as_ref())?;
    }
    command.args(["build", "--", location]);
    let output = program::run(&mut command, RENDER_TIMEOUT, "build it", "Correct the kustomization.").await?;
    let origin = "kustomize's output";
    manifest::objects(manifest::documents(&output, origin)?, origin)
}
