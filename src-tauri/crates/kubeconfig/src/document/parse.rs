//! Reads YAML and JSON with comments into one kind of tree.

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::Value as Json;
use skerry_core::error::{Problem, ValueError};
use skerry_core::spec::yaml::{self, Entry, Form, Node, Value, Weight};

use crate::user_file::MAX_BYTES;

const MAX_WEIGHT: Weight = Weight { values: 500_000, bytes: MAX_BYTES };

/// The language in which a document is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// The document is YAML, which includes plain JSON.
    Yaml,
    /// The document is JSON with comments and trailing commas, as VS Code writes its settings.
    JsonWithComments,
}

/// Returns the top value, unless the text has none.
pub fn root(text: &str, syntax: Syntax) -> Result<Option<Node>, ValueError> {
    match syntax {
        Syntax::JsonWithComments => json(text, syntax),
        // YAML forbids some of what JSON allows, such as tabs.
        Syntax::Yaml if let Ok(root) = json(text, syntax) => Ok(root),
        Syntax::Yaml => first_document(text),
    }
}

/// Parses the first YAML document of the text, since kubectl reads no other.
fn first_document(text: &str) -> Result<Option<Node>, ValueError> {
    let at_line = |problem: Problem| {
        ValueError::new(format!("Line {}: {}", problem.line.unwrap_or(1), problem.message), problem.remedy)
    };
    let (documents, repeated_keys) = yaml::parse(text, MAX_WEIGHT, 1).map_err(at_line)?;
    match repeated_keys.into_iter().next() {
        Some(problem) => Err(at_line(problem)),
        None => Ok(documents.into_iter().next().filter(|root| !root.span.is_empty())),
    }
}

fn json(text: &str, syntax: Syntax) -> Result<Option<Node>, ValueError> {
    let with_comments = syntax == Syntax::JsonWithComments;
    let options = ParseOptions {
        allow_comments: with_comments,
        allow_trailing_commas: with_comments,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options) {
        Ok(parsed) => Ok(parsed.value.as_ref().map(|value| node(text, value))),
        Err(error) => Err(ValueError::new(
            format!("Line {}: This is not valid JSON: {}.", error.line_display(), error.kind()),
            "Check the commas, quotes and braces there.",
        )),
    }
}

fn node(text: &str, value: &ast::Value) -> Node {
    let entry = |property: &ast::ObjectProp| Entry {
        key: property.name.as_str().into(),
        line: 0,
        key_span: property.name.start()..property.name.end(),
        node: node(text, &property.value),
    };
    let span = value.start()..value.end();
    let (form, value) = match value {
        ast::Value::Object(object) => (Form::Flow, Value::Map(object.properties.iter().map(entry).collect())),
        ast::Value::Array(array) => {
            (Form::Flow, Value::List(array.elements.iter().map(|item| node(text, item)).collect()))
        }
        ast::Value::StringLit(string) => (Form::Quoted, Value::Text(string.value.to_string())),
        ast::Value::NullKeyword(_) => (Form::Plain, Value::Null),
        _ => (Form::Plain, Value::Text(text[span.clone()].into())),
    };
    Node { line: 0, span, form, value: value.into() }
}

/// Returns what the node means, however it is written. Numbers stay text. Of a repeated JSON key, the last counts.
pub fn data(node: &Node) -> Json {
    match &*node.value {
        Value::Null => Json::Null,
        Value::Text(text)
            if node.form == Form::Plain
                && let Ok(truth) = text.parse() =>
        {
            Json::Bool(truth)
        }
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(data).collect(),
        Value::Map(entries) => entries.iter().map(|entry| (entry.key.clone(), data(&entry.node))).collect(),
    }
}
