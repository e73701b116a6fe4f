//! Walks a file's tree, noting each field's line and each value of the wrong shape.

use std::collections::BTreeMap;

use super::json::typed;
use super::tree::{Entry, Node, Value};
use crate::error::Problem;

/// The path to a value, and the value if the file has it.
#[derive(Clone)]
pub struct Cursor<'a> {
    pub path: String,
    pub node: Option<&'a Node>,
}

impl<'a> Cursor<'a> {
    /// Points at a whole document.
    pub fn root(node: &'a Node) -> Self {
        Self { path: String::new(), node: Some(node) }
    }

    /// Returns whether the file has the value, and it is not null.
    pub fn is_stated(&self) -> bool {
        self.node.is_some_and(|node| !node.is_null())
    }
}

/// A map whose keys have been checked.
pub struct Mapping<'a> {
    path: String,
    entries: &'a [Entry],
}

impl<'a> Mapping<'a> {
    /// Points at the value of a key, whether or not the map has it.
    pub fn field(&self, key: &str) -> Cursor<'a> {
        Cursor {
            path: join(&self.path, key),
            node: self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node),
        }
    }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}

/// Reads values of an expected shape. One of another shape is a problem, and is read as empty.
#[derive(Default)]
pub struct Walker {
    pub problems: Vec<Problem>,
    /// The line of each path that has been read.
    pub lines: BTreeMap<String, u32>,
}

impl Walker {
    /// Reports a value of the wrong shape, unless it is absent or empty.
    fn wrong_shape<T: Default>(&mut self, field: &Cursor, shape: &str, remedy: &str) -> T {
        if let Some(node) = field.node.filter(|_| field.is_stated()) {
            let subject = if field.path.is_empty() { "The file" } else { &field.path };
            let problem = Problem::new(&field.path, format!("{subject} must be {shape}."), remedy);
            self.problems.push(Problem { line: Some(node.line), ..problem });
        }
        T::default()
    }

    /// Reads a single value.
    pub fn text(&mut self, field: Cursor) -> String {
        match field.node.map(|node| &*node.value) {
            Some(Value::Text(text)) => text.clone(),
            _ => self.wrong_shape(
                &field,
                "a single value",
                "Write the value on one line, without brackets or colons before a space.",
            ),
        }
    }

    /// Reads a text of several lines, or the YAML that it would hold if that is written in place.
    pub fn document(&mut self, field: Cursor) -> String {
        match field.node {
            Some(node) if matches!(*node.value, Value::Map(_) | Value::List(_)) => {
                format!("{:#}", typed(node))
            }
            _ => self.text(field).trim_end().into(),
        }
    }

    /// Returns the entries of a list.
    pub fn list<'a>(&mut self, field: Cursor<'a>) -> Vec<Cursor<'a>> {
        let Some(Value::List(items)) = field.node.map(|node| &*node.value) else {
            return self.wrong_shape(
                &field,
                "a list",
                "Start each entry with a dash, or write them in [brackets].",
            );
        };
        let item = |(index, node): (usize, &'a Node)| {
            let path = format!("{}[{index}]", field.path);
            self.lines.insert(path.clone(), node.line);
            Cursor { path, node: Some(node) }
        };
        items.iter().enumerate().map(item).collect()
    }

    /// Reads a list of single values.
    pub fn texts(&mut self, field: Cursor) -> Vec<String> {
        self.list(field).into_iter().map(|item| self.text(item)).collect()
    }

    /// Reads a list of single values, or one value without a list around it.
    pub fn one_or_more(&mut self, field: Cursor) -> Vec<String> {
        match field.node.map(|node| &*node.value) {
            Some(Value::Text(text)) => vec![text.clone()],
            _ => self.texts(field),
        }
    }

    fn entries<'a>(&mut self, field: &Cursor<'a>) -> &'a [Entry] {
        match field.node.map(|node| &*node.value) {
            Some(Value::Map(entries)) => entries,
            _ => self.wrong_shape(field, "a map", "Write `key: value` lines, with a space after each colon."),
        }
    }

    /// Reads a map as `key=value` texts.
    pub fn pairs(&mut self, field: Cursor) -> Vec<String> {
        let entries = self.entries(&field);
        let pair = |(index, entry): (usize, &Entry)| {
            let path = format!("{}[{index}]", field.path);
            self.lines.insert(path.clone(), entry.line);
            format!("{}={}", entry.key, self.text(Cursor { path, node: Some(&entry.node) }))
        };
        entries.iter().enumerate().map(pair).collect()
    }

    /// Opens a map with the keys `known`. `unknown` explains any other key, given its line.
    pub fn mapping<'a>(
        &mut self,
        field: Cursor<'a>,
        known: &[&str],
        unknown: impl Fn(&str, u32) -> Problem,
    ) -> Mapping<'a> {
        let entries = self.entries(&field);
        for Entry { key, line, .. } in entries {
            let path = join(&field.path, &key.chars().take(80).collect::<String>());
            if known.contains(&key.as_str()) {
                self.lines.insert(path, *line);
            } else {
                self.problems.push(Problem { field: path, ..unknown(key, *line) });
            }
        }
        Mapping { path: field.path, entries }
    }
}
