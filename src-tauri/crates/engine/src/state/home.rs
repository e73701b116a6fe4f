//! The folder that holds all of Skerry's state.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use skerry_core::error::LogError;
use skerry_core::provider::Target;
use skerry_core::spec::Cluster;
use skerry_core::{Code, Error, Result};
use skerry_files::{ClusterFile, ClusterFiles, create_private_folder, write_private};

use crate::host::platform::{HOME_FOLDER, HOME_VARIABLE};
use crate::support::new_id;

const DATABASE: &str = "skerry.db";
const HOME_LOCK: &str = "home.lock";
const RESERVE_BYTES: usize = 1 << 20;

/// The folder that holds all of Skerry's state for one user.
#[derive(Clone, Debug)]
pub struct Home {
    /// The path of the folder.
    pub root: PathBuf,
    /// The id that labels this home's resources. It has a file of its own, so it outlives a lost database.
    pub id: String,
}

impl Home {
    /// Returns the folder that `SKERRY_HOME` names, or else the one in the user's data folder.
    pub fn locate() -> Result<PathBuf> {
        let stated = std::env::var_os(HOME_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let root = stated.or_else(|| Some(dirs::data_local_dir()?.join(HOME_FOLDER))).ok_or_else(|| {
            Error::new(Code::Storage, "This account has no data folder.")
                .remedy(format!("Set {HOME_VARIABLE}."))
        })?;
        let root = std::path::absolute(&root).map_err(|error| Error::file("find", &root, error))?;
        skerry_files::protect_database(&root.join(DATABASE));
        Ok(root)
    }

    /// Opens the home, creating it if need be. Also returns a lock to hold while the rest of it is set up.
    pub(crate) fn open(root: PathBuf) -> Result<(Self, File)> {
        create_private_folder(&root)?;
        skerry_files::protect_database(&root.join(DATABASE));
        let lock = lock_blocking(&root.join(HOME_LOCK))?;
        let path = root.join("home-id");
        let id = match std::fs::read_to_string(&path) {
            Ok(id) => id.trim().to_owned(),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                let id = new_id();
                write_private(&path, &id)?;
                id
            }
            Err(error) => return Err(Error::file("read", &path, error)),
        };
        Ok((Self { root, id }, lock))
    }

    /// Keeps other processes from setting up the home, until the returned file is dropped.
    pub(crate) fn lock(&self) -> Result<File> {
        lock_blocking(&self.root.join(HOME_LOCK))
    }

    fn reserve(&self) -> PathBuf {
        self.root.join("reserve")
    }

    /// Keeps a file that can be given up when the disk is full. Deleting a cluster is the way out of a full disk, and
    /// needs room to be recorded first.
    pub(crate) fn keep_reserve(&self) {
        let path = self.reserve();
        if path.metadata().is_ok_and(|file| file.len() == RESERVE_BYTES as u64) {
            return;
        }
        // The content is random, since a file system may compress it.
        let mut bytes = vec![0; RESERVE_BYTES];
        fastrand::fill(&mut bytes);
        // It is written in place, so that a kill leaves no temporary file. The next call completes a short one.
        if std::fs::write(&path, bytes).or_log("writing the reserve of disk space").is_none() {
            std::fs::remove_file(&path).or_debug("removing a partial reserve");
        }
    }

    /// Gives up the reserve if the disk is full, and returns whether that made some room.
    pub(crate) fn spend_reserve_if_full(&self) -> bool {
        try_writing_in(&self.root).is_err() && std::fs::remove_file(self.reserve()).is_ok()
    }

    /// Returns the path of the SQLite database.
    pub fn database(&self) -> PathBuf {
        self.root.join(DATABASE)
    }

    /// Returns the file that is written after every change to the database, for other processes to watch.
    pub(crate) fn change_signal(&self) -> PathBuf {
        self.root.join("changed")
    }

    pub(crate) fn locks_folder(&self) -> PathBuf {
        self.root.join("locks")
    }

