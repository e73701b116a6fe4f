//! A YAML or JSON text that is changed in place, so that its comments, order and layout stay.
//!
//! After each change the text is read again. It is kept only if it means what it did, but for that change.

mod block;
mod flow;
pub mod lines;
mod parse;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use skerry_core::error::Fault;
use skerry_core::yaml::{Entry, Form, Node, Value};

pub use block::nested as yaml_lines;
pub use parse::Syntax;

/// Keys from the top down.
pub type Path<'a> = &'a [&'a str];

#[derive(Clone)]
pub struct Document {
    text: String,
    syntax: Syntax,
    root: Option<Node>,
    meaning: Json,
}

/// What stood at a key before it was set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Was {
    Absent,
    /// The value as it was written, which is never the bare word `absent`.
    #[serde(untagged)]
    Written(String),
}

impl Document {
    pub fn parse(text: String, syntax: Syntax) -> Result<Self, Fault> {
        let root = parse::root(&text, syntax)?;
        let meaning = root.as_ref().map(parse::meaning).filter(|top| !top.is_null()).unwrap_or(json!({}));
        Ok(Self { text, syntax, root, meaning })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Null if there is no such key.
    pub fn get(&self, path: Path) -> &Json {
        path.iter().fold(&self.meaning, |value, key| &value[key])
    }

    pub fn written(&self, path: Path) -> Was {
        self.node(path).map_or(Was::Absent, |node| Was::Written(self.text[node.span.clone()].into()))
    }

    /// Sets a key to a text, or to an empty collection.
    pub fn set(&mut self, path: Path, value: &Json) -> Result<(), Fault> {
        let (key, parent) = path.split_last().ok_or_else(too_intricate)?;
        let is_block = self.node(parent).is_none_or(|map| map.form == Form::Block);
        let written = if is_block { block::scalar(value) } else { value.to_string() };
        if self.entry(path).is_some() {
            return self.rewrite(path, &written);
        }
        let line = format!("{key}: {written}");
        let texts = match self.node(parent) {
            None => vec![lines::appended(&self.text, &line)],
            Some(map) if is_block => block::add(&self.text, &block::items(&self.text, map, 0), &[line]),
            Some(map) => vec![self.flow(map).add(&format!("{}: ", json!(key)), value, self.spreads())],
        };
        self.adopt(texts, parent, |map| {
            drop(map.as_object_mut().map(|map| map.insert((*key).into(), value.clone())))
        })
    }

    /// Makes sure of a collection like `empty` at the path, and tells what it had to replace for that.
    pub fn open(&mut self, path: Path, empty: &Json) -> Result<Option<Was>, Fault> {
        let (was, written) = (self.written(path), empty.to_string());
        match &was {
            Was::Absent if !path.is_empty() => self.set(path, empty)?,
            Was::Absent if self.syntax == Syntax::Yaml => return Ok(None),
            Was::Absent => self.adopt(vec![lines::appended(&self.text, &written)], path, |_| {})?,
            Was::Written(text) if *text != written && is_nothing(text) => self.rewrite(path, &written)?,
            Was::Written(_) => return Ok(None),
        }
        Ok(Some(was))
    }

    /// Takes back a `set` or an `open`.
    pub fn restore(&mut self, path: Path, was: &Was) -> Result<(), Fault> {
        let Some(node) = self.node(path) else { return Ok(()) };
        match (was, path.split_last()) {
            (Was::Written(text), _) => self.rewrite(path, text),
            (Was::Absent, None) => {
                let span = lines::whole(&self.text, node.span.clone());
                self.adopt(vec![lines::spliced(&self.text, span, "")], path, |_| {})
            }
            (Was::Absent, Some((key, parent))) => {
                let index = entries(self.node(parent)).iter().rposition(|entry| entry.key == *key);
                let texts = index.and_then(|index| self.without(parent, index)).into_iter().collect();
                self.adopt(texts, parent, |map| drop(map.as_object_mut().map(|map| map.remove(*key))))
            }
        }
    }

    /// Adds an item to a list that is open.
    pub fn push(&mut self, path: Path, item: &Json) -> Result<(), Fault> {
        let (text, entry) = (&self.text, self.entry(path).ok_or_else(too_intricate)?);
        let (list, after_colon) = (&entry.node, self.after_colon(entry));
        let texts = match list.form {
            Form::Block => block::add(text, &block::items(text, list, after_colon), &block::item(item)),
            Form::Flow if !self.is_flow() && text.get(after_colon..list.span.end) == Some(" []") => {
                let indentation = lines::indentation(text, entry.key_span.start);
                let rest_of_line = list.span.end..lines::end(text, list.span.end);
                let added = lines::insertion(text, indentation, &block::item(item));
                vec![lines::spliced(
                    text,
                    after_colon..rest_of_line.end,
                    &(text[rest_of_line].to_owned() + &added),
                )]
            }
            Form::Flow => vec![self.flow(list).add("", item, self.spreads())],
            _ => Vec::new(),
        };
        let mut texts = texts.into_iter();
        let (at_end, at_start) = (Vec::from_iter(texts.next()), texts.collect());
        self.adopt(at_end, path, |list| list.as_array_mut().into_iter().for_each(|it| it.push(item.clone())))
            .or_else(|_| {
                self.adopt(at_start, path, |list| {
                    list.as_array_mut().into_iter().for_each(|it| it.insert(0, item.clone()))
                })
            })
    }

    pub fn remove(&mut self, path: Path, index: usize) -> Result<(), Fault> {
        let entry = self.entry(path).ok_or_else(too_intricate)?;
        let mut text = self.without(path, index).ok_or_else(too_intricate)?;
        if entry.node.form == Form::Block && self.get(path).as_array().is_some_and(|list| list.len() == 1) {
            text.insert_str(self.after_colon(entry), " []");
        }
        self.adopt(vec![text], path, |list| drop(list.as_array_mut().map(|list| list.remove(index))))
    }

    fn rewrite(&mut self, path: Path, written: &str) -> Result<(), Fault> {
        let span = self.node(path).ok_or_else(too_intricate)?.span.clone();
        let text = match self.entry(path).map(|entry| self.after_colon(entry)) {
            _ if self.text[span.clone()] == *written => return Ok(()),
            Some(at) if span.is_empty() => lines::spliced(&self.text, at..at, &format!(" {written}")),
            Some(at) if written.is_empty() => lines::spliced(&self.text, at..span.end, ""),
            _ => lines::spliced(&self.text, span, written),
        };
        let value = parse::root(written, self.syntax)?.as_ref().map_or(Json::Null, parse::meaning);
        self.adopt(vec![text], path, |old| {
            if !path.is_empty() {
                *old = value
            }
        })
    }

    fn without(&self, path: Path, index: usize) -> Option<String> {
        let collection = self.node(path)?;
        if collection.form == Form::Flow {
            return self.flow(collection).remove(index);
        }
        let key_end = self.entry(path).map_or(0, |entry| entry.key_span.end);
        let span = block::items(&self.text, collection, key_end).into_iter().nth(index)?;
        (collection.form == Form::Block)
            .then(|| lines::spliced(&self.text, lines::whole(&self.text, span), ""))
    }

    /// Takes the first of `texts` that means what the document does after `change` at `path`.
    fn adopt(&mut self, texts: Vec<String>, path: Path, change: impl FnOnce(&mut Json)) -> Result<(), Fault> {
        let mut expected = self.meaning.clone();
        change(
            path.iter().try_fold(&mut expected, |value, key| value.get_mut(key)).ok_or_else(too_intricate)?,
        );
        let mut readings = texts.into_iter().flat_map(|text| Self::parse(text, self.syntax));
        *self = readings.find(|reading| reading.meaning == expected).ok_or_else(too_intricate)?;
        Ok(())
    }

    fn node(&self, path: Path) -> Option<&Node> {
        if path.is_empty() { self.root.as_ref() } else { self.entry(path).map(|entry| &entry.node) }
    }

    fn entry(&self, path: Path) -> Option<&Entry> {
        let (key, parent) = path.split_last()?;
        entries(self.node(parent)).iter().rfind(|entry| entry.key == *key)
    }

    fn after_colon(&self, entry: &Entry) -> usize {
        let from = entry.key_span.end;
        self.text[from..].find(':').map_or(from, |colon| from + colon + 1)
    }

    fn flow(&self, collection: &Node) -> flow::Collection<'_> {
        let of_entry = |entry: &Entry| match entry.node.span.is_empty() {
            true => entry.key_span.start..self.after_colon(entry),
            false => entry.key_span.start..entry.node.span.end,
        };
        let items: Vec<Range<usize>> = match &*collection.value {
            Value::List(items) => items.iter().map(|item| item.span.clone()).collect(),
            _ => entries(Some(collection)).iter().map(of_entry).collect(),
        };
        flow::Collection { text: &self.text, span: collection.span.clone(), items }
    }

    fn is_flow(&self) -> bool {
        self.root.as_ref().is_some_and(|root| root.form == Form::Flow)
    }

    /// Whether it is JSON that is laid out on several lines, or could still be.
    fn spreads(&self) -> bool {
        let spreads = |root: &Node| root.span.len() == 2 || lines::has_break(&self.text[root.span.clone()]);
        self.is_flow() && self.root.as_ref().is_some_and(spreads)
    }
}

/// Whether this is a way to write null, or an empty value without a comment in it.
pub fn is_nothing(written: &str) -> bool {
    let bare: String = written.split_whitespace().collect();
    ["", "~", "null", "Null", "NULL", "[]", "{}", "''", "\"\""].contains(&bare.as_str())
}

fn entries(node: Option<&Node>) -> &[Entry] {
    match node.map(|node| &*node.value) {
        Some(Value::Map(entries)) => entries,
        _ => &[],
    }
}

fn too_intricate() -> Fault {
    Fault::new(
        "The change would alter other parts of it too, as when a whole list is an alias or a key is repeated.",
        "Write that part out plainly.",
    )
}
