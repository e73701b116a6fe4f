//! The file that moves a snapshot between computers.
//!
//! | Bytes | Content |
//! |---|---|
//! | 16 | `skerry-snapshot` and a line feed |
//! | 4 | The format. Everything after it may differ in another. |
//! | 8, 32 | The length and the SHA-256 of the rest |
//! | The rest | One zstd frame |
//!
//! The frame holds the length (8) and the SHA-256 (32) of the head, the head, which is JSON with the snapshot's name
//! and manifest, and then the archives in the manifest's order. Numbers are big-endian. The archives have no names,
//! so nothing in a file can say where it is written.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use skerry_core::spec::values::names::check_snapshot_name;
use skerry_core::spec::values::{ByteSize, MIB};
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Result};
use zstd::{Decoder, Encoder};

use crate::archive::{ArchiveReader, ArchiveWriter};
use crate::manifest::{Checksum, FORMAT, Manifest};
use crate::rules;

/// How the name of an exported snapshot ends, unless the user chooses otherwise.
pub const FILE_EXTENSION: &str = "skerry-snapshot";

const MAGIC: &[u8; 16] = b"skerry-snapshot\n";
/// The bytes before the frame.
pub(crate) const PREAMBLE_BYTES: usize = MAGIC.len() + 4 + 8 + 32;
/// The longest head, which is all of a file that is ever in memory.
pub(crate) const MAX_HEAD_BYTES: u64 = 16 * MIB;
/// A frame may ask for a window of 16 MiB at most. Those that Skerry writes have one of 2 MiB.
const MAX_WINDOW_LOG: u32 = 24;

#[derive(Serialize, Deserialize)]
struct Head {
    name: String,
    manifest: Manifest,
}

/// A file whose head has been read and checked. It stays open, so what is imported is what was looked at.
pub struct SnapshotFile {
    /// The name that the snapshot had when it was exported.
    pub name: String,
    /// What it holds.
    pub manifest: Manifest,
    /// What the file says of all its content. An import holds it to that.
    pub checksum: Checksum,
    path: PathBuf,
    archives: Decoder<'static, BufReader<ArchiveReader>>,
}

impl SnapshotFile {
    /// Opens a file that the user has named, and reads no more than its head.
    pub fn open(path: &Path) -> Result<Self> {
        // Opening a pipe would wait for its writer.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(foreign(path));
        }
        let mut file = skerry_files::open(path).map_err(|error| Error::file("read", path, error))?;
        let checksum = read_preamble(&mut file, path)?;
        let mut archives = Decoder::new(ArchiveReader::new(file, checksum.clone()))
            .map(Decoder::single_frame)
            .map_err(|error| unreadable(path, error))?;
        archives.window_log_max(MAX_WINDOW_LOG).map_err(|error| unreadable(path, error))?;
        let Head { name, manifest } = read_head(&mut archives, path)?;
        let manifest = Manifest { is_imported: true, ..manifest };
        Ok(Self { name, manifest, checksum, path: path.into(), archives })
    }

    /// Fills the buffer with the archives' next bytes.
    pub(crate) fn read_exact(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.archives.read_exact(buffer).map_err(|error| unreadable(&self.path, error))
    }

    /// Returns the error for an archive that is not what the manifest says.
    pub(crate) fn mismatch(&self) -> Error {
        damaged(&self.path, MISMATCH)
    }

    /// Checks that nothing follows the last archive, and that the file matches its checksum.
    pub(crate) fn finish(mut self) -> Result<Manifest> {
        let failed = |error| unreadable(&self.path, error);
        if self.archives.read(&mut [0]).map_err(failed)? > 0
            || self.archives.get_mut().read(&mut [0]).map_err(failed)? > 0
        {
            return Err(damaged(&self.path, "it holds more than its manifest declares"));
        }
        Ok(self.manifest)
    }
}

fn read_preamble(file: &mut File, path: &Path) -> Result<Checksum> {
    let failed = |error| Error::file("read", path, error);
    let length = file.metadata().map_err(failed)?.len();
    let mut preamble = Vec::new();
    file.take(PREAMBLE_BYTES as u64).read_to_end(&mut preamble).map_err(failed)?;
    let mut rest = preamble.strip_prefix(MAGIC).ok_or_else(|| foreign(path))?;
    match u32::from_be_bytes(read_array(&mut rest).map_err(|_| truncated(path))?) {
        0 => return Err(damaged(path, "it names no format")),
        format if format > FORMAT => return Err(newer(path, format)),
        _ => {}
    }
    let checksum = read_checksum(&mut rest).map_err(|_| truncated(path))?;
    match length.saturating_sub(PREAMBLE_BYTES as u64) {
        found if found < checksum.bytes => Err(truncated(path)),
        found if found > checksum.bytes => Err(damaged(path, "it is longer than it was written")),
        _ => Ok(checksum),
    }
}