    pub(crate) fn lock_file(&self, name: &str) -> PathBuf {
        self.locks_folder().join(format!("{name}.lock"))
    }

    pub(crate) fn snapshots_folder(&self) -> PathBuf {
        self.root.join("snapshots")
    }

    /// Returns the store of the home's snapshots.
    pub fn snapshots(&self) -> skerry_snapshot::Store {
        skerry_snapshot::Store::new(self.snapshots_folder())
    }

    pub(crate) fn clusters_folder(&self) -> PathBuf {
        self.root.join("clusters")
    }

    pub(crate) fn cluster_folder(&self, cluster: &str) -> PathBuf {
        self.clusters_folder().join(cluster)
    }

    pub(crate) fn cluster_files(&self, cluster: &str) -> ClusterFiles {
        ClusterFiles::new(self.cluster_folder(cluster))
    }

    pub(crate) fn kubeconfig(&self, cluster: &str) -> PathBuf {
        self.cluster_files(cluster).path(ClusterFile::Kubeconfig)
    }

    /// Describes a cluster for its provider.
    pub(crate) fn target(&self, id: &str, cluster: &Cluster) -> Target {
        Target { id: id.into(), cluster: cluster.clone(), folder: self.cluster_folder(&cluster.name) }
    }

    pub(crate) fn connection_file(&self, connection: &str, file: ConnectionFile) -> PathBuf {
        self.root.join("connections").join(format!("{connection}.{}", file.extension()))
    }

    /// Writes one of a connection's files, so that only its owner can read it.
    pub(crate) fn write_connection_file(
        &self,
        connection: &str,
        file: ConnectionFile,
        content: &str,
    ) -> Result<()> {
        create_private_folder(&self.root.join("connections"))?;
        write_private(&self.connection_file(connection, file), content)
    }

    /// Removes one of a connection's files, if it exists.
    pub(crate) fn remove_connection_file(&self, connection: &str, file: ConnectionFile) -> Result<()> {
        let path = self.connection_file(connection, file);
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(Error::file("remove", &path, error))
            }
            _ => Ok(()),
        }
    }

    /// Returns the names of the connections that have such a file.
    pub(crate) fn connections_with(&self, kind: ConnectionFile) -> Vec<String> {
        let files = self.root.join("connections").read_dir().into_iter().flatten().flatten();
        files
            .filter_map(|file| {
                Some(file.file_name().to_str()?.strip_suffix(kind.extension())?.strip_suffix('.')?.to_owned())
            })
            .collect()
    }
}

/// The files that a connection has in the home. They are apart from the database, so that clusters which are billed
/// can be found again without it.
#[derive(Clone, Copy)]
pub enum ConnectionFile {
    /// A copy of the saved connection, without its secret.
    Backup,
    /// The secret, where no keyring took it.
    Secret,
    /// The service's last answer.
    Observation,
    /// The ready pools that a hub has last listed.
    ReadyPools,
}

impl ConnectionFile {
    fn extension(self) -> &'static str {
        match self {
            Self::Backup => "json",
            Self::Secret => "secret",
            Self::Observation => "seen",
            Self::ReadyPools => "pools",
        }
    }
}

/// Locks a file, blocking until no other process holds it. The lock lasts until the returned file is dropped.
pub fn lock_blocking(path: &Path) -> Result<File> {
    File::create(path)
        .and_then(|file| file.lock().map(|()| file))
        .map_err(|error| Error::file("lock", path, error))
}

/// Writes a temporary file in `folder`, to learn whether and why writing there fails.
pub fn try_writing_in(folder: &Path) -> std::io::Result<()> {
    tempfile::tempfile_in(folder)?.write_all(&[0; 256 << 10])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reserve_that_a_kill_has_cut_short_is_completed() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home { root: folder.path().into(), id: new_id() };
        std::fs::write(home.reserve(), "short").unwrap();
        home.keep_reserve();
        assert_eq!(home.reserve().metadata().unwrap().len(), 1 << 20);
    }
}
