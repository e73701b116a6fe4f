//! YAML as a tree of texts with their lines. Scalars keep their spelling, so `1.30` is not `1.3`.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle};

use crate::error::Problem;
use crate::text::quoted;

pub const DEEPEST_NESTING: usize = 32;
/// Counted with every alias expanded.
pub const MOST_VALUES: usize = 20_000;
pub const MOST_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Node {
    pub line: u32,
    pub value: Rc<Value>,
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
    pub node: Node,
}

/// How much a value holds once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Weight {
    values: usize,
    bytes: usize,
}

struct Open {
    line: u32,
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
    documents: Vec<Node>,
    problems: Vec<Problem>,
}

/// The documents that hold anything, with their repeated keys as problems. Fails on what stops the reading.
pub fn parse(text: &str) -> Result<(Vec<Node>, Vec<Problem>), Problem> {
    let mut builder = Builder::default();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| syntax_problem(text, &error))?;
        builder.take(event, span.start.line() as u32)?;
    }
    builder.documents.retain(|document| !matches!(*document.value, Value::Null));
    Ok((builder.documents, builder.problems))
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
        format!("The file nests deeper than {DEEPEST_NESTING} levels."),
        "A spec needs five.",
    )
}

impl Builder {
    fn take(&mut self, event: Event, line: u32) -> Result<(), Problem> {
        let before = self.total;
        let is_map = matches!(event, Event::MappingStart(..));
        match event {
            Event::Scalar(text, style, anchor, _) => {
                self.weigh(Weight { values: 1, bytes: text.len() }, line)?;
                let is_null =
                    style == ScalarStyle::Plain && matches!(&*text, "" | "~" | "null" | "Null" | "NULL");
                self.close(
                    if is_null { Value::Null } else { Value::Text(text.into()) },
                    line,
                    anchor,
                    before,
                );
            }
            Event::Alias(anchor) => {
                let looped =
                    || Problem::on_line(line, "This alias refers to a value that holds it.", "Remove it.");
                let (node, weight) = self.anchors.get(&anchor).cloned().ok_or_else(looped)?;
                self.weigh(weight, line)?;
                self.place(node);
            }
            Event::MappingStart(_, anchor, _) | Event::SequenceStart(_, anchor, _) => {
                if self.open.len() == DEEPEST_NESTING {
                    return Err(too_deep(line));
                }
                self.weigh(Weight { values: 1, bytes: 0 }, line)?;
                self.open.push(Open { line, anchor, is_map, children: Vec::new(), before });
            }
            Event::MappingEnd | Event::SequenceEnd => {
                if let Some(Open { line, anchor, is_map, children, before }) = self.open.pop() {
                    let value =
                        if is_map { Value::Map(self.entries(children)) } else { Value::List(children) };
                    self.close(value, line, anchor, before);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn weigh(&mut self, more: Weight, line: u32) -> Result<(), Problem> {
        self.total = Weight { values: self.total.values + more.values, bytes: self.total.bytes + more.bytes };
        if self.total.values <= MOST_VALUES && self.total.bytes <= MOST_BYTES {
            return Ok(());
        }
        let message =
            format!("With its aliases expanded, the file holds more than {MOST_VALUES} values or 1 MiB.");
        Err(Problem::on_line(line, message, "Check that this is the right file, and use fewer aliases."))
    }

    fn close(&mut self, value: Value, line: u32, anchor: usize, before: Weight) {
        let node = Node { line, value: value.into() };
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
                        "Keep one. Each pool starts with a dash of its own.",
                    );
                }
                (Value::Text(name), _) => {
                    entries.push(Entry { key: name.clone(), line: key.line, node: node.clone() })
                }
                _ => {
                    refuse("A key must be plain text.".into(), "Check the brackets and colons on this line.")
                }
            }
        }
        entries.extend(merged.into_iter().filter(|entry| seen.insert(entry.key.clone())));
        entries
    }
}
