//! Edits a document.
//!
//! After each edit the text is parsed again. It is kept only if it means what it did before, apart from that edit.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use skerry_core::error::ValueError;
use skerry_core::spec::yaml::{Entry, Form, Node, Value};

use super::parse::{self, Syntax};
use super::{block, flow, lines};

/// The keys that lead to a value, from the top down.
pub type KeyPath<'a> = &'a [&'a str];

/// A text, with the tree and the data that it parses to.
#[derive(Clone)]
pub struct Document {
    text: String,
    syntax: Syntax,
    root: Option<Node>,
    data: Json,
}

/// What stood at a key before it was set. It is stored, so that the edit can be taken back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Original {
    /// The key did not exist.
    Absent,
    /// The key had this value, as it was written. That is never the bare word `absent`.
    #[serde(untagged)]
    Written(String),
}

impl Document {
    /// Parses the text. An empty text counts as an empty map.
    pub fn parse(text: String, syntax: Syntax) -> Result<Self, ValueError> {
        let root = parse::root(&text, syntax)?;
        let data = root.as_ref().map(parse::data).filter(|top| !top.is_null()).unwrap_or(json!({}));
        Ok(Self { text, syntax, root, data })
    }

    /// Returns the text, with all edits so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns the value at the path, or null if there is no such key.
    pub fn get(&self, path: KeyPath) -> &Json {
        path.iter().fold(&self.data, |value, key| &value[key])
    }

    /// Returns the value at the path as it is written.
    pub fn written(&self, path: KeyPath) -> Original {
        self.node(path)
            .map_or(Original::Absent, |node| Original::Written(self.text[node.span.clone()].into()))
    }

    /// Sets a key to a text, or to an empty collection.
    pub fn set(&mut self, path: KeyPath, value: &Json) -> Result<(), ValueError> {
        let (key, parent) = path.split_last().ok_or_else(ambiguous_edit)?;
        let is_block = self.node(parent).is_none_or(|map| map.form == Form::Block);
        let written = if is_block { block::scalar(value) } else { value.to_string() };
        if self.entry(path).is_some() {
            return self.rewrite(path, &written);
        }
        let line = format!("{key}: {written}");
        let texts = match self.node(parent) {
            None => vec![lines::appended(&self.text, &line)],
            Some(map) if is_block => block::add(&self.text, &block::items(&self.text, map, 0), &[line]),
            Some(map) => vec![self.flow(map).add(&format!("{}: ", json!(key)), value, self.flow_layout())],
        };
        self.commit(texts, parent, |map| {
            if let Some(map) = map.as_object_mut() {
                map.insert((*key).into(), value.clone());
            }
        })
    }

    /// Makes sure that there is a collection like `empty` at the path, and returns what it had to replace for that.
    pub fn open(&mut self, path: KeyPath, empty: &Json) -> Result<Option<Original>, ValueError> {
        let original = self.written(path);
        let written = empty.to_string();
        match &original {
            Original::Absent if !path.is_empty() => self.set(path, empty)?,
            Original::Absent if self.syntax == Syntax::Yaml => return Ok(None),
            Original::Absent => self.commit(vec![lines::appended(&self.text, &written)], path, |_| {})?,
            Original::Written(text) if *text != written && is_empty_value(text) => {
                self.rewrite(path, &written)?
            }
            Original::Written(_) => return Ok(None),
        }
        Ok(Some(original))
    }

    /// Takes back a [`set`](Self::set) or an [`open`](Self::open).
    pub fn restore(&mut self, path: KeyPath, original: &Original) -> Result<(), ValueError> {
        let Some(node) = self.node(path) else { return Ok(()) };
        match (original, path.split_last()) {
            (Original::Written(text), _) => self.rewrite(path, text),
            (Original::Absent, None) => {
                let span = lines::whole(&self.text, node.span.clone());
                self.commit(vec![lines::spliced(&self.text, span, "")], path, |_| {})
            }
            (Original::Absent, Some((key, parent))) => {
                let index = entries(self.node(parent)).iter().rposition(|entry| entry.key == *key);
                let texts = index.and_then(|index| self.without(parent, index)).into_iter().collect();
                self.commit(texts, parent, |map| {
                    if let Some(map) = map.as_object_mut() {
                        map.remove(*key);
                    }
                })
            }
        }
    }

