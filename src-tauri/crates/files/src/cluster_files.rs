//! The private files that Skerry keeps for each cluster: its keys, its credentials and what is installed in it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use skerry_core::{Error, Result};

use crate::write::{create_private_folder, remove_folder, write_private};

/// One of a cluster's private files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterFile {
    /// The user's kubeconfig for the cluster.
    Kubeconfig,
    /// The keys, subnet, port and image from which any node of a Docker cluster can be built again.
    DockerState,
    /// A managed cluster's id at its service, or the time when its create request was sent.
    RemoteJournal,
    /// A managed cluster's kubeconfig, as its service issued it.
    IssuedCredentials,
    /// The operator's copy of a managed cluster's account, with which it deletes a cluster whose Secret has gone first.
    Account,
    /// The path of the program that the cluster's kubeconfigs run to get credentials, if they run one.
    CredentialCommand,
    /// The objects that each add-on has put in the cluster.
    AddonInventory,
    /// The values that were generated for the cluster's add-ons.
    GeneratedSecrets,
    /// The note of a restore that has passed the point from which it can only be finished.
    PendingRestore,
    /// What a copy has taken over from its snapshot's spec.
    Origin,
    /// The marker of a cluster that kind made.
    KindMarker,
    /// The kubeconfig for containers. It has a folder of its own, since a container that mounts a single file never
    /// sees it replaced.
    ContainerKubeconfig,
    /// The start-up file that points bash at the cluster.
    BashStartup,
    /// The start-up file that points zsh at the cluster.
    ZshStartup,
    /// The script with which macOS opens a terminal for the cluster.
    TerminalScript,
}

impl ClusterFile {
    /// Returns the file's name, which is part of the stored format and never changes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kubeconfig => "kubeconfig",
            Self::DockerState => "docker.json",
            Self::RemoteJournal => "remote.json",
            Self::IssuedCredentials => "credentials.json",
            Self::Account => "account.json",
            Self::CredentialCommand => "credential-command",
            Self::AddonInventory => "addons.json",
            Self::GeneratedSecrets => "secrets.json",
            Self::PendingRestore => "restore.json",
            Self::Origin => "origin.json",
            Self::KindMarker => "guest.json",
            Self::ContainerKubeconfig => "config",
            Self::BashStartup => "bashrc",
            Self::ZshStartup => ".zshenv",
            Self::TerminalScript => "open.command",
        }
    }

    fn subfolder(self) -> Option<&'static str> {
        match self {
            Self::ContainerKubeconfig => Some("container"),
            Self::BashStartup | Self::ZshStartup => Some("shell"),
            _ => None,
        }
    }

    fn is_indented(self) -> bool {
        matches!(self, Self::DockerState | Self::AddonInventory | Self::GeneratedSecrets)
    }
}

/// The private files of one cluster. Only their owner can read them, and each is written whole or not at all.
///
/// Callers name a file by a [`ClusterFile`], and ask for a path only to hand it to another program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterFiles {
    folder: PathBuf,
}

impl ClusterFiles {
    /// Stands for the files in a cluster's folder, which need not exist yet.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// Returns the files of the cluster that a provider is asked to work on.
    pub fn of(target: &skerry_core::provider::Target) -> Self {
        Self::new(&target.folder)
    }

    /// Returns the cluster's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Returns the folder that holds the file: the cluster's own, or one inside it.
    pub fn folder_of(&self, file: ClusterFile) -> PathBuf {
        match file.subfolder() {
            Some(subfolder) => self.folder.join(subfolder),
            None => self.folder.clone(),
        }
    }

    /// Returns the path at which other programs find the file.
    pub fn path(&self, file: ClusterFile) -> PathBuf {
        self.folder_of(file).join(file.name())
    }

    /// Creates the cluster's folder, unless it exists.
    pub fn create(&self) -> Result<()> {
        create_private_folder(&self.folder)
    }

    /// Returns whether the cluster's folder exists.
    pub fn exists(&self) -> bool {
        self.folder.exists()
    }

    /// Returns whether the file exists.
    pub fn contains(&self, file: ClusterFile) -> bool {
        self.path(file).exists()
    }

    /// Returns the file's bytes.
    pub fn read(&self, file: ClusterFile) -> Result<Vec<u8>, ReadError> {
        let path = self.path(file);
        std::fs::read(&path).map_err(|cause| ReadError { path, cause: Cause::Io(cause) })
    }

    /// Returns the file's text.
    pub fn read_to_string(&self, file: ClusterFile) -> Result<String, ReadError> {
        let path = self.path(file);
        std::fs::read_to_string(&path).map_err(|cause| ReadError { path, cause: Cause::Io(cause) })
    }

    /// Parses the file as JSON. A missing file is an error.
    pub fn read_json<T: DeserializeOwned>(&self, file: ClusterFile) -> Result<T, ReadError> {
        // Only the line is kept of serde's error, whose message could quote a key.
        serde_json::from_slice(&self.read(file)?).map_err(|error| ReadError {
            path: self.path(file),
            cause: Cause::Damaged { line: error.line() },
        })
    }

