//! The order that `dependsOn` gives.

use std::collections::{BTreeMap, BTreeSet};

use super::model::Addon;

/// Maps each name to those that it depends on. A dependency that is not among the keys is passed over.
pub type Graph<'a> = BTreeMap<&'a str, &'a [String]>;

/// Returns the dependencies between the add-ons.
pub fn of(addons: &[Addon]) -> Graph<'_> {
    addons.iter().map(|addon| (addon.name.as_str(), addon.depends_on.as_slice())).collect()
}

/// Sorts the names into layers, each of which depends only on earlier ones. What lies in a cycle, or behind one, is
/// left out.
pub fn layers<'a>(graph: &Graph<'a>) -> Vec<Vec<&'a str>> {
    let mut left = graph.clone();
    let mut layers = Vec::new();
    loop {
        let is_free = |needs: &[String]| needs.iter().all(|need| !left.contains_key(need.as_str()));
        let layer: Vec<_> = left.iter().filter(|(_, needs)| is_free(needs)).map(|(name, _)| *name).collect();
        if layer.is_empty() {
            return layers;
        }
        left.retain(|name, _| !layer.contains(name));
        layers.push(layer);
    }
}

/// Returns all that `name` depends on, directly or not.
pub fn needs<'a>(graph: &Graph<'a>, name: &str) -> BTreeSet<&'a str> {
    let direct = |name: &str| graph.get(name).copied().unwrap_or_default().iter().map(String::as_str);
    let mut found = BTreeSet::new();
    let mut open: Vec<_> = direct(name).collect();
    while let Some(next) = open.pop() {
        if found.insert(next) {
            open.extend(direct(next));
        }
    }
    found
}

/// Returns one cycle, with its first name again at the end.
pub fn cycle<'a>(graph: &Graph<'a>) -> Option<Vec<&'a str>> {
    let ordered = layers(graph).concat();
    let is_stuck = |name: &&str| graph.contains_key(name) && !ordered.contains(name);
    let mut path = vec![graph.keys().copied().find(is_stuck)?];
    loop {
        let next = graph.get(path.last()?)?.iter().map(String::as_str).find(is_stuck)?;
        let start = path.iter().position(|name| *name == next);
        path.push(next);
        if let Some(start) = start {
            return Some(path.split_off(start));
        }
    }
}
