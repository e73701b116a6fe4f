//! Writes the lines of YAML that a person would. A field whose value is blank gets no lines.

use serde_json::Value;

/// Writes a value that is text.
pub fn text(key: &str, value: &str) -> Vec<String> {
    if value.trim().is_empty() {
        return Vec::new();
    }
    vec![format!("{key}: {}", scalar(value))]
}

/// Writes a value that should be a number or a boolean, and so needs no quotes if it is one.
pub fn bare(key: &str, value: &str) -> Vec<String> {
    let is_number = !value.is_empty() && value.chars().all(|c| c.is_ascii_digit() || c == '.');
    if is_number || ["true", "false"].contains(&value) {
        return vec![format!("{key}: {value}")];
    }
    text(key, value)
}

/// Writes a list of single values.
pub fn list(key: &str, texts: &[String]) -> Vec<String> {
    section(key, stated(texts).map(|text| format!("- {}", scalar(text))).collect())
}

/// Writes a list of texts that each have several lines.
pub fn blocks(key: &str, texts: &[String]) -> Vec<String> {
    section(key, stated(texts).flat_map(block).collect())
}

/// Writes a text of several lines so that it reads back to the byte, but for a line feed that it lacks at its end.
pub fn verbatim(key: &str, text: &str) -> Vec<String> {
    let body = text.strip_suffix('\n').unwrap_or(text);
    if body.trim().is_empty() {
        return Vec::new();
    }
    // Some readers take these for line ends, or refuse them.
    let is_special = |c: char| {
        c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    if body == body.trim() && !body.contains(|c| is_special(c) && !matches!(c, '\n' | '\t')) {
        let lines = body.lines().map(String::from).collect();
        return std::iter::once(format!("{key}: |")).chain(indented(lines)).collect();
    }
    let escape = |c: char| if is_special(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    vec![format!("{key}: {}", Value::from(text).to_string().chars().map(escape).collect::<String>())]
}

/// Writes `name=value` texts as a map.
pub fn pairs(key: &str, texts: &[String]) -> Vec<String> {
    let pair = |text: &str| {
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        format!("{}: {}", scalar(name), scalar(value))
    };
    section(key, stated(texts).map(pair).collect())
}

/// Writes `lines` below a key.
pub fn section(key: &str, lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() {
        return lines;
    }
    std::iter::once(format!("{key}:")).chain(indented(lines)).collect()
}

/// Writes an entry of a list that starts with its name, even a blank one, and goes on with `lines`.
pub fn named_entry(name: &str, lines: Vec<String>) -> Vec<String> {
    std::iter::once(format!("- name: {}", scalar(name))).chain(indented(lines)).collect()
}

fn stated(texts: &[String]) -> impl Iterator<Item = &str> {
    texts.iter().map(String::as_str).filter(|text| !text.trim().is_empty())
}

fn block(text: &str) -> Vec<String> {
    let text = text.trim_end();
    if text.starts_with(char::is_whitespace) || text.contains(|c: char| c.is_control() && c != '\n') {
        return vec![format!("- {}", Value::from(text))];
    }
    let lines = text.lines().map(String::from).collect();
    std::iter::once("- |".into()).chain(indented(lines)).collect()
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("  {line}"))
}

/// Quotes whatever any YAML reader could take for something other than this text.
fn scalar(text: &str) -> String {
    let text = text.trim();
    let is_amount = text.starts_with(|c: char| c.is_ascii_digit())
        && text.ends_with(['i', 'h', 'm', 's'])
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
    if is_amount || is_plain_word(text) { text.into() } else { Value::from(text).to_string() }
}

/// Returns whether every YAML reader takes the text for itself without quotes.
pub fn is_plain_word(text: &str) -> bool {
    const KEYWORDS: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !KEYWORDS.contains(&text.to_lowercase().as_str())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@=+".contains(c))
        && !text.ends_with(':')
}
