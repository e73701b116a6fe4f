//! What a release has promised to programs and to stored state. A later version may add to it, and nothing else.

mod commands;
mod database;
mod dedicated;
mod rust_api;
mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Facts about an interface, by the part of it that they describe.
type Snapshot = BTreeMap<String, BTreeSet<String>>;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// Whether this version is being released, so that the tests write their fixtures first.
fn is_pinning() -> bool {
    std::env::var_os("SKERRY_TEST_PIN").is_some()
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> T {
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}\n{text}", path.display()))
}

fn write(path: &Path, value: &impl serde::Serialize) {
    std::fs::write(path, serde_json::to_string_pretty(value).unwrap() + "\n").unwrap();
}

/// A fact also holds where today's says more, as when a field that was null has a type.
fn implies(today: &str, released: &str) -> bool {
    today.strip_prefix(released).is_some_and(|more| more.is_empty() || more.starts_with([':', '.', '[']))
}

fn lost(released: &Snapshot, today: &Snapshot) -> Vec<String> {
    let holds = |part: &String, fact: &str| today.get(part).into_iter().flatten().any(|it| implies(it, fact));
    released
        .iter()
        .flat_map(|(part, facts)| facts.iter().map(move |fact| (part, fact)))
        .filter(|(part, fact)| !holds(part, fact))
        .map(|(part, fact)| format!("{part}: {fact}"))
        .collect()
}

#[track_caller]
fn assert_keeps(name: &str, today: &Snapshot) {
    let path = fixture(&format!("released/{name}.json"));
    if is_pinning() {
        write(&path, today);
    }
    let released: Snapshot = read(&path);
    assert!(!released.is_empty());
    let lost = lost(&released, today);
    assert!(lost.is_empty(), "released, and no longer true:\n{}", lost.join("\n"));
}

#[test]
fn an_addition_is_no_break_but_a_rename_or_another_type_is() {
    let of =
        |facts: &[&str]| Snapshot::from([("show".into(), facts.iter().map(|it| it.to_string()).collect())]);
    let released = of(&[".name: string", ".ttl"]);
    assert_eq!(lost(&released, &of(&[".name: string", ".ttl: string", ".more: number"])), [""; 0]);
    assert_eq!(
        lost(&released, &of(&[".name: number", ".ttlSeconds"])),
        ["show: .name: string", "show: .ttl"]
    );
    assert_eq!(lost(&released, &Snapshot::new()).len(), 2);
}
