//! A patch to kubeadm's configuration, in either of the two forms that kind takes.

use std::{fmt, str::FromStr};

use serde_json::Value;

use crate::error::Fault;
use crate::text::{quoted, serde_as_text};
use crate::yaml;

#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    text: String,
    /// Of the document that it is meant for.
    pub kind: String,
    /// Absent: any.
    pub api_version: Option<String>,
    pub edit: Edit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// RFC 7386, without the header.
    Merge(Value),
    /// RFC 6902.
    Operations(Value),
}

impl Patch {
    pub fn touches(&self, pointer: &str) -> bool {
        match &self.edit {
            Edit::Merge(body) => body.pointer(pointer).is_some(),
            Edit::Operations(operations) => {
                let mut paths =
                    operations.as_array().into_iter().flatten().filter_map(|it| it["path"].as_str());
                paths.any(|path| path.starts_with(pointer))
            }
        }
    }
}

impl FromStr for Patch {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        let Value::Object(mut body) = yaml::data(text)? else {
            return Err(Fault::new(
                "A patch must be a map.",
                "Start it with a line such as `kind: ClusterConfiguration`.",
            ));
        };
        let mut take = |key: &str| body.remove(key).and_then(|value| value.as_str().map(String::from));
        let kind = take("kind").ok_or_else(|| {
            Fault::new(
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
            return Err(Fault::new(message, "Write entries like `- {op: add, path: /a/b, value: c}`."));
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
