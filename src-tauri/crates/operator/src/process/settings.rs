//! Reads and checks what the chart has set.

use std::collections::BTreeSet;
use std::path::Path;

use skerry_core::spec::values::names::is_dns_label;
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Result};
use skerry_crds::settings::{HubSettings, PROTOCOL};

/// Reads the settings from a file of JSON.
pub fn read_settings(path: &Path) -> Result<HubSettings> {
    let text = std::fs::read_to_string(path).map_err(|error| Error::file("read", path, error))?;
    serde_json::from_str(&text).map_err(|error| {
        Error::new(Code::Invalid, format!("{} does not hold a hub's settings: {error}.", path.display()))
            .remedy("Correct the chart's values, from which that file is written.")
    })
}

/// Refuses settings with which the operator could not do its work.
pub(super) fn check(settings: &HubSettings) -> Result<()> {
    let refuse = |message: String, remedy| Err(Error::new(Code::Invalid, message).remedy(remedy));
    if settings.protocol != PROTOCOL {
        return refuse(
            format!(
                "The settings are of protocol {}, but this is Skerry {}, of protocol {PROTOCOL}.",
                settings.protocol,
                env!("CARGO_PKG_VERSION")
            ),
            "Use the chart and the image of the same version.",
        );
    }
    if settings.namespaces.is_empty() {
        return refuse(
            "The settings list no namespace to serve.".into(),
            "Set the chart's value namespaces.",
        );
    }
    let mut names = settings.namespaces.iter().chain([&settings.operator_namespace]);
    if let Some(name) = names.find(|name| !is_dns_label(name)) {
        return refuse(
            format!("{} is not the name of a namespace.", quoted(name)),
            "Name each one in full, in namespaces and operatorNamespace.",
        );
    }
    let mut seen = BTreeSet::new();
    if let Some(name) = settings.namespaces.iter().find(|name| !seen.insert(*name)) {
        return refuse(format!("The namespace {name} is listed twice."), "Keep one.");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_that_cannot_work_are_refused_with_the_cause() {
        let refusal = |protocol, namespaces: &[&str]| {
            let namespaces = namespaces.iter().map(|name| (*name).into()).collect();
            let operator_namespace = "skerry-system".into();
            let settings = HubSettings { protocol, operator_namespace, namespaces, ..HubSettings::default() };
            check(&settings).err().map(|error| error.message).unwrap_or_default()
        };
        assert_eq!(refusal(PROTOCOL, &["a", "b"]), "");
        assert!(refusal(PROTOCOL + 1, &["a"]).contains("protocol"));
        assert!(refusal(PROTOCOL, &[]).contains("no namespace"));
        assert!(refusal(PROTOCOL, &["*"]).contains("not the name of a namespace"));
        assert!(refusal(PROTOCOL, &["a", "b", "a"]).contains("a is listed twice"));
    }
}
