//! Places in a text, whichever line ends it has.

use std::ops::Range;

const BREAKS: [char; 2] = ['\r', '\n'];

pub fn newline(text: &str) -> &'static str {
    match text.find(BREAKS).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

pub fn has_break(text: &str) -> bool {
    text.contains(BREAKS)
}

pub fn start(text: &str, at: usize) -> usize {
    text[..at].rfind(BREAKS).map_or(0, |found| found + 1)
}

/// Before the line's break.
pub fn end(text: &str, at: usize) -> usize {
    text[at..].find(BREAKS).map_or(text.len(), |found| at + found)
}

/// Steps back over one line break, if there is one before `at`.
pub fn before_break(text: &str, at: usize) -> usize {
    let head = &text[..at];
    head.strip_suffix("\r\n").or(head.strip_suffix(BREAKS)).map_or(at, str::len)
}

pub fn after_break(text: &str, at: usize) -> usize {
    let rest = &text[at..];
    text.len() - rest.strip_prefix("\r\n").or(rest.strip_prefix(BREAKS)).unwrap_or(rest).len()
}

/// The spaces and tabs that open the line.
pub fn indentation(text: &str, at: usize) -> &str {
    let line = &text[start(text, at)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The starts of the lines after the one that holds `at`.
pub fn following(text: &str, at: usize) -> impl Iterator<Item = usize> {
    let next = |at: &usize| Some(after_break(text, end(text, *at))).filter(|next| *next < text.len());
    std::iter::successors(next(&at), next)
}

/// The lines that `span` touches, and the break before them. This undoes an `insertion`.
pub fn whole(text: &str, span: Range<usize>) -> Range<usize> {
    match (start(text, span.start), end(text, span.end)) {
        (0, last) => 0..after_break(text, last),
        (first, last) => before_break(text, first)..last,
    }
}

/// Lines to put at the end of another. The text keeps its final line break, or its lack of one.
pub fn insertion(text: &str, indentation: &str, lines: &[String]) -> String {
    lines.iter().flat_map(|line| [newline(text), indentation, line]).collect()
}

/// The text with one more line.
pub fn appended(text: &str, line: &str) -> String {
    if text.is_empty() {
        return format!("{line}\n");
    }
    let (head, tail) = text.split_at(before_break(text, text.len()));
    [head, newline(text), line, tail].concat()
}

pub fn spliced(text: &str, span: Range<usize>, with: &str) -> String {
    [&text[..span.start], with, &text[span.end..]].concat()
}
