//! Adds to and removes from what stands in brackets or braces: JSON, and YAML's flow style.

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::lines;

/// The way in which an empty collection takes its first item.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// The item goes on the line of the brackets.
    Compact,
    /// The item goes on lines of its own.
    Multiline,
}

/// A list or a map, as the span of its brackets and the spans of its items.
pub struct Collection<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
    pub items: Vec<Range<usize>>,
}

impl Collection<'_> {
    /// Returns the text with one more item. `key` includes its colon, and is empty for a list.
    pub fn add(&self, key: &str, value: &Value, layout: Layout) -> String {
        let text = self.text;
        let closer = self.span.end - 1;
        let content_end = text[..closer].trim_end().len();
        let last = self.items.last();
        let has_trailing_comma = last.is_some_and(|last| comma_after(text, last.end).is_some());
        let comma = if has_trailing_comma { "," } else { "" };
        let outer = lines::indentation(text, self.span.start);
        let indentation = match last.filter(|last| lines::start(text, last.start) > self.span.start) {
            Some(last) => lines::indentation(text, last.start).into(),
            None => format!("{outer}{}", indentation_step(text)),
        };
        let item = format!("{key}{}{comma}", pretty(value, indentation_step(text)));
        let item = lines::insertion(text, &indentation, &item.lines().map(String::from).collect::<Vec<_>>());
        let (at, added) = if lines::has_break(&text[content_end..closer]) {
            (lines::end(text, content_end), item)
        } else if layout == Layout::Multiline && self.span.len() == 2 {
            (closer, [&item, lines::newline(text), outer].concat())
        } else {
            (content_end, format!("{key}{value}{comma}"))
        };
        let text = lines::spliced(text, at..at, &added);
        match last.filter(|_| !has_trailing_comma) {
            Some(last) => lines::spliced(&text, last.end..last.end, ","),
            None => text,
        }
    }

    /// Returns the text without the item at that index, and without its comma.
    pub fn remove(&self, index: usize) -> Option<String> {
        let text = self.text;
        let item = self.items.get(index)?;
        let own_comma = comma_after(text, item.end);
        let mut gone = item.clone();
        let mut comma = own_comma;
        if own_comma == Some(item.end) {
            gone.end = item.end + 1;
            comma = None;
        }
        let around =
            [&text[lines::start(text, gone.start)..gone.start], &text[gone.end..lines::end(text, gone.end)]];
        if around.iter().all(|rest| rest.trim().is_empty()) {
            gone = lines::whole(text, gone);
        }
        if own_comma.is_none() {
            comma = self.items[..index].last().and_then(|previous| comma_after(text, previous.end));
        }
        let mut cuts: Vec<_> = comma.map(|at| at..at + 1).into_iter().chain([gone]).collect();
        cuts.sort_by_key(|cut| std::cmp::Reverse(cut.start));
        let rest = cuts.into_iter().fold(text.to_owned(), |rest, cut| lines::spliced(&rest, cut, ""));
        let inside = self.span.start + 1..self.span.end - 1 - (text.len() - rest.len());
        let is_empty = rest.get(inside.clone())?.trim().is_empty();
        Some(if is_empty { lines::spliced(&rest, inside, "") } else { rest })
    }
}

/// Returns the position of the comma that follows `at`, past white space and comments.
fn comma_after(text: &str, mut at: usize) -> Option<usize> {
    loop {
        at = text.len() - text[at..].trim_start().len();
        at = match &text.as_bytes()[at..] {
            [b',', ..] => return Some(at),
            [b'#', ..] | [b'/', b'/', ..] => lines::end(text, at),
            [b'/', b'*', ..] => at + 2 + text[at + 2..].find("*/")? + 2,
            _ => return None,
        };
    }
}

/// Returns one level of indentation, as the file has it.
fn indentation_step(text: &str) -> &str {
    let is_field = |line: &usize| text[line + lines::indentation(text, *line).len()..].starts_with('"');
    let mut steps = lines::following(text, 0).filter(is_field).map(|line| lines::indentation(text, line));
    steps.find(|step| !step.is_empty()).unwrap_or("    ")
}

fn pretty(value: &Value, step: &str) -> String {
    let mut writer = Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(step.as_bytes()));
    match value.serialize(&mut writer) {
        Ok(()) => String::from_utf8_lossy(&writer.into_inner()).into(),
        Err(_) => value.to_string(),
    }
}
