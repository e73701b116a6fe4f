//! The files and URLs that a spec names.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use sha2::{Digest, Sha256};
use skerry_core::addon::{Addon, Content, is_url};
use skerry_core::docker::mount::resolve;
use skerry_core::error::Fault;
use skerry_core::spec::Spec;
use skerry_core::text::printable;

pub const MOST_BYTES: usize = 32 << 20;
const MOST_FILES: usize = 5000;
const DOWNLOAD_LIMIT: Duration = Duration::from_secs(60);
pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn unreadable(place: impl AsRef<Path>, cause: impl std::fmt::Display) -> Fault {
    let message = printable(&format!("{} cannot be read: {cause}.", place.as_ref().display()));
    Fault::new(message, "Check the path, and that the file is whole.")
}

/// In a fixed order, without hidden ones, which is where editors and git keep theirs.
pub fn within(path: &Path) -> Result<Vec<PathBuf>, Fault> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let mut files = Vec::new();
    for (count, entry) in walkdir::WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
        .enumerate()
    {
        let entry = entry.map_err(|error| match error.io_error() {
            Some(cause) => unreadable(error.path().unwrap_or(path), cause),
            None => unreadable(path, "its links form a loop"),
        })?;
        if count > MOST_FILES {
            return Err(unreadable(path, format!("it holds more than {MOST_FILES} files")));
        }
        files.extend((!entry.file_type().is_dir()).then(|| entry.into_path()));
    }
    Ok(files)
}

fn bytes_of(path: &Path) -> Result<Vec<u8>, Fault> {
    let read = || {
        // Opening a pipe would wait for ever.
        if !path.metadata()?.is_file() {
            return Err(std::io::Error::other("it is not a file"));
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|error| unreadable(path, error))
}

async fn download(url: &str) -> Result<Vec<u8>, reqwest::Error> {
    #[expect(deprecated, reason = "kube uses ring too")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let client = reqwest::Client::builder().timeout(DOWNLOAD_LIMIT).build()?;
    let (mut response, mut bytes) = (client.get(url).send().await?.error_for_status()?, Vec::new());
    while bytes.len() <= MOST_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend(chunk);
    }
    Ok(bytes)
}

/// An empty file is refused: it is mostly one that is being saved, and would read as a wish to remove things.
pub async fn text(place: &str) -> Result<String, Fault> {
    let bytes = match is_url(place) {
        true => download(place).await.map_err(|error| Fault {
            remedy: "Check the URL and the network.".into(),
            ..unreadable(place, error.without_url())
        })?,
        false => bytes_of(place.as_ref())?,
    };
    if bytes.len() > MOST_BYTES {
        return Err(unreadable(place, "it is larger than 32 MiB"));
    }
    let text = skerry_core::encoding::decode(&bytes)
        .map_err(|fault| Fault { message: format!("{place}: {}", fault.message), ..fault })?;
    match text.trim().is_empty() {
        true => Err(Fault::new(
            printable(&format!("{place} is empty.")),
            "Save it again, or put a comment in it if that is meant.",
        )),
        false => Ok(text),
    }
}

/// Also among those that only helm or kustomize reads.
pub fn has_empty_file(spec: &Spec) -> bool {
    let mut files = named_paths(spec).into_iter().flat_map(|path| within(&path).unwrap_or_default());
    files.any(|file| file.metadata().is_ok_and(|it| it.len() == 0))
}

/// Adds the folder, and whatever its kustomization refers to outside it.
fn add_kustomization(path: PathBuf, found: &mut BTreeSet<PathBuf>) {
    if found.len() > MOST_FILES || !found.insert(path.clone()) {
        return;
    }
    let text = KUSTOMIZATIONS
        .iter()
        .find_map(|name| skerry_core::encoding::decode(&bytes_of(&path.join(name)).ok()?).ok());
    let mut open: Vec<Value> = text.and_then(|text| serde_saphyr::from_str(&text).ok()).into_iter().collect();
    while let Some(value) = open.pop() {
        match value {
            Value::Array(items) => open.extend(items),
            Value::Object(fields) => open.extend(fields.into_values()),
            // Any text may be a path, and a generator's is written KEY=PATH.
            Value::String(ref text)
                if let Some(relative) =
                    text.rsplit('=').next().filter(|it| !it.is_empty() && Path::new(it).is_relative()) =>
            {
                let other = PathBuf::from(resolve(&path, relative));
                if other.exists() || relative.starts_with("../") {
                    add_kustomization(other, found);
                }
            }
            _ => {}
        }
    }
}

pub fn paths_of(addon: &Addon) -> BTreeSet<PathBuf> {
    let places = match &addon.content {
        Content::Manifests(places) => places.clone(),
        Content::Helm(chart) => {
            chart.values_files.iter().chain(chart.is_local().then_some(&chart.chart)).cloned().collect()
        }
        Content::Kustomize(folder) if !is_url(folder) => {
            let mut found = BTreeSet::new();
            add_kustomization(folder.into(), &mut found);
            return found;
        }
        _ => Vec::new(),
    };
    places.into_iter().filter(|place| !is_url(place)).map(PathBuf::from).collect()
}

/// The files and folders whose content decides what the spec means.
pub fn named_paths(spec: &Spec) -> BTreeSet<PathBuf> {
    spec.addons.iter().flat_map(paths_of).chain(spec.docker.certificates.iter().map(PathBuf::from)).collect()
}

/// Changes with the names and the content of the files, and when one goes.
pub fn fingerprint(paths: impl IntoIterator<Item = PathBuf>) -> String {
    let mut hasher = Sha256::new();
    for path in paths {
        for file in within(&path).unwrap_or_default() {
            hasher.update(crate::digest(
                file.strip_prefix(&path).unwrap_or(&file).as_os_str().as_encoded_bytes(),
            ));
            hasher.update(bytes_of(&file).map(crate::digest).unwrap_or_default());
        }
        hasher.update("/");
    }
    crate::digest(hasher.finalize())
}
