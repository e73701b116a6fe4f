//! Converts between YAML and JSON values.

use std::collections::HashSet;
use std::rc::Rc;

use super::parser::{SPEC_LIMIT, parse};
use super::tree::{Form, Node, Value};
use crate::error::{Problem, ValueError};
use crate::spec::values::switch::parse_switch;

/// Reads the one document of a text within a spec, with the types that Kubernetes' reader would give its values.
pub fn data(text: &str) -> Result<serde_json::Value, ValueError> {
    let (mut documents, problems) = parse(text, SPEC_LIMIT, usize::MAX).map_err(within_value)?;
    if let Some(problem) = problems.into_iter().next() {
        return Err(within_value(problem));
    }
    documents.retain(|document| !document.is_null());
    if documents.len() > 1 {
        return Err(ValueError::new("It holds several documents.", "Make each an entry of its own."));
    }
    Ok(documents.first().map(typed).unwrap_or_default())
}

/// Says that the problem's line is one of a value, and not of the file that holds the value.
fn within_value(problem: Problem) -> ValueError {
    let line = problem.line.unwrap_or(1);
    ValueError::new(format!("In its line {line}: {}", problem.message), problem.remedy)
}

/// Converts a tree to JSON, in which scalars without quotes become numbers and booleans where they can.
pub fn typed(node: &Node) -> serde_json::Value {
    match &*node.value {
        Value::Null => serde_json::Value::Null,
        Value::List(items) => items.iter().map(typed).collect(),
        Value::Map(entries) => entries.iter().map(|entry| (entry.key.clone(), typed(&entry.node))).collect(),
        Value::Text(text) if node.form == Form::Quoted => text.as_str().into(),
        Value::Text(text) => typed_scalar(text),
    }
}

fn typed_scalar(text: &str) -> serde_json::Value {
    // A number that would lose its spelling, such as 1.30, stays text.
    if let Ok(number) = text.parse::<serde_json::Number>()
        && number.to_string() == text
    {
        return number.into();
    }
    match parse_switch(text) {
        Ok(is_on) => is_on.into(),
        Err(_) => text.into(),
    }
}

/// Converts parts of a file to JSON exactly as kubectl would, to which `0644` is a number.
pub struct KubectlTypes {
    /// The scalars that are written in quotes. An alias does not show that, but shares its anchor's value.
    quoted: HashSet<*const Value>,
}

impl KubectlTypes {
    /// Prepares for the parts of this document.
    pub fn of(root: &Node) -> Self {
        let mut quoted = HashSet::new();
        let mut unvisited = vec![root];
        while let Some(node) = unvisited.pop() {
            match &*node.value {
                Value::List(items) => unvisited.extend(items),
                Value::Map(entries) => unvisited.extend(entries.iter().map(|entry| &entry.node)),
                Value::Text(_) if node.form == Form::Quoted => quoted.extend([Rc::as_ptr(&node.value)]),
                Value::Text(_) | Value::Null => {}
            }
        }
        Self { quoted }
    }

    /// Converts one part.
    pub fn convert(&self, node: &Node) -> serde_json::Value {
        match &*node.value {
            Value::Null => serde_json::Value::Null,
            Value::List(items) => items.iter().map(|item| self.convert(item)).collect(),
            Value::Map(entries) => {
                entries.iter().map(|entry| (entry.key.clone(), self.convert(&entry.node))).collect()
            }
            Value::Text(text) if self.quoted.contains(&Rc::as_ptr(&node.value)) => text.as_str().into(),
            Value::Text(text) => {
                let options = serde_saphyr::options! { legacy_octal_numbers: true, with_snippet: false };
                let value = serde_saphyr::from_str_with_options::<serde_json::Value>(text, options).ok();
                value
                    .filter(|value| value.is_number() || value.is_boolean())
                    .unwrap_or_else(|| text.as_str().into())
            }
        }
    }
}

/// Writes a value as YAML, with sorted keys and no line folded.
pub fn write(value: &serde_json::Value) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    let options = serde_saphyr::ser_options! { min_fold_chars: usize::MAX, folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(&value, options).unwrap_or_else(|_| {
        // The error is not logged, since it may quote the value.
        tracing::debug!("a value could not be written as YAML, so it is written as JSON, which is YAML too");
        format!("{value:#}\n")
    })
}
