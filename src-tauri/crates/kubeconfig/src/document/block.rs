//! Adds to and removes from YAML's indented lists and maps.

use std::ops::Range;

use serde_json::Value;
use skerry_core::spec::yaml::{self, Entry, Node};

use super::lines;

/// Returns two texts: one with `item` after the last item, and one with it before the first. The second is for a file
/// that ends, without a line break, in a `|` text: a line after it would change that text.
pub fn add(text: &str, items: &[Range<usize>], item: &[String]) -> Vec<String> {
    let Some((first, last)) = items.first().zip(items.last()) else { return Vec::new() };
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

/// Returns the span of each item of a list from its dash on, or of each entry of a map from its key on.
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

/// Returns a position on the value's last line.
fn end(text: &str, node: &Node, if_left_out: usize) -> usize {
    let line = lines::start(text, node.span.end);
    if node.span.is_empty() {
        if_left_out
    } else if text[line..node.span.end].trim().is_empty() {
        // A `|` text includes its last line break.
        lines::before_break(text, line)
    } else {
        node.span.end
    }
}

/// Returns the lines of a list item, laid out as kubectl does.
pub fn item(value: &Value) -> Vec<String> {
    let lines = nested(value).unwrap_or_else(|| vec![scalar(value)]).into_iter().enumerate();
    lines.map(|(index, line)| format!("{} {line}", if index == 0 { '-' } else { ' ' })).collect()
}

/// Returns the lines of a list or a map, or `None` for an empty one and for any other value.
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

/// Returns the value as one line of YAML, with quotes only where they are needed.
pub fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) if yaml::is_plain_word(text) => text.clone(),
        _ => value.to_string(),
    }
}
