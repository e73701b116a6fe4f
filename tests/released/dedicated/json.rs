//! The shape of what each command prints with `-o json`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::released::{Snapshot, assert_keeps, fixture, read};
use crate::simulators::Simulator;
use crate::simulators::gridscale::{Gridscale, TOKEN, USER, pool};
use crate::support::Home;

/// Programs match on the values of these keys.
const CHOICES: [&str; 6] = [".code", ".impact", ".kind", ".provider", ".role", ".tool"];
/// Whether these have a value depends on the computer, or on the moment.
const OCCASIONAL: [&str; 6] = [".obstacle", ".remedy", ".warnings", ".notices", ".percent", ".detail"];

fn describe(value: &Value, path: &str, facts: &mut BTreeSet<String>) {
    let fact = match value {
        _ if OCCASIONAL.iter().any(|key| path.ends_with(key)) => path.into(),
        Value::Object(fields) if !fields.is_empty() => {
            return fields.iter().for_each(|(key, inner)| describe(inner, &format!("{path}.{key}"), facts));
        }
        Value::Array(items) if !items.is_empty() => {
            return items.iter().for_each(|item| describe(item, &format!("{path}[]"), facts));
        }
        Value::Object(_) | Value::Null => path.into(),
        Value::Array(_) => format!("{path}[]"),
        Value::String(_) if CHOICES.iter().any(|key| path.ends_with(key)) => format!("{path}: {value}"),
        Value::String(_) => format!("{path}: string"),
        Value::Number(_) => format!("{path}: number"),
        Value::Bool(_) => format!("{path}: boolean"),
    };
    facts.insert(fact);
}

#[test]
fn every_command_keeps_the_shape_of_its_json() {
    let service = Simulator::<Gridscale>::start();
    service.seed("theirs", "1.31", serde_json::json!({"pools": [pool("web", 1)]}));
    let home = Home::new().with("SERVICE_URL", &service.url).with("SERVICE_USER", USER);
    let home = home.with("SERVICE_TOKEN", TOKEN);
    home.script(&format!("source {}/tests/released/dedicated/tour.sh", env!("CARGO_MANIFEST_DIR")));

    let mut today = Snapshot::new();
    for file in home.path("printed").read_dir().unwrap().flatten() {
        let facts = today.entry(file.file_name().into_string().unwrap()).or_default();
        describe(&read(&file.path()), "", facts);
    }
    assert_keeps("json", &today);

    let commands: Snapshot = read(&fixture("released/commands.json"));
    let is_toured =
        |command: &&str| today.keys().any(|call| format!("{call} ").starts_with(&format!("{command} ")));
    let missed = commands.keys().filter_map(|it| it.strip_prefix("skerry ")).filter(|it| !is_toured(it));
    // The keeper prints nothing, `run` what its command prints, and the schema has a test of its own.
    assert_eq!(missed.collect::<Vec<_>>(), ["keeper", "run", "schema"]);
}
