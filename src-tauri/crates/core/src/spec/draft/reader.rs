//! Reads the texts of a draft as values. Each method notes what is wrong under the path `field`, and goes on without it.

use std::collections::{BTreeMap, HashSet};

use crate::error::ValueError;
use crate::spec::docker::MAX_ENTRIES;
use crate::spec::rules::Checker;
use crate::spec::values::{Labels, Taint, parse_label};
use crate::text::{quoted, stated};

/// Returns the entries of a list with their indexes. A form's list may hold blanks, as after a trailing comma.
fn entries(texts: &[String]) -> impl Iterator<Item = (usize, &str)> {
    texts.iter().enumerate().filter_map(|(index, text)| Some((index, stated(text)?)))
}

/// Reads a field that takes any text, or none.
pub(super) fn optional_text(text: &str) -> Option<String> {
    stated(text).map(String::from)
}

/// Reads an entry that may be any text.
pub(super) fn any_text(text: &str) -> Result<String, ValueError> {
    Ok(text.into())
}

/// Writes a map as `key=value` texts.
pub(super) fn pair_texts(map: &BTreeMap<String, impl std::fmt::Display>) -> Vec<String> {
    map.iter().map(|(key, value)| format!("{key}={value}")).collect()
}

impl Checker {
    /// Reads a field that may be left out.
    pub(super) fn optional<T>(
        &mut self,
        field: &str,
        text: &str,
        parse: impl Fn(&str) -> Result<T, ValueError>,
    ) -> Option<T> {
        self.keep(field, parse(stated(text)?))
    }

    /// Reads each entry of a list.
    pub(super) fn list<T>(
        &mut self,
        field: &str,
        texts: &[String],
        mut parse: impl FnMut(&str) -> Result<T, ValueError>,
    ) -> Vec<T> {
        if texts.len() > MAX_ENTRIES {
            self.refuse(field, format!("{field} has more than {MAX_ENTRIES} entries."), "Remove some.");
            return Vec::new();
        }
        entries(texts)
            .filter_map(|(index, text)| self.keep(&format!("{field}[{index}]"), parse(text)))
            .collect()
    }

    /// Reads `key=value` texts as a map.
    pub(super) fn map<T>(
        &mut self,
        field: &str,
        texts: &[String],
        parse_key: impl Fn(&str) -> Result<String, ValueError>,
        parse_value: impl Fn(&str) -> Result<T, ValueError>,
    ) -> BTreeMap<String, T> {
        let mut seen = HashSet::new();
        let parse_pair = |text: &str| {
            let Some((key, value)) = text.split_once('=').filter(|(_, value)| stated(value).is_some()) else {
                let message = format!("{} has no value.", quoted(text.trim_end_matches('=')));
                return Err(ValueError::new(message, "Write it like NAME=VALUE."));
            };
            if !seen.insert(key.trim().to_owned()) {
                return Err(ValueError::new(format!("{} appears twice.", quoted(key)), "Keep one."));
            }
            Ok((parse_key(key.trim())?, parse_value(value.trim())?))
        };
        self.list(field, texts, parse_pair).into_iter().collect()
    }

    /// Reads `key=value` texts as labels.
    pub(super) fn labels(&mut self, field: &str, texts: &[String]) -> Labels {
        self.collect_labels(field, entries(texts).map(|(index, text)| (index, parse_label(text))))
    }

    /// Reads `key=value:Effect` texts as taints.
    pub(super) fn taints(&mut self, field: &str, texts: &[String]) -> Vec<Taint> {
        self.collect_taints(field, entries(texts).map(|(index, text)| (index, text.parse())))
    }
}
