//! Finds positions in a text, whichever line ends it has.

use std::ops::Range;

const BREAKS: [char; 2] = ['\r', '\n'];

/// Returns the line break that the text uses.
pub fn newline(text: &str) -> &'static str {
    match text.find(BREAKS).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

/// Returns whether the text has more than one line.
pub fn has_break(text: &str) -> bool {
    text.contains(BREAKS)
}

/// Returns the start of the line that holds `at`.
pub fn start(text: &str, at: usize) -> usize {
    text[..at].rfind(BREAKS).map_or(0, |found| found + 1)
}

/// Returns the end of the line that holds `at`, before its line break.
pub fn end(text: &str, at: usize) -> usize {
    text[at..].find(BREAKS).map_or(text.len(), |found| at + found)
}

/// Steps back over one line break, if there is one before `at`.
pub fn before_break(text: &str, at: usize) -> usize {
    let head = &text[..at];
    head.strip_suffix("\r\n").or(head.strip_suffix(BREAKS)).map_or(at, str::len)
}

/// Steps over one line break, if there is one at `at`.
pub fn after_break(text: &str, at: usize) -> usize {
    let rest = &text[at..];
    text.len() - rest.strip_prefix("\r\n").or(rest.strip_prefix(BREAKS)).unwrap_or(rest).len()
}

/// Returns the spaces and tabs that open the line which holds `at`.
pub fn indentation(text: &str, at: usize) -> &str {
    let line = &text[start(text, at)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Returns the starts of the lines after the one that holds `at`.
pub fn following(text: &str, at: usize) -> impl Iterator<Item = usize> {
    let next = |at: &usize| Some(after_break(text, end(text, *at))).filter(|next| *next < text.len());
    std::iter::successors(next(&at), next)
}

/// Widens `span` to whole lines and the break before them. Removing that undoes an [`insertion`].
pub fn whole(text: &str, span: Range<usize>) -> Range<usize> {
    match (start(text, span.start), end(text, span.end)) {
        (0, last) => 0..after_break(text, last),
        (first, last) => before_break(text, first)..last,
    }
}

/// Returns the lines in a form that can be put at the end of another line. The text thereby keeps its final line break,
/// or its lack of one.
pub fn insertion(text: &str, indentation: &str, lines: &[String]) -> String {
    lines.iter().flat_map(|line| [newline(text), indentation, line]).collect()
}

/// Returns the text with one more line.
pub fn appended(text: &str, line: &str) -> String {
    if text.is_empty() {
        return format!("{line}\n");
    }
    let (head, tail) = text.split_at(before_break(text, text.len()));
    [head, newline(text), line, tail].concat()
}

/// Returns the text with `span` replaced.
pub fn spliced(text: &str, span: Range<usize>, with: &str) -> String {
    [&text[..span.start], with, &text[span.end..]].concat()
}
