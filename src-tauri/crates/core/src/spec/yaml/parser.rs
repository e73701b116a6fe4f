//! Reads YAML text into a tree, within limits on its depth and size.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StructureStyle};

use super::tree::{Entry, Form, Node, Value};
use crate::error::Problem;
use crate::text::quoted;

/// Lists and maps may nest this deep.
pub const MAX_DEPTH: usize = 32;

/// The size of a document, counted with every alias expanded.
#[derive(Clone, Copy, Default)]
pub struct Weight {
    /// The number of scalars, lists and maps.
    pub values: usize,
    /// The length of all scalars together.
    pub bytes: usize,
}

/// The most that a spec file, or a text within it, may hold.
pub(crate) const SPEC_LIMIT: Weight = Weight { values: 20_000, bytes: 1 << 20 };

/// A list or a map whose end has not been read yet.
struct OpenCollection {
    line: u32,
    start: usize,
    form: Form,
    anchor: usize,
    is_map: bool,
    children: Vec<Node>,
    /// The total weight when the collection began. Its own weight is what the total has grown by when it ends.
    before: Weight,
}

/// Builds trees from the parser's events.
#[derive(Default)]
struct Builder {
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, (Node, Weight)>,
    total: Weight,
    limit: Weight,
    documents: Vec<Node>,
    problems: Vec<Problem>,
}

/// Reads the first `max_documents` documents. Repeated keys are returned as problems beside them, and whatever
/// stops the reading is the error.
pub fn parse(text: &str, limit: Weight, max_documents: usize) -> Result<(Vec<Node>, Vec<Problem>), Problem> {
    let mut builder = Builder { limit, ..Builder::default() };
    // Go's reader, and so kubectl, accepts a block of text that ends the file without a line feed.
    let options = granit_parser::options! { block_scalar_eof_without_line_feed: true };
    for event in Parser::new_from_str_with_options(text, options) {
        if builder.documents.len() == max_documents {
            break;
        }
        let (event, span) = event.map_err(|error| syntax_problem(text, &error))?;
        builder.take(event, span.start.line() as u32, span.byte_range().unwrap_or_default())?;
    }
    Ok((builder.documents, builder.problems))
}

fn syntax_problem(text: &str, error: &granit_parser::ScanError) -> Problem {
    let line = error.marker().line();
    // A parser often notices a mistake only on the line after it.
    let near: Vec<_> = text.lines().skip(line.saturating_sub(2)).take(2).collect();
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return too_deep(line as u32);
    }
    let remedy = if text.trim_start().starts_with("```") {
        "Remove the lines of backticks around it."
    } else if near.iter().any(|source| source.contains(|c: char| c.is_whitespace() && c != ' ')) {
        "Use plain spaces, not tabs or no-break spaces."
    } else {
        "Check the indentation, colons and quotes on this line and the one before."
    };
    Problem::on_line(line as u32, format!("This is not valid YAML: {}.", error.info()), remedy)
}

fn too_deep(line: u32) -> Problem {
    Problem::on_line(
        line,
        format!("The file nests deeper than {MAX_DEPTH} levels."),
        "Check that this is the right file.",
    )
}