    /// Parses the file as JSON, or returns the default if the file is missing. A damaged file is an error.
    pub fn read_json_or_default<T: DeserializeOwned + Default>(&self, file: ClusterFile) -> Result<T> {
        match self.read_json(file) {
            Err(error) if error.is_missing() => Ok(T::default()),
            result => Ok(result?),
        }
    }

    /// Parses a JSON file that the caller can do without. A file that exists but cannot be read is logged, and
    /// counts as missing.
    pub fn read_json_if_valid<T: DeserializeOwned>(&self, file: ClusterFile) -> Option<T> {
        match self.read_json(file) {
            Ok(content) => Some(content),
            Err(error) if error.is_missing() => None,
            Err(error) => {
                tracing::warn!(path = %error.path.display(), %error, "ignoring a file that cannot be read");
                None
            }
        }
    }

    /// Replaces the file.
    ///
    /// For a file that lies directly in the cluster's folder, that folder must exist, so that a late write does not
    /// bring back the folder of a deleted cluster. A subfolder is created as needed.
    pub fn write(&self, file: ClusterFile, content: impl AsRef<[u8]>) -> Result<()> {
        if file.subfolder().is_some() {
            create_private_folder(&self.folder_of(file))?;
        }
        write_private(&self.path(file), content)
    }

    /// Replaces the file with JSON, which is indented or compact as that file's format has it.
    pub fn write_json(&self, file: ClusterFile, content: &impl Serialize) -> Result<()> {
        let json =
            serde_json::to_value(content).map_err(|error| Error::file("write", &self.path(file), error))?;
        let text = if file.is_indented() { format!("{json:#}") } else { json.to_string() };
        self.write(file, text)
    }

    /// Removes the file. A missing file is no error.
    pub fn remove(&self, file: ClusterFile) -> Result<()> {
        let path = self.path(file);
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::file("remove", &path, error)),
            _ => Ok(()),
        }
    }

    /// Removes all of the cluster's files, and its folder.
    pub fn remove_all(&self) -> Result<()> {
        remove_folder(&self.folder)
    }
}

/// The reason why a cluster's file could not be read. It displays the cause alone, and never quotes the file.
///
/// `?` turns it into "Could not read PATH: CAUSE."; [`ReadError::into_error`] takes other words.
#[derive(Debug)]
pub struct ReadError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug)]
enum Cause {
    Io(io::Error),
    Damaged { line: usize },
}

impl ReadError {
    /// Returns whether the file does not exist.
    pub fn is_missing(&self) -> bool {
        matches!(&self.cause, Cause::Io(error) if error.kind() == ErrorKind::NotFound)
    }

    /// Returns the error for the user. `action` follows "Could not", as in `read the cluster's keys in`.
    pub fn into_error(self, action: &str) -> Error {
        match self.cause {
            // The remedy depends on the kind of an `io::Error`.
            Cause::Io(error) => Error::file(action, &self.path, error),
            Cause::Damaged { .. } => Error::file(action, &self.path, self.to_string()),
        }
    }
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.cause {
            Cause::Io(error) => error.fmt(formatter),
            Cause::Damaged { line } => write!(formatter, "line {line} is damaged"),
        }
    }
}

impl std::error::Error for ReadError {}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        error.into_error("read")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn each_file_keeps_its_json_format() {
        let folder = tempfile::tempdir().unwrap();
        let files = ClusterFiles::new(folder.path());
        files.write_json(ClusterFile::DockerState, &json!({"a": 1})).unwrap();
        files.write_json(ClusterFile::RemoteJournal, &json!({"a": 1})).unwrap();
        assert_eq!(std::fs::read_to_string(folder.path().join("docker.json")).unwrap(), "{\n  \"a\": 1\n}");
        assert_eq!(std::fs::read_to_string(folder.path().join("remote.json")).unwrap(), "{\"a\":1}");
    }

    #[test]
    fn a_damaged_file_is_not_quoted_and_is_told_from_a_missing_one() {
        let folder = tempfile::tempdir().unwrap();
        let files = ClusterFiles::new(folder.path());
        let file = ClusterFile::GeneratedSecrets;
        assert_eq!(files.read_json_or_default::<Vec<u8>>(file).unwrap(), Vec::<u8>::new());
        files.write(file, "[\n\"hunter2\"]").unwrap();
        let message = files.read_json_or_default::<Vec<u8>>(file).unwrap_err().message;
        assert!(message.contains("line 2 is damaged") && !message.contains("hunter2"), "{message}");
        assert_eq!(files.read_json_if_valid::<Vec<u8>>(file), None);
    }

    #[test]
    fn a_write_does_not_bring_back_a_removed_folder() {
        let folder = tempfile::tempdir().unwrap();
        let files = ClusterFiles::new(folder.path().join("shop"));
        files.create().unwrap();
        files.write(ClusterFile::ContainerKubeconfig, "").unwrap();
        assert!(folder.path().join("shop/container/config").exists());
        files.remove_all().unwrap();
        files.remove(ClusterFile::Kubeconfig).unwrap();
        assert!(files.write_json(ClusterFile::KindMarker, &Value::Null).is_err());
        assert!(!files.exists());
    }
}
