//! A patch to kubeadm's configuration, in either of the two forms that kind takes.

use std::{fmt, str::FromStr};

use serde_json::Value;

use super::MAX_ENTRIES;
use crate::error::ValueError;
use crate::spec::values::choice::choice;
use crate::spec::yaml;
use crate::text::{quoted, serde_as_text};

/// A patch to one document of kubeadm's configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    /// The patch as the user wrote it, which is also how it is stored.
    text: String,
    /// The kind of document that it is meant for, which the method `kind` returns as an enum.
    pub kind: String,
    /// The API version that it is meant for. Without one, it is meant for any.
    pub api_version: Option<String>,
    /// What it does to the document.
    pub edit: Edit,
}

/// The two forms of patch.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// A merge patch (RFC 7386), without the `kind` and `apiVersion` that it was written with.
    Merge(Value),
    /// A list of JSON Patch operations (RFC 6902).
    Operations(Value),
}

choice! {
    /// The documents of kubeadm's configuration that a patch can apply to.
    pub enum PatchKind {
        /// It holds the settings of the whole cluster, such as the API server's flags.
        ClusterConfiguration = "ClusterConfiguration",
        /// It holds the settings of the control-plane node.
        InitConfiguration = "InitConfiguration",
        /// It holds the settings of a worker that joins.
        JoinConfiguration = "JoinConfiguration",
        /// It holds the kubelet's settings.
        KubeletConfiguration = "KubeletConfiguration",
        /// It holds kube-proxy's settings.
        KubeProxyConfiguration = "KubeProxyConfiguration",
    }
}

impl Patch {
    /// Returns the document that the patch is meant for, or `None` if kubeadm has no document of that kind.
    pub fn kind(&self) -> Option<PatchKind> {
        PatchKind::from_name(&self.kind)
    }

    /// Returns whether the patch sets the value at a JSON pointer, or something within it.
    pub fn touches(&self, pointer: &str) -> bool {
        match &self.edit {
            Edit::Merge(body) => body.pointer(pointer).is_some(),
            Edit::Operations(operations) => {
                let mut paths = operations
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|operation| operation["path"].as_str());
                paths.any(|path| path.starts_with(pointer))
            }
        }
    }
}

/// Reads one entry of a list of patches. As in kind, each of its documents is a patch of its own.
pub(crate) fn parse_entry(text: &str) -> Result<Vec<Patch>, ValueError> {
    let is_blank = |document: &&str| yaml::data(document).is_ok_and(|data| data.is_null());
    let documents: Vec<_> =
        documents(text).filter(|document| !is_blank(document)).take(MAX_ENTRIES + 1).collect();
    if documents.len() < 2 {
        return text.parse().map(|patch| vec![patch]);
    }
    let parse = |(index, document): (usize, &str)| {
        // Without its marker, a document that is indented would lose the start of its first line.
        let bare = document.strip_prefix("---\n").filter(|rest| !rest.starts_with(char::is_whitespace));
        bare.unwrap_or(document).trim().parse().map_err(|error: ValueError| {
            ValueError::new(
                format!("Its document {} is at fault. {}", index + 1, error.message),
                error.remedy,
            )
        })
    };
    documents.into_iter().enumerate().map(parse).collect()
}

/// Cuts a text before each `---`. YAML allows no value to hold that marker at the start of a line.
fn documents(text: &str) -> impl Iterator<Item = &str> {
    let markers = text
        .match_indices("\n---")
        .filter(|(at, marker)| text[at + marker.len()..].chars().next().is_none_or(char::is_whitespace));
    let mut start = 0;
    let ends = markers.map(|(at, _)| at + 1).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end)..end])
}

impl FromStr for Patch {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let Value::Object(mut body) = yaml::data(text)? else {
            return Err(ValueError::new(
                "A patch must be a map.",
                "Start it with a line such as `kind: ClusterConfiguration`.",
            ));
        };
        let mut take = |key: &str| body.remove(key).and_then(|value| value.as_str().map(String::from));
        let kind = take("kind").ok_or_else(|| {
            ValueError::new(
                "The patch does not say what it is for.",
                "Add a line such as `kind: ClusterConfiguration`.",
            )
        })?;
        let grouped = take("group").zip(take("version")).map(|(group, version)| format!("{group}/{version}"));
        let api_version = take("apiVersion").or(grouped);
        // Old releases of kind matched patches by a name, and many files still give one.
        body.remove("metadata");
        let edit = match body.remove("patch") {
            None => Edit::Merge(body.into()),
            Some(Value::String(operations)) => Edit::Operations(yaml::data(&operations)?),
            Some(operations) => Edit::Operations(operations),
        };
        if matches!(&edit, Edit::Operations(operations) if !operations.is_array()) {
            let message = format!("The `patch` for {} is not a list of operations.", quoted(&kind));
            return Err(ValueError::new(message, "Write entries like `- {op: add, path: /a/b, value: c}`."));
        }
        Ok(Self { text: text.trim().into(), kind, api_version, edit })
    }
}

impl fmt::Display for Patch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

serde_as_text!(Patch);

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(entry: &str) -> Vec<String> {
        parse_entry(entry).unwrap().iter().map(ToString::to_string).collect()
    }

    #[test]
    fn only_a_marker_splits_and_each_part_can_be_read_again() {
        let parts =
            texts("---\nkind: A\nnote: |\n  ---\n---\n# nothing\n--- {kind: B}\n---\n  kind: C\n  a: b\n---");
        assert_eq!(parts, ["kind: A\nnote: |\n  ---", "--- {kind: B}", "---\n  kind: C\n  a: b"]);
        assert!(parts.iter().all(|part| texts(part) == [part.as_str()]));
        assert_eq!(texts("---\nkind: A\n---"), ["---\nkind: A\n---"]);
    }

    #[test]
    fn an_error_names_its_document() {
        let error = parse_entry("kind: A\n---\nmaxPods: 1").unwrap_err();
        assert_eq!(error.message, "Its document 2 is at fault. The patch does not say what it is for.");
    }
}
