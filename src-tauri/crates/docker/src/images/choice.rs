//! Which node image a spec means, and getting it onto the engine.

use skerry_core::error::ValueError;
use skerry_core::provider::{Inspection, PreflightResult, Progress};
use skerry_core::spec::Spec;
use skerry_core::spec::values::Release;
use skerry_core::text::listed;
use skerry_core::{Code, Error, Problem, Result};
use skerry_node::state::NodeImage;

use crate::client::daemon::Daemon;
use crate::config::{Config, NODE_IMAGE_VARIABLE};
use crate::images::local::Lookup;
use crate::images::pull::{not_downloaded, pull};
use crate::images::{catalog, local};

const IMAGE_FIELD: &str = "spec.docker.image";

/// The image that the user named, if any.
pub fn named(config: &Config, spec: &Spec) -> Option<String> {
    spec.docker.image.clone().or_else(|| config.node_image.clone()).filter(|image| !image.is_empty())
}

pub async fn vet(daemon: &Daemon, spec: &Spec, existing: Option<&Inspection>) -> Result<PreflightResult> {
    // A cluster keeps its image until its spec asks for another, whatever the environment says today.
    if let Some(Inspection { release, image, .. }) = existing.filter(|found| found.control_plane().is_some())
        && spec.release.is_none_or(|stated| stated == *release)
        && (spec.docker.image.is_none() || spec.docker.image == *image)
    {
        return Ok(PreflightResult { release: Some(*release), ..PreflightResult::default() });
    }
    let Some(reference) = named(&daemon.config, spec) else {
        let release =
            spec.release.or_else(|| catalog::newest_runnable(&daemon.info).map(|pinned| pinned.release));
        return Ok(PreflightResult { release, ..PreflightResult::default() });
    };
    let refused =
        |fault| PreflightResult { problems: vec![image_problem(spec, fault)], ..PreflightResult::default() };
    if let Err(fault) = local::check_reference(&reference) {
        return Ok(refused(fault));
    }
    let release = match local::look_up(daemon, &reference).await? {
        Lookup::Unfit(fault) => return Ok(refused(fault)),
        Lookup::Found(image) => Some(image.release),
        Lookup::Absent => local::tagged_release(&reference),
    };
    Ok(match release.and_then(|release| mismatch(daemon, spec, &reference, release)) {
        Some(fault) => refused(fault),
        None => PreflightResult { release: release.or(spec.release), ..PreflightResult::default() },
    })
}

fn image_problem(spec: &Spec, mut fault: ValueError) -> Problem {
    if spec.docker.image.is_none() {
        fault.remedy += &format!(" The image comes from {NODE_IMAGE_VARIABLE}.");
    }
    fault.at(IMAGE_FIELD)
}

fn mismatch(daemon: &Daemon, spec: &Spec, reference: &str, release: Release) -> Option<ValueError> {
    if let Some(stated) = spec.release.filter(|stated| *stated != release) {
        let message = format!("The image {reference} holds release {release}, not {stated}.");
        return Some(ValueError::new(message, "Leave out the release or the image, or make them agree."));
    }
    let obstacle = catalog::obstacle(release, &daemon.info)?;
    let message =
        format!("The image {reference} holds release {release}, which cannot run here: {obstacle}.");
    Some(ValueError::new(message, "Choose another image."))
}

/// Downloads the spec's image unless it is there.
pub async fn obtain(daemon: &Daemon, spec: &Spec, progress: &dyn Progress) -> Result<NodeImage> {
    let image = match named(&daemon.config, spec) {
        Some(reference) => fetch(daemon, spec, &reference, progress).await?,
        None => fetch_release(daemon, spec, progress).await?,
    };
    progress.advance(&image.version, None);
    match mismatch(daemon, spec, &image.reference, image.release) {
        Some(fault) => Err(Error::invalid(vec![image_problem(spec, fault)])),
        None => Ok(image),
    }
}

/// The release's public image, or else a local image that does as well.
async fn fetch_release(daemon: &Daemon, spec: &Spec, progress: &dyn Progress) -> Result<NodeImage> {
    let pinned = spec.release.map_or_else(|| catalog::newest_runnable(&daemon.info), catalog::of_release);
    let failure = match pinned {
        Some(pinned) => match fetch(daemon, spec, &pinned.reference(), progress).await {
            Err(error) if error.code == Code::ImageUnavailable => Some(error),
            other => return other,
        },
        None => None,
    };
    let local = local::list(daemon).await?;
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
    let mut lookup = local::look_up(daemon, reference).await?;
    if matches!(lookup, Lookup::Absent) {
        pull(daemon, reference, progress).await?;
        lookup = local::look_up(daemon, reference).await?;
    }
    match lookup {
        Lookup::Found(image) => Ok(image),
        Lookup::Unfit(fault) => Err(Error::invalid(vec![image_problem(spec, fault)])),
        Lookup::Absent => Err(not_downloaded(reference, "it vanished after the download")),
    }
}
