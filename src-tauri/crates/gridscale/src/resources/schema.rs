//! Checks parameters against a template's `parameters_schema`, which holds rules of Python's Cerberus.

use serde_json::Value;
use skerry_core::text::{listed, quoted};

/// A value that breaks a rule.
#[derive(PartialEq)]
pub struct Violation {
    /// The keys and indexes that lead to the value.
    pub path: Vec<String>,
    /// What the rule requires, in words that complete “It must …”.
    pub requirement: String,
}

/// Returns the rule for each key of a pool.
pub fn pool_rules(schema: &Value) -> &Value {
    &schema["pools"]["schema"]["schema"]
}

/// Checks a map against `rules`, which has a rule for each key.
pub fn violations(rules: &Value, map: &Value) -> Vec<Violation> {
    let of_key = |(key, rule): (&String, &Value)| {
        let found = match &map[key] {
            Value::Null if rule["required"] == true && rule.get("default").is_none() => {
                vec![here("be stated")]
            }
            Value::Null => Vec::new(),
            value => check(rule, value),
        };
        below(key.clone(), found)
    };
    rules.as_object().into_iter().flatten().flat_map(of_key).collect()
}

/// Checks one value, and everything inside it, against its rule.
pub fn check(rule: &Value, value: &Value) -> Vec<Violation> {
    let inner = match value {
        Value::Object(_) => violations(&rule["schema"], value),
        Value::Array(items) => {
            let of_item = |(index, item): (usize, _)| below(index.to_string(), check(&rule["schema"], item));
            items.iter().enumerate().flat_map(of_item).collect()
        }
        _ => Vec::new(),
    };
    requirement(rule, value).map(here).into_iter().chain(inner).collect()
}

/// Returns the first requirement of the rule that the value itself does not meet.
fn requirement(rule: &Value, value: &Value) -> Option<String> {
    let length = value.as_str().map(|text| text.chars().count()).or(value.as_array().map(Vec::len));
    if length == Some(0) && rule["empty"].is_boolean() {
        return (rule["empty"] == false).then(|| "not be empty".into());
    }
    let length = length.map(|length| length as f64);
    let limits = [
        (value.as_f64(), "min", "be at least"),
        (value.as_f64(), "max", "be at most"),
        (length, "minlength", "have a length of at least"),
        (length, "maxlength", "have a length of at most"),
    ];
    let broken = limits.into_iter().find_map(|(amount, key, words)| {
        let amount = amount?;
        let limit = rule[key].as_f64()?;
        let is_broken = if key.starts_with("min") { amount < limit } else { amount > limit };
        is_broken.then(|| format!("{words} {limit}"))
    });
    let allowed = allowed(rule);
    let is_not_allowed = !allowed.is_empty() && !value.is_array() && !allowed.contains(&text(value));
    // A pattern that only Python understands is left to gridscale.
    let pattern = rule["regex"].as_str().filter(|pattern| !pattern.is_empty());
    let mismatch = pattern.zip(value.as_str()).filter(|(pattern, text)| {
        regex::Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|pattern| !pattern.is_match(text))
    });
    broken
        .or(is_not_allowed.then(|| format!("be one of {}", listed(&allowed))))
        .or(mismatch.map(|(pattern, _)| format!("match {}", quoted(pattern))))
}

/// Returns the values that the rule allows, as text. A rule without such a list gives none.
pub fn allowed(rule: &Value) -> Vec<String> {
    rule["allowed"].as_array().into_iter().flatten().map(text).collect()
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Returns a violation by the value that is being checked.
fn here(requirement: impl Into<String>) -> Violation {
    Violation { path: Vec::new(), requirement: requirement.into() }
}

/// Puts the key in front of each violation's path.
fn below(key: String, mut violations: Vec<Violation>) -> Vec<Violation> {
    for violation in &mut violations {
        violation.path.insert(0, key.clone());
    }
    violations
}
