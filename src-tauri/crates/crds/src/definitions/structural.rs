//! Turns a JSON Schema into a structural one, which is the only kind that an API server takes.

use serde_json::{Map, Value, json};

/// The keywords that mean the same in both. A `default` is not among them, since it would be written into each spec.
const KEPT: [&str; 12] = [
    "description",
    "enum",
    "maxItems",
    "maxLength",
    "maximum",
    "minLength",
    "minimum",
    "oneOf",
    "pattern",
    "required",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
];

/// Converts `schema`, whose references point into `root`.
pub fn convert(schema: &Value, root: &Value) -> Value {
    let reference = schema["$ref"].as_str().and_then(|path| root.pointer(path.trim_start_matches('#')));
    if let Some(target) = reference {
        return convert(target, root);
    }
    let mut converted = type_of(schema);
    for key in KEPT {
        if let Some(value) = schema.get(key) {
            converted[key] = value.clone();
        }
    }
    // A field narrows the limit of its type in this way.
    if let Some(length) = schema.pointer("/allOf/0/maxLength") {
        converted["maxLength"] = length.clone();
    }
    if schema["format"] == "date-time" {
        converted["format"] = schema["format"].clone();
    }
    for key in ["items", "additionalProperties"] {
        if let Some(inner) = schema.get(key).filter(|inner| **inner != false) {
            converted[key] = convert(inner, root);
        }
    }
    if let Some(properties) = schema["properties"].as_object() {
        let properties = properties.iter().map(|(key, property)| (key.clone(), convert(property, root)));
        converted["properties"] = properties.collect::<Map<_, _>>().into();
    }
    converted
}

/// Returns the keywords for the type. A structural schema has one type or none, so the operator checks any other choice.
fn type_of(schema: &Value) -> Value {
    let mut types: Vec<_> = match &schema["type"] {
        Value::Array(types) => types.iter().filter_map(Value::as_str).collect(),
        Value::String(name) => vec![name.as_str()],
        _ if schema.get("enum").is_some() => vec!["string"],
        _ => Vec::new(),
    };
    let is_nullable = types.contains(&"null");
    types.retain(|name| *name != "null");
    let mut keywords = match types[..] {
        [name] => json!({"type": name}),
        // This is text that may look like something else. By the time it arrives, kubectl has made 1.1 of 1.10, 1 of
        // 1.0 and false of no, so only what was quoted can be trusted.
        ["string", ref others @ ..] if others.contains(&"number") || others == ["integer"] => {
            json!({"type": "string"})
        }
        _ => json!({"x-kubernetes-preserve-unknown-fields": true}),
    };
    if is_nullable {
        keywords["nullable"] = true.into();
    }
    keywords
}
