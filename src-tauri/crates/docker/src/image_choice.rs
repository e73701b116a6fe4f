//! Which node image a spec means, and getting it onto the engine.

use std::collections::BTreeMap;
use std::time::Duration;

use bollard::query_parameters::CreateImageOptions;
use futures::StreamExt;
use skerry_core::error::Fault;
use skerry_core::observed::Inspection;
use skerry_core::progress::Progress;
use skerry_core::provider::Vetting;
use skerry_core::quantity::Memory;
use skerry_core::release::Release;
use skerry_core::spec::Spec;
use skerry_core::text::listed;
use skerry_core::{Code, Error, Problem, Result};

use crate::catalog;
use crate::daemon::{Daemon, DockerResult, reason};
use crate::images::{self, Lookup, NodeImage};

pub const STEP: &str = "Get the node image";
const IMAGE_VARIABLE: &str = "SKERRY_NODE_IMAGE";
const IMAGE_FIELD: &str = "spec.docker.image";
const PULL_LIMIT: Duration = Duration::from_secs(3600);
const SILENCE_LIMIT: Duration = Duration::from_secs(180);

/// The image that the user named, if any.
pub fn named(spec: &Spec) -> Option<String> {
    let from_environment = || std::env::var(IMAGE_VARIABLE).ok().map(|image| image.trim().to_owned());
    spec.docker.image.clone().or_else(from_environment).filter(|image| !image.is_empty())
}

pub async fn vet(daemon: &Daemon, spec: &Spec, existing: Option<&Inspection>) -> Result<Vetting> {
    // A cluster keeps its image until its spec asks for another, whatever the environment says today.
    if let Some(Inspection { release, image, .. }) = existing.filter(|found| found.control_plane().is_some())
        && spec.release.is_none_or(|stated| stated == *release)
        && (spec.docker.image.is_none() || spec.docker.image == *image)
    {
        return Ok(Vetting { release: Some(*release), ..Vetting::default() });
    }
    let Some(reference) = named(spec) else {
        let release =
            spec.release.or_else(|| catalog::newest_runnable(&daemon.facts).map(|pinned| pinned.release));
        return Ok(Vetting { release, ..Vetting::default() });
    };
    let refused = |fault| Vetting { problems: vec![image_problem(spec, fault)], ..Vetting::default() };
    if let Err(fault) = images::check_reference(&reference) {
        return Ok(refused(fault));
    }
    let release = match images::look_up(daemon, &reference).await? {
        Lookup::Unfit(fault) => return Ok(refused(fault)),
        Lookup::Found(image) => Some(image.release),
        Lookup::Absent => images::tagged_release(&reference),
    };
    Ok(match release.and_then(|release| mismatch(daemon, spec, &reference, release)) {
        Some(fault) => refused(fault),
        None => Vetting { release: release.or(spec.release), ..Vetting::default() },
    })
}

fn image_problem(spec: &Spec, mut fault: Fault) -> Problem {
    if spec.docker.image.is_none() {
        fault.remedy += &format!(" The image comes from {IMAGE_VARIABLE}.");
    }
    fault.at(IMAGE_FIELD)
}

fn mismatch(daemon: &Daemon, spec: &Spec, reference: &str, release: Release) -> Option<Fault> {
    if let Some(stated) = spec.release.filter(|stated| *stated != release) {
        let message = format!("The image {reference} holds release {release}, not {stated}.");
        return Some(Fault::new(message, "Leave out the release or the image, or make them agree."));
    }
    let obstacle = catalog::obstacle(release, &daemon.facts)?;
    let message =
        format!("The image {reference} holds release {release}, which cannot run here: {obstacle}.");
    Some(Fault::new(message, "Choose another image."))
}

