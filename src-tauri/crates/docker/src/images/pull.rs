//! Downloads images, with progress.

use std::collections::BTreeMap;
use std::time::Duration;

use bollard::query_parameters::CreateImageOptions;
use futures::StreamExt;
use skerry_core::provider::Progress;
use skerry_core::spec::values::ByteSize;
use skerry_core::{Code, Error, Result};

use crate::client::daemon::Daemon;
use crate::client::errors::{DockerResult, reason};
use crate::containers::memo::Memo;
use crate::images::local;

const SILENCE_LIMIT: Duration = Duration::from_secs(180);
const PROBE_LIMIT: Duration = Duration::from_secs(10);

/// Downloads an image other than the nodes' unless it is there.
pub async fn require(daemon: &Daemon, reference: &str, progress: &dyn Progress) -> Result<()> {
    match daemon.docker.inspect_image(reference).await.if_present().to("inspect an image")? {
        Some(_) => Ok(()),
        None => pull(daemon, reference, progress).await.map_err(|error| {
            error.remedy("Check the name and the network. Build a local image, or pull a private one, first.")
        }),
    }
}

pub async fn pull(daemon: &Daemon, reference: &str, progress: &dyn Progress) -> Result<()> {
    let name = local::without_redundant_tag(reference);
    // Without a tag, the engine would download all of them.
    let is_bare = !name.rsplit('/').next().unwrap_or_default().contains([':', '@']);
    let options = CreateImageOptions {
        from_image: Some(name),
        tag: is_bare.then(|| "latest".into()),
        platform: daemon.info.platform(),
        ..CreateImageOptions::default()
    };
    let mut events = daemon.docker.create_image(Some(options), None, None);
    let mut tally = Tally::default();
    loop {
        let event = match tokio::time::timeout(SILENCE_LIMIT, events.next()).await {
            Ok(None) => return Ok(()),
            Ok(Some(Ok(event))) => event,
            Ok(Some(Err(error))) => return Err(not_downloaded(reference, &reason(&error))),
            Err(_) => return Err(not_downloaded(reference, "the download stalled")),
        };
        let bytes = event.progress_detail.and_then(|detail| detail.current.zip(detail.total));
        if let (Some(layer), Some(status)) = (event.id, event.status) {
            tally.record(
                layer,
                &status,
                bytes.map(|(done, size)| (done.unsigned_abs(), size.unsigned_abs())),
            );
        }
        if let Some((detail, percent)) = tally.summary() {
            progress.advance(&detail, Some(percent));
        }
    }
}

/// Has the engine ask the image's registry for it. A yes is remembered, since registries limit such requests.
pub async fn probe(daemon: &Daemon, reference: &str) -> Result<()> {
    static OFFERED: Memo<()> = Memo::new();
    let asking = async {
        let name = local::without_redundant_tag(reference);
        let cause = match tokio::time::timeout(PROBE_LIMIT, daemon.docker.inspect_registry_image(&name, None))
            .await
        {
            Ok(Ok(_)) => return Ok(()),
            Ok(Err(error)) => reason(&error),
            Err(_) => format!("its registry gave no answer in {} s", PROBE_LIMIT.as_secs()),
        };
        Err(unavailable(reference, &format!("is not here, and cannot be downloaded: {cause}")))
    };
    OFFERED.recall(&[&daemon.info.id, reference], asking).await
}

pub fn not_downloaded(reference: &str, cause: &str) -> Error {
    unavailable(reference, &format!("could not be downloaded: {cause}"))
}

fn unavailable(reference: &str, trouble: &str) -> Error {
    let name = reference.split('@').next().unwrap_or_default();
    Error::new(Code::ImageUnavailable, format!("The image {name} {trouble}.")).remedy(format!(
        "Check the name, the network and Docker's proxy settings; a private image needs `docker pull` first. \
         With no registry in reach, run `docker pull {name}` and `docker save -o node.tar {name}` on another computer, \
         and `docker load -i node.tar` here. To use a mirror's copy, set SKERRY_NODE_IMAGE."
    ))
}

/// Adds up the progress of an image's layers.
#[derive(Default)]
struct Tally(BTreeMap<String, Layer>);

#[derive(Default)]
struct Layer {
    size: u64,
    downloaded: u64,
    unpacked: u64,
}

impl Tally {
    fn record(&mut self, layer: String, status: &str, bytes: Option<(u64, u64)>) {
        let layer = self.0.entry(layer).or_default();
        match (status, bytes) {
            ("Downloading", Some((done, size))) => (layer.downloaded, layer.size) = (done, size),
            ("Extracting", Some((done, size))) => *layer = Layer { size, downloaded: size, unpacked: done },
            ("Download complete", _) => layer.downloaded = layer.size,
            ("Pull complete", _) => (layer.downloaded, layer.unpacked) = (layer.size, layer.size),
            _ => {}
        }
    }

    fn summary(&self) -> Option<(String, u8)> {
        let sum = |part: fn(&Layer) -> u64| self.0.values().map(part).sum::<u64>();
        let (size, downloaded, unpacked) = (sum(|l| l.size), sum(|l| l.downloaded), sum(|l| l.unpacked));
        let percent = (downloaded * 75 + unpacked * 25).checked_div(size)?.min(100) as u8;
        let detail = match downloaded < size {
            true => format!("{} of {}", ByteSize(downloaded).rounded(), ByteSize(size).rounded()),
            false => format!("unpacking {}", ByteSize(size).rounded()),
        };
        Some((detail, percent))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use skerry_core::spec::values::MIB;

    #[test]
    fn progress_spans_all_layers() {
        let mut tally = Tally::default();
        tally.record("a".into(), "Pulling fs layer", None);
        assert_eq!(tally.summary(), None);
        tally.record("a".into(), "Downloading", Some((50 * MIB, 100 * MIB)));
        tally.record("b".into(), "Downloading", Some((150 * MIB, 300 * MIB)));
        assert_eq!(tally.summary(), Some(("200 MiB of 400 MiB".into(), 37)));
        tally.record("a".into(), "Pull complete", None);
        tally.record("b".into(), "Pull complete", None);
        assert_eq!(tally.summary(), Some(("unpacking 400 MiB".into(), 100)));
    }
}
