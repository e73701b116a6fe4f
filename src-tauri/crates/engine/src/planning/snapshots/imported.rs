//! Shows what the spec of an imported snapshot uses of this computer, and holds back what the user has not seen.

use skerry_core::plan::Action;
use skerry_core::plan::check::CheckedSpec;
use skerry_core::plan::snapshot::host_access;
use skerry_core::provider::Change;
use skerry_core::spec::Spec;
use skerry_core::text::listed;
use skerry_core::{Code, Error};
use skerry_snapshot::Snapshot;

/// The node images that Skerry downloads for any cluster.
const USUAL_IMAGES: [&str; 2] = ["kindest/node:", "docker.io/kindest/node:"];

/// Adds to the action the node image, the mounts, the ports and the like, as far as it does not show them yet.
pub fn describe(action: &mut Action, snapshot: &Snapshot, spec: &Spec) {
    let image = format!("node image {}", snapshot.manifest.image.reference);
    for text in [image].into_iter().chain(host_access(spec).into_iter().map(|access| access.text)) {
        let line = format!("+ {text}");
        if !action.details.contains(&line) {
            action.details.push(line);
        }
    }
}

/// Returns the error for an approval that names no plan, if an imported snapshot brings more than the user's `own` spec
/// asks for. `addons` are the actions that would install add-ons.
pub fn reason_to_review(
    snapshot: &Snapshot,
    own: &Spec,
    checked: &CheckedSpec,
    addons: &[Action],
) -> Option<Error> {
    let Snapshot { name, manifest, .. } = snapshot;
    if !manifest.is_imported {
        return None;
    }
    let image = &manifest.image.reference;
    let is_known_image = own.docker.image.as_ref() == Some(image)
        || USUAL_IMAGES.iter().any(|repository| image.starts_with(repository))
        || checked.capabilities.images.iter().any(|offer| offer.reference == *image);
    let mut foreign = Vec::from_iter((!is_known_image).then(|| format!("node image {image}")));

    let stated = host_access(own);
    let all = host_access(&checked.cluster.spec).into_iter();
    foreign.extend(
        all.filter(|access| access.needs_approval && !stated.contains(access)).map(|access| access.text),
    );
    foreign.extend(addons.iter().filter_map(|action| match &action.change {
        Change::Addon { name } if own.addons.iter().all(|addon| addon.name != *name) => {
            Some(format!("add-on {name}"))
        }
        _ => None,
    }));
    (!foreign.is_empty()).then(|| {
        Error::new(
            Code::NeedsApproval,
            format!("The imported snapshot {name} asks for: {}.", listed(foreign)),
        )
        .remedy("Nothing was changed. Look at the plan, and approve that.")
    })
}
