//! Lists and reads the files and URLs that a spec names, within limits on their number and size.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use skerry_core::error::ValueError;
use skerry_core::spec::addon::is_url;
use skerry_core::spec::file::encoding;
use skerry_core::text::printable;

/// The most that one file, and all manifests of one add-on together, may hold.
pub const MAX_BYTES: usize = 32 << 20;
pub const MAX_FILES: usize = 5000;
const MAX_FOLDERS: usize = 4 * MAX_FILES;
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(60);
const LOOP_REMEDY: &str = "Remove the link that closes the loop.";

/// Returns the error for a path or a URL that cannot be read.
pub fn unreadable(location: impl AsRef<Path>, cause: impl std::fmt::Display, remedy: &str) -> ValueError {
    ValueError::new(printable(&format!("{} cannot be read: {cause}.", location.as_ref().display())), remedy)
}

/// Words an I/O error, with the remedy that fits its cause.
pub fn io_error(path: &Path, error: &std::io::Error) -> ValueError {
    let broken_link = path.read_link().ok().filter(|_| !path.exists());
    match (error.kind(), broken_link) {
        _ if skerry_files::is_own_state(error) => {
            unreadable(path, error, "Keep the add-on's files apart from Skerry's, with no links to those.")
        }
        (ErrorKind::PermissionDenied, _) => unreadable(
            path,
            "permission is denied",
            "Give your user the right to read it, and to enter the folders above it.",
        ),
        (ErrorKind::NotFound, Some(target)) => unreadable(
            path,
            format!("it is a link to {}, which does not exist", target.display()),
            "Point the link at a file, or remove it.",
        ),
        (_, Some(_)) => unreadable(path, format!("its link cannot be followed ({error})"), LOOP_REMEDY),
        (ErrorKind::NotFound | ErrorKind::NotADirectory, None) => {
            unreadable(path, "it does not exist", "Correct the path, or put the file back.")
        }
        _ => unreadable(path, error, "Check the path, and the disk that it is on."),
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Returns the files at and below a path, in a fixed order. Hidden ones are left out, since editors and git keep
/// theirs there. A broken link counts as a file, so that it is an error only for whoever reads it.
pub fn list_files(path: &Path) -> Result<Vec<PathBuf>, ValueError> {
    let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    let mut folders = 0;
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => folders += 1,
            Ok(entry) => files.push(entry.into_path()),
            Err(error) => {
                let location = error.path().unwrap_or(path);
                let is_inside = error.depth() > 0;
                match error.io_error() {
                    _ if is_inside && is_hidden(location) => {}
                    Some(_) if is_inside && location.is_symlink() && !location.exists() => {
                        files.push(location.into())
                    }
                    Some(cause) => return Err(io_error(location, cause)),
                    None => {
                        return Err(unreadable(
                            location,
                            "it is a link to a folder that holds it",
                            LOOP_REMEDY,
                        ));
                    }
                }
            }
        }
        for (count, max, what) in [(files.len(), MAX_FILES, "files"), (folders, MAX_FOLDERS, "folders")] {
            if count > max {
                let remedy = "Name a folder that holds only this add-on, or split the add-on.";
                return Err(unreadable(path, format!("it holds more than {max} {what}"), remedy));
            }
        }
    }
    Ok(files)
}

/// Reads a plain file, up to one byte more than is allowed, so that the caller can tell that it is too large.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, ValueError> {
    // Opening a pipe would wait for ever.
    if !path.metadata().map_err(|error| io_error(path, &error))?.is_file() {
        return Err(unreadable(path, "it is not a file", "Name a plain file, not a folder, pipe or device."));
    }
    let mut bytes = Vec::new();
    skerry_files::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| io_error(path, &error))?;
    Ok(bytes)
}

async fn download(url: &str) -> Result<Vec<u8>, ValueError> {
    let remedy = "Check the URL and the network.";
    let failure = |error: reqwest::Error| unreadable(url, error.without_url(), remedy);
    #[expect(deprecated, reason = "kube uses ring too")]
    let installation = rustls::crypto::ring::default_provider().install_default();
    if installation.is_err() {
        tracing::trace!("a TLS provider is installed already");
    }
    let client = reqwest::Client::builder().timeout(DOWNLOAD_TIMEOUT).build().map_err(failure)?;
    let mut response =
        client.get(url).send().await.and_then(reqwest::Response::error_for_status).map_err(failure)?;
    // The client has followed every redirect to another web address by now.
    if response.status().is_redirection() {
        return Err(unreadable(url, "it redirects to no http:// or https:// URL", remedy));
    }
    // The rest of the URL may hold credentials.
    tracing::debug!(host = response.url().host_str(), "downloading a file of an add-on");
    let mut bytes = Vec::new();
    while bytes.len() <= MAX_BYTES
        && let Some(chunk) = response.chunk().await.map_err(failure)?
    {
        bytes.extend(chunk);
    }
    Ok(bytes)
}

/// Returns the text of a file or a URL.
///
/// An empty file is refused: it is mostly one that is being saved, and would read as a wish to remove things.
pub async fn read_text(location: &str) -> Result<String, ValueError> {
    let bytes = if is_url(location) { download(location).await? } else { read_bytes(location.as_ref())? };
    if bytes.len() > MAX_BYTES {
        return Err(unreadable(
            location,
            "it is larger than 32 MiB",
            "Split it between add-ons, or keep it out of this one.",
        ));
    }
    let text = encoding::decode(&bytes)
        .map_err(|error| ValueError { message: format!("{location}: {}", error.message), ..error })?;
    if text.trim().is_empty() {
        return Err(ValueError::new(
            printable(&format!("{location} is empty.")),
            "Save it again, or put a comment in it if that is meant.",
        ));
    }
    Ok(text)
}