    /// Adds an item to a list that [`open`](Self::open) has made sure of.
    pub fn push(&mut self, path: KeyPath, item: &Json) -> Result<(), ValueError> {
        let text = &self.text;
        let entry = self.entry(path).ok_or_else(ambiguous_edit)?;
        let list = &entry.node;
        let after_colon = self.after_colon(entry);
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
            Form::Flow => vec![self.flow(list).add("", item, self.flow_layout())],
            _ => Vec::new(),
        };
        let mut texts = texts.into_iter();
        let at_end = Vec::from_iter(texts.next());
        let at_start = texts.collect();
        let append = |list: &mut Json| {
            if let Some(list) = list.as_array_mut() {
                list.push(item.clone());
            }
        };
        let prepend = |list: &mut Json| {
            if let Some(list) = list.as_array_mut() {
                list.insert(0, item.clone());
            }
        };
        self.commit(at_end, path, append).or_else(|_| self.commit(at_start, path, prepend))
    }

    /// Removes the item at that index from a list.
    pub fn remove(&mut self, path: KeyPath, index: usize) -> Result<(), ValueError> {
        let entry = self.entry(path).ok_or_else(ambiguous_edit)?;
        let mut text = self.without(path, index).ok_or_else(ambiguous_edit)?;
        if entry.node.form == Form::Block && self.get(path).as_array().is_some_and(|list| list.len() == 1) {
            text.insert_str(self.after_colon(entry), " []");
        }
        self.commit(vec![text], path, |list| {
            if let Some(list) = list.as_array_mut() {
                list.remove(index);
            }
        })
    }

    /// Replaces the value at the path with that text.
    fn rewrite(&mut self, path: KeyPath, written: &str) -> Result<(), ValueError> {
        let span = self.node(path).ok_or_else(ambiguous_edit)?.span.clone();
        let text = match self.entry(path).map(|entry| self.after_colon(entry)) {
            _ if self.text[span.clone()] == *written => return Ok(()),
            Some(at) if span.is_empty() => lines::spliced(&self.text, at..at, &format!(" {written}")),
            Some(at) if written.is_empty() => lines::spliced(&self.text, at..span.end, ""),
            _ => lines::spliced(&self.text, span, written),
        };
        let value = parse::root(written, self.syntax)?.as_ref().map_or(Json::Null, parse::data);
        self.commit(vec![text], path, |old| {
            if !path.is_empty() {
                *old = value
            }
        })
    }

    /// Returns the text without one item of the list or map at the path.
    fn without(&self, path: KeyPath, index: usize) -> Option<String> {
        let collection = self.node(path)?;
        if collection.form == Form::Flow {
            return self.flow(collection).remove(index);
        }
        let key_end = self.entry(path).map_or(0, |entry| entry.key_span.end);
        let span = block::items(&self.text, collection, key_end).into_iter().nth(index)?;
        (collection.form == Form::Block)
            .then(|| lines::spliced(&self.text, lines::whole(&self.text, span), ""))
    }

    /// Takes the first of `texts` that parses to the document's data with `change` applied at `path`.
    fn commit(
        &mut self,
        texts: Vec<String>,
        path: KeyPath,
        change: impl FnOnce(&mut Json),
    ) -> Result<(), ValueError> {
        let mut expected = self.data.clone();
        change(
            path.iter()
                .try_fold(&mut expected, |value, key| value.get_mut(key))
                .ok_or_else(ambiguous_edit)?,
        );
        let mut candidates = texts.into_iter().flat_map(|text| Self::parse(text, self.syntax));
        *self = candidates.find(|candidate| candidate.data == expected).ok_or_else(ambiguous_edit)?;
        Ok(())
    }

    fn node(&self, path: KeyPath) -> Option<&Node> {
        if path.is_empty() { self.root.as_ref() } else { self.entry(path).map(|entry| &entry.node) }
    }

    fn entry(&self, path: KeyPath) -> Option<&Entry> {
        let (key, parent) = path.split_last()?;
        entries(self.node(parent)).iter().rfind(|entry| entry.key == *key)
    }

    fn after_colon(&self, entry: &Entry) -> usize {
        let from = entry.key_span.end;
        self.text[from..].find(':').map_or(from, |colon| from + colon + 1)
    }

    fn flow(&self, collection: &Node) -> flow::Collection<'_> {
        let of_entry = |entry: &Entry| {
            let end = if entry.node.span.is_empty() { self.after_colon(entry) } else { entry.node.span.end };
            entry.key_span.start..end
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

    /// Returns `Multiline` for JSON that is laid out on several lines, or is still empty.
    fn flow_layout(&self) -> flow::Layout {
        let is_multiline =
            |root: &Node| root.span.len() == 2 || lines::has_break(&self.text[root.span.clone()]);
        if self.is_flow() && self.root.as_ref().is_some_and(is_multiline) {
            flow::Layout::Multiline
        } else {
            flow::Layout::Compact
        }
    }
}

/// Returns whether the text is a way to write null, or an empty value without a comment in it.
pub fn is_empty_value(written: &str) -> bool {
    let bare: String = written.split_whitespace().collect();
    ["", "~", "null", "Null", "NULL", "[]", "{}", "''", "\"\""].contains(&bare.as_str())
}

fn entries(node: Option<&Node>) -> &[Entry] {
    match node.map(|node| &*node.value) {
        Some(Value::Map(entries)) => entries,
        _ => &[],
    }
}

fn ambiguous_edit() -> ValueError {
    ValueError::new(
        "The change would alter other parts of it too, as when a whole list is an alias or a key is repeated.",
        "Write that part out plainly.",
    )
}
