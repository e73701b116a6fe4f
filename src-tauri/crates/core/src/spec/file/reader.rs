//! Walks a file's tree, noting each field's line and each value of the wrong shape.

use std::collections::BTreeMap;

use crate::error::Problem;
use crate::spec::yaml::{self, Entry, Node, Value};

/// A value, if the file has it, and the path to it.
#[derive(Clone)]
pub struct Field<'a> {
    pub path: String,
    pub node: Option<&'a Node>,
}

impl<'a> Field<'a> {
    pub fn root(node: &'a Node) -> Self {
        Self { path: String::new(), node: Some(node) }
    }

    pub fn is_stated(&self) -> bool {
        self.node.is_some_and(|node| !matches!(*node.value, Value::Null))
    }
}

pub struct Section<'a> {
    path: String,
    entries: &'a [Entry],
}

impl<'a> Section<'a> {
    pub fn field(&self, key: &str) -> Field<'a> {
        Field {
            path: join(&self.path, key),
            node: self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node),
        }
    }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}

#[derive(Default)]
pub struct Reader {
    pub problems: Vec<Problem>,
    pub lines: BTreeMap<String, u32>,
}

impl Reader {
    /// Reports a value of the wrong shape, unless it is absent or empty.
    fn misshapen<T: Default>(&mut self, field: &Field, shape: &str, remedy: &str) -> T {
        if let Some(node) = field.node.filter(|_| field.is_stated()) {
            let subject = if field.path.is_empty() { "The file" } else { &field.path };
            let problem = Problem::new(&field.path, format!("{subject} must be {shape}."), remedy);
            self.problems.push(Problem { line: Some(node.line), ..problem });
        }
        T::default()
    }

    pub fn text(&mut self, field: Field) -> String {
        match field.node.map(|node| &*node.value) {
            Some(Value::Text(text)) => text.clone(),
            _ => self.misshapen(
                &field,
                "a single value",
                "Write the value on one line, without brackets or colons before a space.",
            ),
        }
    }

    /// A text of several lines, or the YAML that it would hold, written in place.
    pub fn document(&mut self, field: Field) -> String {
        match field.node {
            Some(node) if matches!(*node.value, Value::Map(_) | Value::List(_)) => {
                format!("{:#}", yaml::typed(node))
            }
            _ => self.text(field).trim_end().into(),
        }
    }

    pub fn list<'a>(&mut self, field: Field<'a>) -> Vec<Field<'a>> {
        let Some(Value::List(items)) = field.node.map(|node| &*node.value) else {
            return self.misshapen(
                &field,
                "a list",
                "Start each entry with a dash, or write them in [brackets].",
            );
        };
        let item = |(index, node): (usize, &'a Node)| {
            let path = format!("{}[{index}]", field.path);
            self.lines.insert(path.clone(), node.line);
            Field { path, node: Some(node) }
        };
        items.iter().enumerate().map(item).collect()
    }

    pub fn texts(&mut self, field: Field) -> Vec<String> {
        self.list(field).into_iter().map(|item| self.text(item)).collect()
    }

    pub fn one_or_more(&mut self, field: Field) -> Vec<String> {
        match field.node.map(|node| &*node.value) {
            Some(Value::Text(text)) => vec![text.clone()],
            _ => self.texts(field),
        }
    }

    fn entries<'a>(&mut self, field: &Field<'a>) -> &'a [Entry] {
        match field.node.map(|node| &*node.value) {
            Some(Value::Map(entries)) => entries,
            _ => self.misshapen(field, "a map", "Write `key: value` lines, with a space after each colon."),
        }
    }

    /// A map, as `key=value` texts.
    pub fn pairs(&mut self, field: Field) -> Vec<String> {
        let entries = self.entries(&field);
        let pair = |(index, entry): (usize, &Entry)| {
            let path = format!("{}[{index}]", field.path);
            self.lines.insert(path.clone(), entry.line);
            format!("{}={}", entry.key, self.text(Field { path, node: Some(&entry.node) }))
        };
        entries.iter().enumerate().map(pair).collect()
    }

    /// `unknown` explains a key, on its line, that is not among `known`.
    pub fn section<'a>(
        &mut self,
        field: Field<'a>,
        known: &[&str],
        unknown: impl Fn(&str, u32) -> Problem,
    ) -> Section<'a> {
        let entries = self.entries(&field);
        for Entry { key, line, .. } in entries {
            let path = join(&field.path, &key.chars().take(80).collect::<String>());
            if known.contains(&key.as_str()) {
                self.lines.insert(path, *line);
            } else {
                self.problems.push(Problem { field: path, ..unknown(key, *line) });
            }
        }
        Section { path: field.path, entries }
    }
}