/// Downloads the spec's image unless it is there.
pub async fn obtain(daemon: &Daemon, spec: &Spec, progress: &dyn Progress) -> Result<NodeImage> {
    let obtaining = async {
        let image = match named(spec) {
            Some(reference) => fetch(daemon, spec, &reference, progress).await?,
            None => fetch_release(daemon, spec, progress).await?,
        };
        progress.advance(&image.version, None);
        match mismatch(daemon, spec, &image.reference, image.release) {
            Some(fault) => Err(Error::invalid(vec![image_problem(spec, fault)])),
            None => Ok(image),
        }
    };
    progress.step(STEP, PULL_LIMIT, obtaining).await
}

/// The release's public image, or else a local image that does as well.
async fn fetch_release(daemon: &Daemon, spec: &Spec, progress: &dyn Progress) -> Result<NodeImage> {
    let pinned = spec.release.map_or_else(|| catalog::newest_runnable(&daemon.facts), catalog::of_release);
    let failure = match pinned {
        Some(pinned) => match fetch(daemon, spec, &pinned.reference(), progress).await {
            Err(error) if error.code == Code::ImageUnavailable => Some(error),
            other => return other,
        },
        None => None,
    };
    let local = images::local(daemon).await?;
    let Some((reference, _)) =
        local.iter().find(|(_, release)| spec.release.is_none_or(|stated| stated == *release))
    else {
        let mut error =
            failure.unwrap_or_else(|| Error::new(Code::ImageUnavailable, "No image holds that release."));
        if !local.is_empty() {
            let releases = listed(local.iter().map(|(_, release)| release));
            error = error
                .remedy(format!("Check the network, or choose a release that is already here: {releases}."));
        }
        return Err(error);
    };
    if let (Some(pinned), Some(failure)) = (pinned, failure) {
        progress.log("image", &failure.message);
        progress.notice(&format!(
            "kindest/node:{} could not be downloaded, so the local image {reference} is used.",
            pinned.version
        ));
    }
    fetch(daemon, spec, reference, progress).await
}

async fn fetch(daemon: &Daemon, spec: &Spec, reference: &str, progress: &dyn Progress) -> Result<NodeImage> {
    let mut lookup = images::look_up(daemon, reference).await?;
    if matches!(lookup, Lookup::Absent) {
        pull(daemon, reference, progress).await?;
        lookup = images::look_up(daemon, reference).await?;
    }
    match lookup {
        Lookup::Found(image) => Ok(image),
        Lookup::Unfit(fault) => Err(Error::invalid(vec![image_problem(spec, fault)])),
        Lookup::Absent => Err(not_downloaded(reference, "it vanished after the download")),
    }
}

/// Downloads an image other than the nodes' unless it is there.
pub async fn require(daemon: &Daemon, reference: &str, progress: &dyn Progress) -> Result<()> {
    match daemon.docker.inspect_image(reference).await.if_present().to("inspect an image")? {
        Some(_) => Ok(()),
        None => pull(daemon, reference, progress).await.map_err(|error| {
            Error { message: error.message.replace("node image", "image"), ..error }
                .remedy("Check the name and the network. Build a local image, or pull a private one, first.")
        }),
    }
}

async fn pull(daemon: &Daemon, reference: &str, progress: &dyn Progress) -> Result<()> {
    let name = images::without_redundant_tag(reference);
    // Without a tag, the engine would download all of them.
    let is_bare = !name.rsplit('/').next().unwrap_or_default().contains([':', '@']);
    let options = CreateImageOptions {
        from_image: Some(name),
        tag: is_bare.then(|| "latest".into()),
        platform: format!("linux/{}", daemon.facts.architecture),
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

fn not_downloaded(reference: &str, cause: &str) -> Error {
    let name = reference.split('@').next().unwrap_or_default();
    Error::new(Code::ImageUnavailable, format!("The node image {name} could not be downloaded: {cause}.")).remedy(
        "Check the name, the network and Docker's proxy settings. Fetch a private image with `docker pull` first. \
         With no registry at all, scripts/build-node-image in Skerry's source builds one.",
    )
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
            true => format!("{} of {}", Memory(downloaded).rounded(), Memory(size).rounded()),
            false => format!("unpacking {}", Memory(size).rounded()),
        };
        Some((detail, percent))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use skerry_core::quantity::MIB;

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
