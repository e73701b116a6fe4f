//! One kubeconfig file, and Skerry's entries in it.
//!
//! An extension marks each entry as Skerry's. That of a context also notes how the file's empty parts were
//! written before, so whichever cluster leaves last can put them back.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};
use skerry_core::error::ValueError;
use skerry_core::spec::file::encoding::Encoding;
use skerry_core::text::quoted;

use super::credentials::{Credentials, has_all};
use crate::document::{Document, Original, Syntax, is_empty_value};

const EXTENSION_NAME: &str = "skerry.dev";
const CURRENT: &str = "current-context";
/// This key of [`OriginalBlanks`] stands for the file itself.
const FILE: &str = "file";
/// This key of [`OriginalBlanks`] stands for the file's top value.
const TOP: &str = "top";
const HEADER: [(&str, &str); 2] = [("apiVersion", "v1"), ("kind", "Config")];

/// How the file's missing or empty parts were written before the first merge, by their top-level key.
type OriginalBlanks = BTreeMap<String, Original>;

/// The cluster to which entries of a kubeconfig belong.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    /// The id of the Skerry home that manages the cluster.
    pub home: &'a str,
    /// The cluster's name in that home.
    pub cluster: &'a str,
}

/// One of a kubeconfig's three lists.
#[derive(Clone, Copy, PartialEq)]
pub struct Section {
    /// The top-level key of the list, such as `clusters`.
    pub list: &'static str,
    /// The key of each entry's body, such as `cluster`.
    pub noun: &'static str,
}

pub const CLUSTERS: Section = Section { list: "clusters", noun: "cluster" };
pub const USERS: Section = Section { list: "users", noun: "user" };
pub const CONTEXTS: Section = Section { list: "contexts", noun: "context" };
pub const SECTIONS: [Section; 3] = [CLUSTERS, USERS, CONTEXTS];

/// A named cluster, user or context.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    section: Section,
    pub name: &'a str,
    pub body: &'a Value,
}

impl<'a> Entry<'a> {
    /// Returns the extension that marks the entry as Skerry's, if it has one.
    fn marker(self) -> Option<&'a Value> {
        let marker = &self.body["extensions"]
            .as_array()?
            .iter()
            .find(|extension| extension["name"] == EXTENSION_NAME)?["extension"];
        // A context may be renamed. Anything else under another name is a copy that the user has made theirs.
        let name = if self.section == CONTEXTS { self.body["cluster"].as_str()? } else { self.name };
        (marker["name"] == name).then_some(marker)
    }

    /// Returns the cluster of that home which the entry stands for.
    pub fn cluster_in(self, home: &str) -> Option<&'a str> {
        self.marker().filter(|marker| marker["home"] == home)?["cluster"].as_str()
    }

    /// Returns whether the entry is the owner's.
    pub fn is_of(self, owner: Owner) -> bool {
        self.cluster_in(owner.home) == Some(owner.cluster)
    }
}

/// One kubeconfig file, which is edited in memory.
pub struct Config {
    document: Document,
    encoding: Encoding,
    exists: bool,
}

impl Config {
    /// Parses a file's bytes. `None` stands for a file that does not exist.
    pub fn read(bytes: Option<&[u8]>) -> Result<Self, ValueError> {
        let (text, encoding) = Encoding::read(bytes.unwrap_or_default())?;
        let config =
            Self { document: Document::parse(text, Syntax::Yaml)?, encoding, exists: bytes.is_some() };
        config.check()?;
        Ok(config)
    }