impl Builder {
    /// Adds one event of the parser to the trees.
    fn take(&mut self, event: Event, line: u32, span: Range<usize>) -> Result<(), Problem> {
        let before = self.total;
        let is_map = matches!(event, Event::MappingStart(..));
        match event {
            Event::Scalar(text, style, anchor, _) => {
                self.weigh(Weight { values: 1, bytes: text.len() }, line)?;
                let form = if style == ScalarStyle::Plain { Form::Plain } else { Form::Quoted };
                let is_null = form == Form::Plain && matches!(&*text, "" | "~" | "null" | "Null" | "NULL");
                let value = if is_null { Value::Null } else { Value::Text(text.into()) };
                self.close(Node { line, span, form, value: value.into() }, anchor, before);
            }
            Event::Alias(anchor) => {
                let looped =
                    || Problem::on_line(line, "This alias refers to a value that holds it.", "Remove it.");
                let (node, weight) = self.anchors.get(&anchor).cloned().ok_or_else(looped)?;
                self.weigh(weight, line)?;
                self.place(Node { span, form: Form::Alias, ..node });
            }
            Event::MappingStart(style, anchor, _) | Event::SequenceStart(style, anchor, _) => {
                if self.open.len() == MAX_DEPTH {
                    return Err(too_deep(line));
                }
                self.weigh(Weight { values: 1, bytes: 0 }, line)?;
                let form = if style == StructureStyle::Flow { Form::Flow } else { Form::Block };
                let start = span.start;
                self.open.push(OpenCollection {
                    line,
                    start,
                    form,
                    anchor,
                    is_map,
                    children: Vec::new(),
                    before,
                });
            }
            Event::MappingEnd | Event::SequenceEnd => {
                if let Some(OpenCollection { line, start, form, anchor, is_map, children, before }) =
                    self.open.pop()
                {
                    // The parser ends a block where the next thing starts, past any comments.
                    let last = children.iter().rfind(|child| !child.span.is_empty());
                    let end = match form {
                        Form::Block => last.map_or(start, |last| last.span.end),
                        _ => span.end,
                    };
                    let value =
                        if is_map { Value::Map(self.entries(children)) } else { Value::List(children) };
                    self.close(Node { line, span: start..end, form, value: value.into() }, anchor, before);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds to the weight so far, and fails once that passes the limit.
    fn weigh(&mut self, more: Weight, line: u32) -> Result<(), Problem> {
        self.total = Weight { values: self.total.values + more.values, bytes: self.total.bytes + more.bytes };
        let Weight { values, bytes } = self.limit;
        if self.total.values <= values && self.total.bytes <= bytes {
            return Ok(());
        }
        let message = format!(
            "With its aliases expanded, the file holds more than {values} values or {} MiB.",
            bytes >> 20
        );
        Err(Problem::on_line(line, message, "Check that this is the right file, and use fewer aliases."))
    }

    /// Places a finished node, and remembers it for aliases if it has an anchor.
    fn close(&mut self, node: Node, anchor: usize, before: Weight) {
        if anchor != 0 {
            let weight =
                Weight { values: self.total.values - before.values, bytes: self.total.bytes - before.bytes };
            self.anchors.insert(anchor, (node.clone(), weight));
        }
        self.place(node);
    }

    /// Adds a finished node to the innermost open collection, or else to the documents.
    fn place(&mut self, node: Node) {
        self.open.last_mut().map_or(&mut self.documents, |open| &mut open.children).push(node);
    }

    /// Pairs keys with values. What `<<` merges in gives way to the map's own keys.
    fn entries(&mut self, children: Vec<Node>) -> Vec<Entry> {
        let mut entries = Vec::new();
        let mut merged = Vec::new();
        let mut seen = HashSet::new();
        for [key, node] in children.as_chunks().0 {
            let mut refuse =
                |message: String, remedy| self.problems.push(Problem::on_line(key.line, message, remedy));
            match (&*key.value, &*node.value) {
                (Value::Text(name), Value::Map(more)) if name == "<<" => merged.extend(more.iter().cloned()),
                (Value::Text(name), Value::List(maps)) if name == "<<" => {
                    for map in maps {
                        match &*map.value {
                            Value::Map(more) => merged.extend(more.iter().cloned()),
                            _ => refuse("Only maps can be merged.".into(), "Point each alias at a map."),
                        }
                    }
                }
                (Value::Text(name), _) if !seen.insert(name.clone()) => {
                    refuse(
                        format!("{} appears twice.", quoted(name)),
                        "Keep one. Each item of a list starts with a dash of its own.",
                    );
                }
                (Value::Text(name), _) => entries.push(Entry {
                    key: name.clone(),
                    line: key.line,
                    key_span: key.span.clone(),
                    node: node.clone(),
                }),
                _ => {
                    refuse("A key must be plain text.".into(), "Check the brackets and colons on this line.")
                }
            }
        }
        entries.extend(merged.into_iter().filter(|entry| seen.insert(entry.key.clone())));
        entries
    }
}
