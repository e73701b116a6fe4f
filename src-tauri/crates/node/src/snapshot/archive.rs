//! Streams a node's data into its archive, and back into a node. `scripts/archive.sh` decides what that data is.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use futures::channel::mpsc;
use futures::executor::{block_on, block_on_stream};
use futures::{SinkExt, StreamExt};
use skerry_core::provider::Progress;
use skerry_core::spec::Spec;
use skerry_core::spec::values::ByteSize;
use skerry_core::{Code, Error, Result};
use skerry_snapshot::{ArchiveWriter, SavedNode, Snapshot};

use crate::runtime::{AWAIT_CONTAINERD, Machine};

const SCRIPT: &str = include_str!("../../scripts/archive.sh");
/// Runs the script in `$1` in a mount namespace of its own.
const UNSHARED: &str = r#"exec unshare --mount bash -c "$1" skerry "${@:2}""#;
const CHUNK_BYTES: usize = 1 << 18;
/// How many chunks may wait between the disk and a node, which bounds the memory that a transfer takes.
const BACKLOG: usize = 16;
/// Progress is reported in steps of this size.
const REPORTED_BYTES: u64 = 32 << 20;

/// One of the two parts of a node's archive.
#[derive(Clone, Copy)]
pub enum Part {
    /// The layers and blobs of its images. They do not change, so they are copied while the node runs.
    Images,
    /// All else, which has to be copied at one moment, and after the images.
    Rest,
}

/// Reports how many bytes the transfers of one step have moved.
pub struct Meter<'a> {
    progress: &'a dyn Progress,
    total: Option<u64>,
    moved: AtomicU64,
}

impl<'a> Meter<'a> {
    pub fn new(progress: &'a dyn Progress, total: Option<u64>) -> Self {
        Self { progress, total, moved: AtomicU64::new(0) }
    }

    fn add(&self, chunk: &Bytes) {
        let before = self.moved.fetch_add(chunk.len() as u64, Ordering::Relaxed);
        let moved = before + chunk.len() as u64;
        if moved / REPORTED_BYTES > before / REPORTED_BYTES {
            let percent = self.total.and_then(|total| (moved * 100).checked_div(total));
            self.progress.advance(&ByteSize(moved).rounded(), percent.map(|percent| percent.min(99) as u8));
        }
    }
}

fn arguments(job: &str, spec: &Spec, machine: &Machine) -> Vec<String> {
    let mounts = spec.mounts(machine.node.pool());
    [SCRIPT.into(), job.into()].into_iter().chain(mounts.iter().map(|mount| mount.target.clone())).collect()
}

/// Runs work that blocks on a thread of its own, which begins at once.
pub fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> impl Future<Output = Result<T>> {
    let task = tokio::task::spawn_blocking(work);
    async { task.await.map_err(|error| Error::new(Code::Provider, error.to_string())) }
}

/// Returns the size that the node's archive would have now.
pub async fn measure(spec: &Spec, machine: &Machine) -> Result<u64> {
    let answer = machine.run_with("measure its data", UNSHARED, &arguments("measure", spec, machine)).await?;
    answer.trim().parse().map_err(|_| {
        Error::new(
            Code::Provider,
            format!("The node {} did not tell the size of its data.", machine.node.name),
        )
    })
}

/// Appends a part of the node's data to its archive.
pub async fn pack(
    spec: &Spec,
    machine: &Machine,
    part: Part,
    mut archive: ArchiveWriter,
    meter: &Meter<'_>,
) -> Result<ArchiveWriter> {
    let (from_node, received) = mpsc::channel(0);
    let (to_disk, chunks) = mpsc::channel::<Bytes>(BACKLOG);
    let writing =
        blocking(move || match block_on_stream(chunks).try_for_each(|chunk| archive.write_all(&chunk)) {
            Ok(()) => Ok(archive),
            Err(error) => Err(Error::file("write", archive.path(), error)),
        });
    let job = match part {
        Part::Images => "images",
        Part::Rest => "rest",
    };
    let arguments = arguments(job, spec, machine);
    let packing = machine.run_with_stdout("pack its data", UNSHARED, &arguments, from_node);
    let passing = received.inspect(|chunk| meter.add(chunk)).map(Ok).forward(to_disk);
    // Whichever end fails says why, and a full disk is the cause of the node's failure too.
    let (written, packed, _) = tokio::join!(writing, packing, passing);
    let archive = written??;
    packed.map(|()| archive)
}

/// Gives a new machine, whose kubelet has never run, the data of a saved node.
pub async fn unpack(
    spec: &Spec,
    machine: &Machine,
    snapshot: &Snapshot,
    saved: &SavedNode,
    meter: &Meter<'_>,
) -> Result<()> {
    let mut archive = snapshot.archive(saved)?;
    let (mut from_disk, read) = mpsc::channel(BACKLOG);
    let (to_node, chunks) = mpsc::channel(0);
    let reading = blocking(move || {
        loop {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            if archive.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk)? == 0 {
                return Ok(());
            }
            // A node that has stopped reading may have met the damage that only the checksum can name.
            block_on(from_disk.send(Bytes::from(chunk))).unwrap_or_default();
        }
    });
    let script = format!("{AWAIT_CONTAINERD}; {UNSHARED}");
    let arguments = arguments("unpack", spec, machine);
    let unpacking = machine.run_with_stdin("unpack the snapshot", &script, &arguments, chunks);
    let passing = read.inspect(|chunk| meter.add(chunk)).map(Ok).forward(to_node);
    let (read, unpacked, _) = tokio::join!(reading, unpacking, passing);
    read?.map_err(|cause| snapshot.damaged(cause))?;
    unpacked.map_err(|error| error.remedy("Check that the nodes' disk has room, and try again."))
}
