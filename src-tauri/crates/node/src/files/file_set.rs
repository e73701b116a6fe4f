//! Files on their way into a machine.

use skerry_core::{Code, Error, Result};

use crate::pki::Identity;

/// Files in the order in which they are written. Of two with the same path, the later one stays.
#[derive(Default)]
pub struct FileSet(Vec<NodeFile>);

/// One file, which root is to own. It may hold a key, so it is not `Debug`.
pub struct NodeFile {
    /// Its absolute path in the machine.
    pub path: String,
    /// Its text.
    pub content: String,
    /// Its permission bits.
    pub mode: u32,
}

impl FileSet {
    /// Adds a file that anyone in the machine may read.
    pub fn add(&mut self, path: impl Into<String>, content: impl Into<String>) {
        self.0.push(NodeFile { path: path.into(), content: content.into(), mode: 0o644 });
    }

    /// Adds a file that only root may read.
    pub fn add_secret(&mut self, path: impl Into<String>, content: impl Into<String>) {
        self.0.push(NodeFile { path: path.into(), content: content.into(), mode: 0o600 });
    }

    /// Adds a certificate as `STEM.crt`, and its key as `STEM.key`.
    pub(super) fn add_identity(&mut self, stem: &str, identity: &Identity) {
        self.add(format!("{stem}.crt"), &identity.certificate);
        self.add_secret(format!("{stem}.key"), &identity.key);
    }

    /// Returns the files in their order.
    pub fn iter(&self) -> impl Iterator<Item = &NodeFile> {
        self.0.iter()
    }

    /// Returns the files as a tar archive that is to be unpacked at the root.
    pub fn archive(&self) -> Result<Vec<u8>> {
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        let pack = || {
            let mut archive = tar::Builder::new(Vec::new());
            for NodeFile { path, content, mode } in self.iter() {
                let mut header = tar::Header::new_gnu();
                header.set_size(content.len() as u64);
                header.set_mode(*mode);
                header.set_mtime(now);
                archive.append_data(&mut header, path.trim_start_matches('/'), content.as_bytes())?;
            }
            archive.into_inner()
        };
        pack().map_err(|error| {
            Error::new(Code::Provider, format!("A node's files could not be packed: {error}."))
        })
    }
}
