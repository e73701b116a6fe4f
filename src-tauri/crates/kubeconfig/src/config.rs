//! One kubeconfig file, and Skerry's entries in it.
//!
//! An extension marks each entry as Skerry's. That of a context also notes how the file's empty parts were
//! written before, so whichever cluster leaves last can put them back.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};
use skerry_core::encoding::Encoding;
use skerry_core::error::Fault;
use skerry_core::text::quoted;

use crate::credentials::{Credentials, has_all};
use crate::document::{Document, Syntax, Was, is_nothing};

const MARK: &str = "skerry.dev";
const CURRENT: &str = "current-context";
/// Stand beside the top keys in `Found`.
const FILE: &str = "file";
const TOP: &str = "top";
const HEADER: [(&str, &str); 2] = [("apiVersion", "v1"), ("kind", "Config")];

type Found = BTreeMap<String, Was>;

/// Whose entries these are.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    /// The id of a Skerry home.
    pub home: &'a str,
    pub cluster: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Section {
    pub list: &'static str,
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
    fn mark(self) -> Option<&'a Value> {
        let mark = &self.body["extensions"].as_array()?.iter().find(|it| it["name"] == MARK)?["extension"];
        // A context may be renamed. Anything else under another name is a copy that the user has made theirs.
        let name = if self.section == CONTEXTS { self.body["cluster"].as_str()? } else { self.name };
        (mark["name"] == name).then_some(mark)
    }

    /// The cluster of that home which it stands for.
    pub fn cluster_in(self, home: &str) -> Option<&'a str> {
        self.mark().filter(|mark| mark["home"] == home)?["cluster"].as_str()
    }

    pub fn is_of(self, owner: Owner) -> bool {
        self.cluster_in(owner.home) == Some(owner.cluster)
    }
}

pub struct Config {
    document: Document,
    encoding: Encoding,
    exists: bool,
}

impl Config {
    /// `None` stands for a file that does not exist.
    pub fn read(bytes: Option<&[u8]>) -> Result<Self, Fault> {
        let (text, encoding) = Encoding::read(bytes.unwrap_or_default())?;
        let config =
            Self { document: Document::parse(text, Syntax::Yaml)?, encoding, exists: bytes.is_some() };
        config.check().map(|()| config)
    }

    pub fn bytes(&self) -> Option<Vec<u8>> {
        let text = self.document.text();
        (self.exists || !text.is_empty()).then(|| self.encoding.write(text))
    }

    fn check(&self) -> Result<(), Fault> {
        let top = self.document.get(&[]);
        let is_foreign =
            |(key, wanted): &(&str, &str)| !(top[key].is_null() || top[key] == "" || top[key] == *wanted);
        if !top.is_object() || HEADER.iter().any(is_foreign) {
            return Err(Fault::new("It is not a kubeconfig.", "Check that KUBECONFIG names the right file."));
        }
        for section @ Section { list, noun } in SECTIONS {
            let is_entry = |item: &Value| item.is_object() || item.is_null();
            if !top[list].is_null() && top[list].as_array().is_none_or(|items| !items.iter().all(is_entry)) {
                let remedy = format!("Start each {noun} with a dash, and check its indentation.");
                return Err(Fault::new(format!("Its {list} are not a list of entries."), remedy));
            }
            let mut names = HashSet::new();
            if let Some(twin) = self.entries(section).find(|entry| !names.insert(entry.name)) {
                let message = format!("Two of its {list} are called {}.", quoted(twin.name));
                return Err(Fault::new(message, "Rename or remove one; kubectl refuses the file too."));
            }
        }
        Ok(())
    }

    pub fn entries(&self, section: Section) -> impl Iterator<Item = Entry<'_>> {
        let items = self.document.get(&[section.list]).as_array().into_iter().flatten();
        items.map(move |item| Entry {
            section,
            name: item["name"].as_str().unwrap_or_default(),
            body: &item[section.noun],
        })
    }

    pub fn holds(&self, owner: Owner) -> bool {
        SECTIONS.into_iter().any(|section| self.entries(section).any(|entry| entry.is_of(owner)))
    }

    pub fn current_context(&self) -> Option<&str> {
        self.document.get(&[CURRENT]).as_str().filter(|name| !name.is_empty())
    }

    pub fn set_current_context(&mut self, name: &str) -> Result<(), Fault> {
        if self.current_context().unwrap_or_default() == name {
            return Ok(());
        }
        self.document.open(&[], &json!({}))?;
        self.document.set(&[CURRENT], &name.into())
    }

    /// Adds the owner's entries, or brings them up to date. A context stays as the user has adjusted it.
    pub fn put(&mut self, owner: Owner, credentials: &Credentials) -> Result<(), Fault> {
        let name = &credentials.name;
        let found = self.make_room()?;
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
            let mut mark = json!({"home": owner.home, "cluster": owner.cluster, "name": name});
            if section == CONTEXTS && !found.is_empty() {
                mark["found"] = json!(found);
            }
            let mut body = wanted.clone();
            body["extensions"] = json!([{"name": MARK, "extension": mark}]);
            self.document.push(&[section.list], &json!({"name": name, section.noun: body}))?;
        }
        Ok(())
    }

    fn make_room(&mut self) -> Result<Found, Fault> {
        let mut found = self.found();
        let mut note = |key: &str, was: Option<Was>| {
            if let Some(was) = was {
                found.entry(key.into()).or_insert(was);
            }
        };
        note(FILE, (!self.exists).then_some(Was::Absent));
        if *self.document.get(&[]) == json!({}) {
            note(TOP, self.document.open(&[], &json!({}))?);
            for (key, value) in HEADER {
                self.document.set(&[key], &value.into())?;
                note(key, Some(Was::Absent));
            }
        }
        let current = self.document.written(&[CURRENT]);
        note(CURRENT, Some(current).filter(|was| is_blank(was) && *was != Was::Written("\"\"".into())));
        for section in SECTIONS {
            note(section.list, self.document.open(&[section.list], &json!([]))?);
        }
        Ok(found)
    }

    /// What the marks of all homes note. It comes from the file, so only blanks are believed.
    pub fn found(&self) -> Found {
        let notes = self
            .entries(CONTEXTS)
            .filter_map(|entry| serde_json::from_value(entry.mark()?["found"].clone()).ok());
        notes.flat_map(|found: Found| found).filter(|(_, was)| is_blank(was)).collect()
    }

    pub fn remove(&mut self, owner: Owner) -> Result<(), Fault> {
        for section in SECTIONS {
            let places = self.entries(section).enumerate().filter(|(_, entry)| entry.is_of(owner));
            for index in places.map(|(index, _)| index).collect::<Vec<_>>().into_iter().rev() {
                self.document.remove(&[section.list], index)?;
            }
        }
        Ok(())
    }

    /// Writes what is empty again the way it was `found`. That is for looks, so a failure is none.
    pub fn tidy(&mut self, found: &Found) {
        let restore = |document: &mut Document, key: &str, path: &[&str]| {
            found.get(key).and_then(|was| document.restore(path, was).ok());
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
        self.exists &= !found.contains_key(FILE);
    }
}

fn is_blank(was: &Was) -> bool {
    match was {
        Was::Absent => true,
        Was::Written(text) => is_nothing(text),
    }
}
