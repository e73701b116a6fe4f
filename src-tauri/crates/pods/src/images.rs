//! Decides which of the hub's node images a spec means. The operator pulls none itself, so a tag has to name its version.

use skerry_core::error::ValueError;
use skerry_core::spec::Spec;
use skerry_core::spec::values::Release;
use skerry_core::text::{listed, quoted};
use skerry_crds::settings::HubSettings;
use skerry_node::state::NodeImage;

/// The field at which problems with an image are reported.
pub const FIELD: &str = "spec.docker.image";

/// Returns the image with the version that its tag begins with, if it begins with one.
pub fn read(reference: &str) -> Option<NodeImage> {
    let (_, tag) = reference.split('@').next()?.rsplit('/').next()?.split_once(':')?;
    let numbers = tag.trim_start_matches('v').split(['-', '_']).next()?;
    let version = format!("v{numbers}");
    let release = Release::of_version(&version)?;
    let is_plain = numbers.chars().all(|c| c.is_ascii_digit() || c == '.');
    is_plain.then(|| NodeImage { reference: reference.into(), id: reference.into(), version, release })
}

/// Returns the images that nodes can run, in the order of the settings.
pub fn offered(settings: &HubSettings) -> impl Iterator<Item = NodeImage> {
    settings.node_images.iter().filter_map(|reference| read(reference))
}

/// Fails unless the hub's administrator allows the image.
pub fn require_allowed(settings: &HubSettings, reference: &str) -> Result<(), ValueError> {
    if settings.node_images.iter().any(|allowed| allowed == reference) {
        return Ok(());
    }
    let message = format!("The hub does not allow the node image {}.", quoted(reference));
    let remedy = match settings.node_images.as_slice() {
        [] => "Ask its administrator to add it to nodeImages.".into(),
        allowed => {
            format!("Choose one of {}, or ask its administrator to add it to nodeImages.", listed(allowed))
        }
    };
    Err(ValueError::new(message, remedy))
}

/// Returns the image that the spec names, or else the first that fits its release.
pub fn choose(settings: &HubSettings, spec: &Spec) -> Result<NodeImage, ValueError> {
    let Some(reference) = &spec.docker.image else {
        return offered(settings)
            .find(|image| spec.release.is_none_or(|stated| stated == image.release))
            .ok_or_else(|| {
                let release =
                    spec.release.map(|release| format!(" of release {release}")).unwrap_or_default();
                ValueError::new(
                    format!("The hub has no node image{release}."),
                    "Ask its administrator to add one to nodeImages, with a tag like v1.34.3.",
                )
            });
    };
    require_allowed(settings, reference)?;
    let image = read(reference).ok_or_else(|| {
        ValueError::new(
            format!("The tag of {} does not say which version of Kubernetes it holds.", quoted(reference)),
            "Ask the hub's administrator to list it in nodeImages with a tag like v1.34.3.",
        )
    })?;
    match spec.release {
        Some(stated) if stated != image.release => Err(ValueError::new(
            format!("The image {reference} holds release {}, not {stated}.", image.release),
            "Leave out the release or the image, or make them agree.",
        )),
        _ => Ok(image),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(image: Option<&str>, minor: Option<u32>) -> Result<String, String> {
        let node_images =
            ["node:dev", "node:v1.34.3", "node:v1.33.4", "other:v1.33.1"].map(String::from).into();
        let mut spec = Spec { release: minor.map(Release::v1), ..Spec::default() };
        spec.docker.image = image.map(String::from);
        let outcome = choose(&HubSettings { node_images, ..HubSettings::default() }, &spec);
        outcome.map(|image| image.reference).map_err(|error| error.message)
    }

    #[test]
    fn the_version_is_read_from_the_tag_alone() {
        let version = |reference| read(reference).map(|image| image.version);
        assert_eq!(version("registry:5000/kindest/node:v1.34.3@sha256:00").as_deref(), Some("v1.34.3"));
        assert_eq!(version("node:1.34.3-gpu").as_deref(), Some("v1.34.3"));
        for reference in ["registry:5000/node", "node:v1.34", "node@sha256:00", "node:v1.34.3+$(id)"] {
            assert_eq!(version(reference), None, "{reference}");
        }
    }

    #[test]
    fn a_spec_without_an_image_gets_the_first_that_fits() {
        assert_eq!(chosen(None, None).unwrap(), "node:v1.34.3");
        assert_eq!(chosen(None, Some(33)).unwrap(), "node:v1.33.4");
        assert_eq!(chosen(None, Some(32)).unwrap_err(), "The hub has no node image of release 1.32.");
    }

    #[test]
    fn a_named_image_has_to_be_allowed_and_of_the_release() {
        assert_eq!(chosen(Some("other:v1.33.1"), None).unwrap(), "other:v1.33.1");
        assert!(chosen(Some("other:v1.34.3"), None).unwrap_err().contains("does not allow"));
        assert!(chosen(Some("other:v1.33.1"), Some(34)).unwrap_err().contains("holds release 1.33"));
        assert!(chosen(Some("node:dev"), None).unwrap_err().contains("does not say which version"));
    }
}
