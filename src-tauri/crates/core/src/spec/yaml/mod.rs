//! YAML as a tree of texts with their places. Scalars keep their spelling, so `1.30` is not `1.3`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle};

use crate::error::{Problem, ValueError};
use crate::text::quoted;

pub const MAX_DEPTH: usize = 32;

/// Counted with every alias expanded.
#[derive(Clone, Copy, Default)]
pub struct Weight {
    pub values: usize,
    pub bytes: usize,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub line: u32,
    /// In bytes. A value that is left out has an empty one.
    pub span: Range<usize>,
    pub form: Form,
    pub value: Rc<Value>,
}

/// How a value is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Plain,
    Quoted,
    /// In brackets or braces.
    Flow,
    /// By indentation.
    Block,
    Alias,
}

#[derive(Debug)]
pub enum Value {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub line: u32,
    pub key_span: Range<usize>,
    pub node: Node,
}

struct Open {
    line: u32,
    start: usize,
    form: Form,
    anchor: usize,
    is_map: bool,
    children: Vec<Node>,
    before: Weight,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, (Node, Weight)>,
    total: Weight,
    limit: Weight,
    documents: Vec<Node>,
    problems: Vec<Problem>,
}

/// The first `most` documents, with their repeated keys as problems. Fails on what stops the reading.
pub fn parse(text: &str, limit: Weight, most: usize) -> Result<(Vec<Node>, Vec<Problem>), Problem> {
    let mut builder = Builder { limit, ..Builder::default() };
    // As Go's reader does, and so kubectl.
    let options = granit_parser::options! { block_scalar_eof_without_line_feed: true };
    for event in Parser::new_from_str_with_options(text, options) {
        if builder.documents.len() == most {
            break;
        }
        let (event, span) = event.map_err(|error| syntax_problem(text, &error))?;
        builder.take(event, span.start.line() as u32, span.byte_range().unwrap_or_default())?;
    }
    Ok((builder.documents, builder.problems))
}

/// The one document of a text within a spec, with the types that Kubernetes' reader would give its values.
pub fn data(text: &str) -> Result<serde_json::Value, ValueError> {
    let as_fault = |problem: Problem| {
        ValueError::new(
            format!("In its line {}: {}", problem.line.unwrap_or(1), problem.message),
            problem.remedy,
        )
    };
    let (mut documents, problems) = parse(text, crate::spec::file::LIMIT, usize::MAX).map_err(as_fault)?;
    documents.retain(|document| !matches!(*document.value, Value::Null));
    match (problems.into_iter().next(), documents.as_slice()) {
        (Some(problem), _) => Err(as_fault(problem)),
        (_, [_, _, ..]) => {
            Err(ValueError::new("It holds several documents.", "Make each an entry of its own."))
        }
        (_, only) => Ok(only.first().map(typed).unwrap_or_default()),
    }
}

pub fn typed(node: &Node) -> serde_json::Value {
    match &*node.value {
        Value::Null => serde_json::Value::Null,
        Value::List(items) => items.iter().map(typed).collect(),
        Value::Map(entries) => entries.iter().map(|entry| (entry.key.clone(), typed(&entry.node))).collect(),
        Value::Text(text) if node.form == Form::Quoted => text.as_str().into(),
        Value::Text(text) => {
            // A number that would lose its spelling, such as 1.30, stays text.
            let number = text.parse::<serde_json::Number>().ok().filter(|number| number.to_string() == *text);
            let switch = || crate::spec::draft::docker::parse_switch(text).ok().map(Into::into);
            number.map(Into::into).or_else(switch).unwrap_or_else(|| text.as_str().into())
        }
    }
}

/// With sorted keys, and no line folded.
pub fn write(value: &serde_json::Value) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    let options = serde_saphyr::ser_options! { min_fold_chars: usize::MAX, folded_wrap_chars: usize::MAX };
    // JSON is YAML too.
    serde_saphyr::to_string_with_options(&value, options).unwrap_or_else(|_| format!("{value:#}\n"))
}

/// Whether every YAML reader takes the text for itself without quotes.
pub fn is_plain_word(text: &str) -> bool {
    const KEYWORDS: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !KEYWORDS.contains(&text.to_lowercase().as_str())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@=+".contains(c))
        && !text.ends_with(':')
}

fn syntax_problem(text: &str, error: &granit_parser::ScanError) -> Problem {
    let line = error.marker().line();
    // A parser often notices a fault only on the line after it.
    let near: Vec<_> = text.lines().skip(line.saturating_sub(2)).take(2).collect();
    if error.info().contains("recursion") || error.info().contains("nesting") {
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
                self.open.push(Open { line, start, form, anchor, is_map, children: Vec::new(), before });
            }
            Event::MappingEnd | Event::SequenceEnd => {
                if let Some(Open { line, start, form, anchor, is_map, children, before }) = self.open.pop() {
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

    fn close(&mut self, node: Node, anchor: usize, before: Weight) {
        if anchor != 0 {
            let weight =
                Weight { values: self.total.values - before.values, bytes: self.total.bytes - before.bytes };
            self.anchors.insert(anchor, (node.clone(), weight));
        }
        self.place(node);
    }

    fn place(&mut self, node: Node) {
        self.open.last_mut().map_or(&mut self.documents, |open| &mut open.children).push(node);
    }

    /// Pairs keys with values. What `<<` merges in gives way to the map's own keys.
    fn entries(&mut self, children: Vec<Node>) -> Vec<Entry> {
        let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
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