fn read_head(frame: &mut impl Read, path: &Path) -> Result<Head> {
    let expected = read_checksum(frame).map_err(|error| unreadable(path, error))?;
    if expected.bytes > MAX_HEAD_BYTES {
        return Err(damaged(path, head_too_long()));
    }
    let mut json = Vec::new();
    frame.take(expected.bytes).read_to_end(&mut json).map_err(|error| unreadable(path, error))?;
    if checksum_of(&json) != expected {
        return Err(damaged(path, MISMATCH));
    }
    // serde's message could quote a secret.
    let head: Head =
        serde_json::from_slice(&json).map_err(|_| damaged(path, "its manifest cannot be read"))?;
    if head.manifest.format > FORMAT {
        return Err(newer(path, head.manifest.format));
    }
    if check_snapshot_name(&head.name).is_err() {
        return Err(impossible(path, format!("it is called {}", quoted(&head.name))));
    }
    rules::check(&head.manifest).map_err(|reason| impossible(path, reason))?;
    Ok(head)
}

fn read_checksum(source: &mut impl Read) -> io::Result<Checksum> {
    let bytes = u64::from_be_bytes(read_array(source)?);
    Ok(Checksum { bytes, sha256: hex::encode(read_array::<32>(source)?) })
}

fn read_array<const LENGTH: usize>(source: &mut impl Read) -> io::Result<[u8; LENGTH]> {
    let mut bytes = [0; LENGTH];
    source.read_exact(&mut bytes).map(|()| bytes)
}

/// Returns the head of a snapshot's file, or the reason for which an import would refuse it.
pub(crate) fn head(name: &str, manifest: &Manifest) -> Result<Vec<u8>, String> {
    rules::check(manifest)?;
    let json = serde_json::json!(Head { name: name.into(), manifest: manifest.clone() }).to_string();
    if json.len() as u64 > MAX_HEAD_BYTES { Err(head_too_long()) } else { Ok(json.into_bytes()) }
}

/// Writes a file with this head, and the archives that `fill` gives it. Returns the file's length.
pub(crate) fn write(
    path: &Path,
    head: &[u8],
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<u64> {
    let failed = |error| Error::file("write", path, error);
    skerry_files::save_private_as(path, |file| {
        // The preamble comes last, since it holds the checksum of the rest.
        file.write_all(&[0; PREAMBLE_BYTES]).map_err(failed)?;
        let rest = ArchiveWriter::new(file.try_clone().map_err(failed)?, path.into());
        let mut frame = Encoder::new(rest, zstd::DEFAULT_COMPRESSION_LEVEL).map_err(failed)?;
        write_checksum(&mut frame, &checksum_of(head))
            .and_then(|()| frame.write_all(head))
            .map_err(failed)?;
        fill(&mut frame)?;
        let checksum = frame.finish().map_err(failed)?.finish()?;
        write_preamble(file, &checksum).map_err(failed)?;
        Ok(PREAMBLE_BYTES as u64 + checksum.bytes)
    })
}

fn write_preamble(file: &mut File, checksum: &Checksum) -> io::Result<()> {
    file.rewind()?;
    file.write_all(MAGIC)?;
    file.write_all(&FORMAT.to_be_bytes())?;
    write_checksum(file, checksum)
}

fn write_checksum(sink: &mut impl Write, checksum: &Checksum) -> io::Result<()> {
    sink.write_all(&checksum.bytes.to_be_bytes())?;
    sink.write_all(&hex::decode(&checksum.sha256).map_err(io::Error::other)?)
}

fn checksum_of(bytes: &[u8]) -> Checksum {
    Checksum { bytes: bytes.len() as u64, sha256: hex::encode(Sha256::digest(bytes)) }
}

const MISMATCH: &str = "it does not match its checksum";
const COPY_AGAIN: &str = "Copy or download it again, or export the snapshot again.";

fn head_too_long() -> String {
    format!("its manifest is longer than {}", ByteSize(MAX_HEAD_BYTES).rounded())
}

/// Tells a disk that fails from content that is wrong.
fn unreadable(path: &Path, error: io::Error) -> Error {
    match error.kind() {
        _ if error.raw_os_error().is_some() => Error::file("read", path, error),
        ErrorKind::InvalidData => damaged(path, MISMATCH),
        ErrorKind::UnexpectedEof => damaged(path, "it holds less than it declares"),
        _ => damaged(path, "it cannot be decompressed"),
    }
}

fn foreign(path: &Path) -> Error {
    Error::new(Code::Invalid, format!("{} is not a snapshot of Skerry's.", path.display()))
        .remedy("Name a file that `skerry snapshot export` has written.")
}

fn newer(path: &Path, format: u32) -> Error {
    let message = format!(
        "A newer Skerry has written {}: its format is {format}, and this version reads up to {FORMAT}.",
        path.display()
    );
    Error::new(Code::EngineUnsupported, message).remedy("Update Skerry.")
}

fn truncated(path: &Path) -> Error {
    Error::new(Code::Invalid, format!("{} is truncated: its end is missing.", path.display()))
        .remedy(COPY_AGAIN)
}

fn damaged(path: &Path, reason: impl Display) -> Error {
    Error::new(Code::Invalid, format!("{} is damaged: {reason}.", path.display())).remedy(COPY_AGAIN)
}

fn impossible(path: &Path, reason: String) -> Error {
    Error::new(Code::Invalid, format!("{} holds no valid snapshot: {reason}.", path.display()))
        .remedy("Save the cluster again, and export that snapshot.")
}
