//! The invariants of docs/architecture.md that a program can check.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::support::shell;

fn in_checkout(script: &str) -> String {
    shell(&format!("cd '{}'; {script}", env!("CARGO_MANIFEST_DIR")))
}

/// A crate may use those of lower layers. One that is not named here is a provider.
fn may_use(user: &str, used: &str) -> bool {
    let allowed: &[&str] = match user.strip_prefix("skerry-").unwrap_or("app") {
        "app" => &["api", "cli", "engine", "log", "core"],
        "cli" => &["serve", "engine", "operator", "log", "core"],
        "serve" => &["api", "engine", "log", "core"],
        "api" => &["engine", "log", "core"],
        "engine" => {
            return ![
                "skerry",
                "skerry-api",
                "skerry-cli",
                "skerry-serve",
                "skerry-operator",
                "skerry-fake-hub",
            ]
            .contains(&used);
        }
        "operator" => {
            &["pods", "gridscale", "aks", "cloud", "addons", "crds", "kubernetes", "log", "files", "core"]
        }
        "fake-hub" => &["operator", "crds", "log", "core"],
        "core" => &[],
        "crds" | "files" => &["core"],
        "cloud" | "kubeconfig" | "kubernetes" | "log" | "snapshot" => &["files", "core"],
        "addons" => &["kubernetes", "files", "core"],
        "node" => &["snapshot", "kubernetes", "files", "core"],
        _ => &["cloud", "crds", "node", "snapshot", "kubernetes", "files", "core"],
    };
    used.strip_prefix("skerry-").is_some_and(|used| allowed.contains(&used))
}

#[test]
fn dependencies_point_one_way() {
    let metadata: Value =
        serde_json::from_str(&in_checkout("cargo metadata --frozen --no-deps --format-version 1")).unwrap();
    let homes = [
        ("rusqlite", "skerry-engine"),
        ("bollard", "skerry-docker"),
        ("tauri", "skerry"),
        ("clap", "skerry-cli"),
    ];
    for package in metadata["packages"].as_array().unwrap() {
        let user = package["name"].as_str().unwrap();
        for dependency in package["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"].is_null())
        {
            let used = dependency["name"].as_str().unwrap();
            assert!(!used.starts_with("skerry") || may_use(user, used), "{user} uses {used}");
            assert!(
                homes.iter().all(|(library, home)| !used.starts_with(library) || user == *home),
                "{user} uses {used}"
            );
        }
    }
}

#[test]
fn sql_io_and_platform_code_stay_where_they_belong() {
    let strays = |pattern: &str, place: &str, allowed: &str| {
        // grep exits with 1 if nothing matches, and with 2 if the place is gone.
        let found = in_checkout(&format!("grep -rlE '{pattern}' {place} --include '*.rs' || (($? == 1))"));
        let is_allowed = |file: &&str| allowed.split_whitespace().any(|part| file.contains(part));
        found.lines().filter(|file| !is_allowed(file)).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(strays("rusqlite", "src-tauri", "/store/ /engine/tests/"), "");
    assert_eq!(
        strays("std::(fs|process|env)|tokio::(fs|net|process)", "src-tauri/crates/core", "/tests"),
        ""
    );
    assert_eq!(
        strays(r"#\[cfg\((not\()?(unix|windows|target_os)|std::os::", "src-tauri", "/platform /tests"),
        ""
    );
}

/// Returns, for each file and folder at the top of a crate's `src`, the others that it names as `crate::NAME`.
/// Unit tests may use anything, and so may `compat`, which nothing else uses.
fn imports_by_module(source: &str) -> BTreeMap<String, BTreeSet<String>> {
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    let files = in_checkout(&format!(
        "find {source} -name '*.rs' ! -path '*/test*' ! -name compat.rs -printf '%P\\n'"
    ));
    for file in files.lines() {
        let module = file.split(['/', '.']).next().unwrap();
        let text =
            std::fs::read_to_string(format!("{}/{source}/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let code = text
            .lines()
            .take_while(|line| *line != "mod tests {")
            .filter(|line| !line.trim().starts_with("//"));
        for path in code.flat_map(|line| line.split("crate::").skip(1)) {
            // Only the first name of each path counts, also in `crate::{a::b, c}`.
            let paths = match path.strip_prefix('{') {
                Some(list) => list.split(',').collect(),
                None => vec![path],
            };
            let names = paths
                .iter()
                .filter_map(|path| path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next());
            imports
                .entry(module.to_owned())
                .or_default()
                .extend(names.filter(|name| *name != module).map(String::from));
        }
    }
    imports
}

#[test]
fn the_modules_of_each_crate_depend_one_way() {
    let sources = in_checkout("ls -d src-tauri/crates/*/src");
    assert!(sources.lines().count() > 10);
    for source in sources.lines() {
        // Whatever imports nothing that is left cannot be part of a circle.
        let mut left = imports_by_module(source);
        while let Some(leaf) =
            left.keys().find(|module| left[*module].iter().all(|used| !left.contains_key(used)))
        {
            left.remove(&leaf.clone());
        }
        assert!(left.is_empty(), "in {source}, these are in or above an import circle: {left:#?}");
    }
}
