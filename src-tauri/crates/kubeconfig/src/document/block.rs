//! Adds to and removes from YAML's indented lists and maps.

use std::ops::Range;

use serde_json::Value;
use skerry_core::yaml::{self, Entry, Node};

use super::lines;

/// The texts that add `item` after the last item, and before the first. The second is for a file that ends,
/// without a line break, in a `|` text: a line after it would change that text.
pub fn add(text: &str, items: &[Range<usize>], item: &[String]) -> Vec<String> {
    let (Some(first), Some(last)) = (items.first(), items.last()) else { return Vec::new() };
    let indentation = lines::indentation(text, first.start);
    let added = lines::insertion(text, indentation, item);
    let is_inner_comment = |line: &usize| {
        let depth = lines::indentation(text, *line).len();
        depth > indentation.len() && text[line + depth..].starts_with('#')
    };
    let last_line = lines::following(text, last.end).take_while(is_inner_comment).last().unwrap_or(last.end);
    let at = |place: usize| lines::spliced(text, place..place, &added);
    let before = match lines::start(text, first.start) {
        0 => [&added[lines::after_break(&added, 0)..], lines::newline(text), text].concat(),
        line => at(lines::before_break(text, line)),
    };
    vec![at(lines::end(text, last_line)), before]
}

/// Each item of the entry's list from its dash on, or each entry of a map from its key on.
pub fn items(text: &str, collection: &Node, key_end: usize) -> Vec<Range<usize>> {
    match &*collection.value {
        yaml::Value::Map(entries) => {
            let span = |entry: &Entry| entry.key_span.start..end(text, &entry.node, entry.key_span.end);
            entries.iter().map(span).collect()
        }
        yaml::Value::List(nodes) => {
            let mut from = key_end;
            let span = |node: &Node| {
                let is_item =
                    |line: &usize| text[line + lines::indentation(text, *line).len()..].starts_with('-');
                let dash = lines::following(text, from).find(is_item).unwrap_or(from);
                from = end(text, node, dash).max(dash);
                dash..from
            };
            nodes.iter().map(span).collect()
        }
        _ => Vec::new(),
    }
}

/// A place on the value's last line.
fn end(text: &str, node: &Node, if_left_out: usize) -> usize {
    let line = lines::start(text, node.span.end);
    match node.span.is_empty() {
        true => if_left_out,
        // A `|` text includes its last line break.
        false if text[line..node.span.end].trim().is_empty() => lines::before_break(text, line),
        false => node.span.end,
    }
}

/// The lines of a list item, laid out as kubectl does.
pub fn item(value: &Value) -> Vec<String> {
    let lines = nested(value).unwrap_or_else(|| vec![scalar(value)]).into_iter().enumerate();
    lines.map(|(index, line)| format!("{} {line}", if index == 0 { '-' } else { ' ' })).collect()
}

/// The lines of a collection that is not empty.
pub fn nested(value: &Value) -> Option<Vec<String>> {
    let field = |(key, value): (&String, &Value)| {
        let key = scalar(&key.as_str().into());
        let Some(lines) = nested(value) else { return vec![format!("{key}: {}", scalar(value))] };
        let indentation = if value.is_array() { "" } else { "  " };
        std::iter::once(format!("{key}:"))
            .chain(lines.iter().map(|line| format!("{indentation}{line}")))
            .collect()
    };
    let lines: Vec<_> = match value {
        Value::Array(items) => items.iter().flat_map(item).collect(),
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_key(|(key, _)| (*key != "name", *key == "extensions"));
            fields.into_iter().flat_map(field).collect()
        }
        _ => Vec::new(),
    };
    (!lines.is_empty()).then_some(lines)
}

pub fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) if yaml::is_plain_word(text) => text.clone(),
        _ => value.to_string(),
    }
}
