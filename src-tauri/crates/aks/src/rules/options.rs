//! Fills in a spec's location and resource group.

use skerry_core::spec::AksOptions;

use crate::resources::clusters;

/// Returns the stated value, or `base` if none is stated or they differ only in letter case. Azure ignores case, so
/// another spelling of what is there already is no change.
pub fn stated_or_base(stated: &Option<String>, base: &Option<String>) -> Option<String> {
    let differs = |stated: &&String| base.as_ref().is_none_or(|base| !base.eq_ignore_ascii_case(stated));
    stated.as_ref().filter(differs).or(base.as_ref()).cloned()
}

/// Returns the stated options, completed from those of the live cluster or of the connection.
pub fn options(stated: &AksOptions, base: &AksOptions) -> AksOptions {
    AksOptions {
        location: stated.location.as_ref().or(base.location.as_ref()).map(|text| clusters::location(text)),
        resource_group: stated_or_base(&stated.resource_group, &base.resource_group),
    }
}
