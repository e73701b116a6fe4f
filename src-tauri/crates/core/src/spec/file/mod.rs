//! Spec files.

pub mod encoding;
mod kind_import;
#[cfg(test)]
mod kind_import_tests;
mod read;
mod reader;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeMap;

pub use write::text as write;

use crate::error::{Error, Problem, Result};
use crate::spec::draft::cluster::Draft;
use crate::spec::model::Cluster;
use crate::spec::yaml::{self, Value, Weight};

pub const MAX_BYTES: usize = 1 << 20;
pub(crate) const LIMIT: Weight = Weight { values: 20_000, bytes: MAX_BYTES };
pub const API_VERSION: &str = "skerry.dev/v1";
pub const KIND: &str = "Cluster";
pub const POOL_KIND: &str = "ReadyPool";
/// The JSON Schema with which editors complete and check a spec file.
pub const SCHEMA: &str = include_str!("../../../cluster.schema.json");

/// A draft and, if it came from a file, where each field stands there.
#[derive(Clone, Debug, Default)]
pub struct SpecSource {
    pub draft: Draft,
    /// Faults in the file's structure. Those in its values show when the draft is read.
    pub problems: Vec<Problem>,
    /// What the user should know about how it was read.
    pub notes: Vec<String>,
    /// Whether it was a config for kind.
    pub is_imported: bool,
    lines: BTreeMap<String, u32>,
}

impl From<Draft> for SpecSource {
    fn from(draft: Draft) -> Self {
        Self { draft, ..Self::default() }
    }
}

/// Decodes a file, of which the caller has read no more than `MAX_BYTES + 1`.
pub fn decode(bytes: &[u8]) -> Result<String> {
    refuse_oversize(bytes.len())?;
    crate::spec::file::encoding::decode(bytes).map_err(|fault| Error::invalid(vec![fault.at("")]))
}

fn refuse_oversize(length: usize) -> Result<()> {
    let problem = || Problem::new("", "The file is larger than 1 MiB.", "Check that this is the right file.");
    if length > MAX_BYTES { Err(Error::invalid(vec![problem()])) } else { Ok(()) }
}

impl SpecSource {
    /// Takes a spec, or a config for kind. Fails only if nothing can be made of the text.
    pub fn parse(text: &str) -> Result<Self> {
        refuse_oversize(text.len())?;
        let refuse = |problem| Error::invalid(vec![problem]);
        let (mut documents, repeated_keys) = yaml::parse(text, LIMIT, usize::MAX).map_err(refuse)?;
        documents.retain(|document| !matches!(*document.value, Value::Null));
        let mut sources =
            documents.iter().map(read::document).collect::<Result<Vec<_>, _>>().map_err(refuse)?;
        if let Some(second) = documents.get(1) {
            return Err(refuse(Problem::on_line(
                second.line,
                "A second spec starts here.",
                "Give each cluster and ready pool a file of its own.",
            )));
        }
        let empty = || {
            refuse(Problem::new("", "The file is empty.", "`skerry spec NAME` prints a spec to start from."))
        };
        let mut source = sources.pop().ok_or_else(empty)?;
        source.problems.extend(repeated_keys);
        Ok(source)
    }

    /// Whether the file says that it is a spec, however faulty the rest of it is.
    pub fn is_spec(&self) -> bool {
        !self.is_imported && self.lines.contains_key("apiVersion")
    }

    /// The cluster, as far as it can be read, and every problem so far.
    pub fn read(&self) -> (Cluster, Vec<Problem>) {
        let (cluster, in_values) = self.draft.read();
        let is_explained = |problem: &Problem| {
            let is_within = |known: &Problem| {
                !known.field.is_empty()
                    && problem
                        .field
                        .strip_prefix(&known.field)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            self.problems.iter().take(Error::MAX_PROBLEMS).any(is_within)
        };
        (
            cluster,
            self.problems
                .iter()
                .cloned()
                .chain(in_values.into_iter().filter(|problem| !is_explained(problem)))
                .collect(),
        )
    }

    /// Gives each of the error's problems the line of its field, or of the nearest section around it.
    pub fn locate(&self, mut error: Error) -> Error {
        for problem in error.problems.iter_mut().filter(|problem| problem.line.is_none()) {
            if let Some(inner) = problem.field.strip_prefix("spec.").filter(|_| self.draft.stock.is_some())
                && !["size", "maxSize"].contains(&inner)
            {
                problem.field = format!("spec.cluster.{inner}");
            }
            let field = problem.field.as_str();
            let outward = field.rmatch_indices(['.', '[']).map(|(end, _)| &field[..end]);
            problem.line = std::iter::once(field)
                .chain(outward)
                .chain([""])
                .find_map(|path| self.lines.get(path))
                .copied();
        }
        error.problems.sort_by_key(|problem| problem.line);
        error
    }
}