    /// Returns what the file should hold now, or `None` if there should be no file.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        let text = self.document.text();
        (self.exists || !text.is_empty()).then(|| self.encoding.write(text))
    }

    /// Fails if the file is not a kubeconfig, or is one that kubectl refuses.
    fn check(&self) -> Result<(), ValueError> {
        let top = self.document.get(&[]);
        let is_foreign =
            |(key, wanted): &(&str, &str)| !(top[key].is_null() || top[key] == "" || top[key] == *wanted);
        if !top.is_object() || HEADER.iter().any(is_foreign) {
            return Err(ValueError::new(
                "It is not a kubeconfig.",
                "Check that KUBECONFIG names the right file.",
            ));
        }
        for section @ Section { list, noun } in SECTIONS {
            let is_entry = |item: &Value| item.is_object() || item.is_null();
            if !top[list].is_null() && top[list].as_array().is_none_or(|items| !items.iter().all(is_entry)) {
                let remedy = format!("Start each {noun} with a dash, and check its indentation.");
                return Err(ValueError::new(format!("Its {list} are not a list of entries."), remedy));
            }
            let mut names = HashSet::new();
            if let Some(duplicate) = self.entries(section).find(|entry| !names.insert(entry.name)) {
                let message = format!("Two of its {list} are called {}.", quoted(duplicate.name));
                return Err(ValueError::new(message, "Rename or remove one; kubectl refuses the file too."));
            }
        }
        Ok(())
    }

    /// Returns the entries of one list, in their order.
    pub fn entries(&self, section: Section) -> impl Iterator<Item = Entry<'_>> {
        let items = self.document.get(&[section.list]).as_array().into_iter().flatten();
        items.map(move |item| Entry {
            section,
            name: item["name"].as_str().unwrap_or_default(),
            body: &item[section.noun],
        })
    }

    /// Returns whether the file has any entry of the owner's.
    pub fn holds(&self, owner: Owner) -> bool {
        SECTIONS.into_iter().any(|section| self.entries(section).any(|entry| entry.is_of(owner)))
    }

    /// Returns the current context, unless it is empty.
    pub fn current_context(&self) -> Option<&str> {
        self.document.get(&[CURRENT]).as_str().filter(|name| !name.is_empty())
    }

    /// Sets the current context. An empty name clears it.
    pub fn set_current_context(&mut self, name: &str) -> Result<(), ValueError> {
        if self.current_context().unwrap_or_default() == name {
            return Ok(());
        }
        self.document.open(&[], &json!({}))?;
        self.document.set(&[CURRENT], &name.into())
    }

    /// Adds the owner's entries, or brings them up to date. A context stays as the user has adjusted it.
    pub fn put(&mut self, owner: Owner, credentials: &Credentials) -> Result<(), ValueError> {
        let name = &credentials.name;
        let blanks = self.open_sections()?;
        let context = json!({"cluster": name, "user": name});
        for (section, wanted) in
            [(CLUSTERS, &credentials.cluster), (USERS, &credentials.user), (CONTEXTS, &context)]
        {
            let earlier = self.entries(section).enumerate().find(|(_, entry)| entry.is_of(owner));
            match earlier {
                Some((_, entry)) if section == CONTEXTS && entry.body["cluster"] == **name => continue,
                Some((_, entry))
                    if section != CONTEXTS && entry.name == name && has_all(entry.body, wanted) =>
                {
                    continue;
                }
                Some((index, entry)) if section == CONTEXTS => {
                    // The cluster has moved to another provider, and its entries take that one's name.
                    let was_current = self.current_context() == Some(entry.name);
                    self.document.remove(&[section.list], index)?;
                    if was_current {
                        self.set_current_context(name)?;
                    }
                }
                Some((index, _)) => self.document.remove(&[section.list], index)?,
                None => {}
            }
            let mut marker = json!({"home": owner.home, "cluster": owner.cluster, "name": name});
            if section == CONTEXTS && !blanks.is_empty() {
                marker["found"] = json!(blanks);
            }
            let mut body = wanted.clone();
            body["extensions"] = json!([{"name": EXTENSION_NAME, "extension": marker}]);
            self.document.push(&[section.list], &json!({"name": name, section.noun: body}))?;
        }
        Ok(())
    }

    /// Makes sure that the file has its header and its three lists, and returns what stood there before.
    fn open_sections(&mut self) -> Result<OriginalBlanks, ValueError> {
        let mut blanks = self.original_blanks();
        let mut note = |key: &str, original: Option<Original>| {
            if let Some(original) = original {
                blanks.entry(key.into()).or_insert(original);
            }
        };
        note(FILE, (!self.exists).then_some(Original::Absent));
        if *self.document.get(&[]) == json!({}) {
            note(TOP, self.document.open(&[], &json!({}))?);
            for (key, value) in HEADER {
                self.document.set(&[key], &value.into())?;
                note(key, Some(Original::Absent));
            }
        }
        let current = self.document.written(&[CURRENT]);
        note(
            CURRENT,
            Some(current)
                .filter(|original| is_blank(original) && *original != Original::Written("\"\"".into())),
        );
        for section in SECTIONS {
            note(section.list, self.document.open(&[section.list], &json!([]))?);
        }
        Ok(blanks)
    }

    /// Returns what the markers of all homes note about the file's earlier state. The notes come from the file, so only
    /// blank values are believed.
    pub fn original_blanks(&self) -> OriginalBlanks {
        let notes = self
            .entries(CONTEXTS)
            .filter_map(|entry| serde_json::from_value(entry.marker()?["found"].clone()).ok());
        notes.flat_map(|blanks: OriginalBlanks| blanks).filter(|(_, original)| is_blank(original)).collect()
    }

    /// Removes the owner's entries.
    pub fn remove(&mut self, owner: Owner) -> Result<(), ValueError> {
        for section in SECTIONS {
            let owned = self.entries(section).enumerate().filter(|(_, entry)| entry.is_of(owner));
            for index in owned.map(|(index, _)| index).collect::<Vec<_>>().into_iter().rev() {
                self.document.remove(&[section.list], index)?;
            }
        }
        Ok(())
    }

    /// Writes the parts that are empty again as they were before the first merge. That is only for looks, so a failure
    /// is no error.
    pub fn restore_blanks(&mut self, blanks: &OriginalBlanks) {
        let restore = |document: &mut Document, key: &str, path: &[&str]| {
            if let Some(original) = blanks.get(key)
                && document.restore(path, original).is_err()
            {
                tracing::debug!(key, "could not restore how an empty part of a kubeconfig was written");
            }
        };
        for key in [CURRENT, CONTEXTS.list, USERS.list, CLUSTERS.list] {
            if is_blank(&self.document.written(&[key])) {
                restore(&mut self.document, key, &[key]);
            }
        }
        if *self.document.get(&[]) == HEADER.into_iter().collect::<Value>() {
            HEADER.iter().rev().for_each(|(key, _)| restore(&mut self.document, key, &[key]));
        }
        if is_blank(&self.document.written(&[])) {
            restore(&mut self.document, TOP, &[]);
        }
        self.exists &= !blanks.contains_key(FILE);
    }
}

fn is_blank(original: &Original) -> bool {
    match original {
        Original::Absent => true,
        Original::Written(text) => is_empty_value(text),
    }
}
