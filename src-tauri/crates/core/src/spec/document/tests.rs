use std::collections::BTreeSet;

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::hints;
use super::sections::Document;

const SCHEMA_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cluster.schema.json");

fn committed_schema() -> String {
    std::fs::read_to_string(SCHEMA_PATH).unwrap()
}

#[test]
fn the_schema_is_current() {
    let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Document>();
    let fresh = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(SCHEMA_PATH, &fresh).unwrap();
    }
    assert!(committed_schema() == fresh, "run the tests with UPDATE_GENERATED=1");
}

#[test]
fn the_schema_has_exactly_the_fields_that_are_read() {
    let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Document>().to_value();
    let keys = |section: &Value| section["properties"].as_object().unwrap().keys().cloned().collect();
    let definitions = schema["definitions"].as_object().unwrap().values();
    let described: BTreeSet<BTreeSet<String>> = definitions.chain([&schema]).map(keys).collect();
    let read = hints::sections().into_iter().map(|(section, _)| section.keys.into_iter().collect()).collect();
    assert_eq!(described, read);
}
