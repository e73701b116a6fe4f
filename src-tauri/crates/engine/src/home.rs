//! The folder that holds all of Skerry's state.

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use skerry_core::{Code, Error, Result};

pub const HOME_VARIABLE: &str = "SKERRY_HOME";

#[derive(Clone, Debug)]
pub struct Home {
    pub root: PathBuf,
    /// Labels this home's resources. It has a file of its own, so it outlives a lost database.
    pub id: String,
}

impl Home {
    pub fn locate() -> Result<PathBuf> {
        let stated = std::env::var_os(HOME_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let root = stated.or_else(|| Some(dirs::data_local_dir()?.join("skerry"))).ok_or_else(|| {
            Error::new(Code::Storage, "This account has no data folder.")
                .remedy(format!("Set {HOME_VARIABLE}."))
        })?;
        std::path::absolute(&root).map_err(|error| Error::file("find", &root, error))
    }

    /// Also returns a lock to hold while the rest of the home is set up.
    pub(crate) fn open(root: PathBuf) -> Result<(Self, File)> {
        make_private_folder(&root)?;
        let lock = lock(&root.join("home.lock"))?;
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

    pub fn database(&self) -> PathBuf {
        self.root.join("skerry.db")
    }

    /// Written after every change to the database, for other processes to watch.
    pub(crate) fn change_signal(&self) -> PathBuf {
        self.root.join("changed")
    }

    pub(crate) fn lock_file(&self, cluster: &str) -> PathBuf {
        self.root.join("locks").join(format!("{cluster}.lock"))
    }

    pub(crate) fn cluster_folder(&self, cluster: &str) -> PathBuf {
        self.root.join("clusters").join(cluster)
    }

    pub(crate) fn connection_file(&self, connection: &str, ending: &str) -> PathBuf {
        self.root.join("connections").join(format!("{connection}.{ending}"))
    }

    pub(crate) fn kubeconfig(&self, cluster: &str) -> PathBuf {
        self.cluster_folder(cluster).join("kubeconfig")
    }
}

/// Blocks until no other process holds it.
pub(crate) fn lock(path: &Path) -> Result<File> {
    File::create(path)
        .and_then(|file| file.lock().map(|()| file))
        .map_err(|error| Error::file("lock", path, error))
}

pub(crate) fn new_id() -> String {
    format!("{:012x}", fastrand::u64(..1 << 48))
}

pub(crate) fn make_private_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(|error| Error::file("create", path, error))
}

pub(crate) fn remove_folder(path: &Path) -> Result<()> {
    match std::fs::remove_dir_all(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(Error::file("remove", path, error)),
        _ => Ok(()),
    }
}

/// Replaces the file in one step with one that only its owner can read.
pub(crate) fn write_private(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(content.as_ref())?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| Error::file("write", path, error))
}
