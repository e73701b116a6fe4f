//! The cached resources of one kind.
//!
//! A table learns from its watch, and also from the answers to the operator's own writes, as kube-scheduler's cache
//! does. So no decision is made without the effect of the one before, however far the watch is behind.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::ops::Deref;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::NamespaceResourceScope;
use kube::core::{ObjectMeta, PartialObjectMeta, PartialObjectMetaExt};
use kube::{Resource, ResourceExt};
use serde::de::DeserializeOwned;

/// What a table keeps of a resource.
pub trait Summary: Sized {
    type Resource: Resource<DynamicType = (), Scope = NamespaceResourceScope>
        + Clone
        + Debug
        + DeserializeOwned
        + Send
        + 'static;

    fn of(resource: &Self::Resource) -> Self;

    /// Returns the keys under which [`Table::find`] finds it.
    fn keys(&self) -> Vec<Key> {
        Vec::new()
    }
}

/// A group of resources that can be found without a look at any other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// The unclaimed members of the pool with this uid.
    UnclaimedIn(String),
    /// The claimed members of the pool with this name.
    ClaimedFrom(String),
    /// The members that a claim of this name owns.
    HeldBy(String),
    /// The claims on the pool with this name whose status names no cluster.
    Unserved(String),
}

/// Orders resources. A `creationTimestamp` has whole seconds, so the first version that was seen breaks a tie.
type Age = (Timestamp, u64);

/// One resource.
pub struct Row<T> {
    pub name: String,
    pub uid: String,
    /// Its `resourceVersion`, which for a custom resource is a number that grows.
    pub version: u64,
    pub generation: Option<i64>,
    pub is_deleting: bool,
    /// When it was made. That is more exact than its `creationTimestamp` if the operator was running then.
    pub made_at: Timestamp,
    namespace: Option<String>,
    age: Age,
    summary: T,
}

impl<T> Deref for Row<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.summary
    }
}

impl<T: Summary> Row<T> {
    /// Returns as much of the resource as an Event or an owner reference needs.
    pub fn reference(&self) -> PartialObjectMeta<T::Resource> {
        let (name, uid) = (Some(self.name.clone()), Some(self.uid.clone()));
        ObjectMeta { name, uid, namespace: self.namespace.clone(), ..ObjectMeta::default() }
            .into_response_partial()
    }
}

/// A row as it was, and as it is now.
pub type Transition<T> = (Option<Arc<Row<T>>>, Option<Arc<Row<T>>>);

pub struct Table<T> {
    /// Each row, with the number of the listing during or after which it was last heard of.
    rows: HashMap<String, (Arc<Row<T>>, u32)>,
    groups: HashMap<Key, BTreeMap<Age, Arc<Row<T>>>>,
    listing: u32,
    /// The newest version that the watch has reported.
    watched: u64,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { rows: HashMap::new(), groups: HashMap::new(), listing: 0, watched: 0 }
    }
}

fn version(resource: &impl Resource) -> u64 {
    resource.resource_version().and_then(|version| version.parse().ok()).unwrap_or_default()
}

impl<T: Summary> Table<T> {
    pub fn get(&self, name: &str) -> Option<Arc<Row<T>>> {
        self.rows.get(name).map(|(row, _)| row.clone())
    }

    /// Returns the rows with this key, oldest first.
    pub fn find(&self, key: &Key) -> impl DoubleEndedIterator<Item = &Arc<Row<T>>> + use<'_, T> {
        self.groups.get(key).into_iter().flat_map(BTreeMap::values)
    }

    pub fn count(&self, key: &Key) -> usize {
        self.groups.get(key).map_or(0, BTreeMap::len)
    }

    /// Takes in the answer to a write, unless the watch has passed it, and may have seen the resource go since.
    pub fn assume(&mut self, resource: &T::Resource) -> Option<Transition<T>> {
        (version(resource) > self.watched).then(|| self.put(resource))?
    }

    /// Takes in a resource that the watch has reported.
    pub fn observe(&mut self, resource: &T::Resource) -> Option<Transition<T>> {
        self.watched = self.watched.max(version(resource));
        self.put(resource)
    }

    /// Takes in a deletion that the watch has reported.
    pub fn observe_deletion(&mut self, resource: &T::Resource) -> Option<Transition<T>> {
        self.watched = self.watched.max(version(resource));
        self.forget(&resource.name_any(), &resource.uid()?)
    }

    /// Drops a resource that has gone, but not its successor of the same name.
    pub fn forget(&mut self, name: &str, uid: &str) -> Option<Transition<T>> {
        (self.get(name)?.uid == uid).then(|| (self.remove(name), None))
    }

    pub fn begin_listing(&mut self) {
        self.listing += 1;
    }

    /// Drops what was neither listed nor written since [`Self::begin_listing`].
    pub fn finish_listing(&mut self) -> Vec<Transition<T>> {
        let unheard = self.rows.iter().filter(|(_, (_, listing))| *listing != self.listing);
        let gone: Vec<_> = unheard.map(|(name, _)| name.clone()).collect();
        gone.iter().map(|name| (self.remove(name), None)).collect()
    }

    fn put(&mut self, resource: &T::Resource) -> Option<Transition<T>> {
        let (name, uid, version) = (resource.name_any(), resource.uid()?, version(resource));
        if let Some((row, listing)) = self.rows.get_mut(&name)
            && row.version >= version
        {
            *listing = self.listing;
            return None;
        }
        let old = self.remove(&name);
        let created = resource.creation_timestamp().map(|time| time.0).unwrap_or_default();
        let latest = created.checked_add(SignedDuration::from_secs(1)).unwrap_or(created);
        let same = old.as_ref().filter(|old| old.uid == uid);
        let row = Arc::new(Row {
            name: name.clone(),
            uid,
            version,
            generation: resource.meta().generation,
            is_deleting: resource.meta().deletion_timestamp.is_some(),
            made_at: same.map_or_else(|| Timestamp::now().min(latest), |old| old.made_at),
            namespace: resource.namespace(),
            age: same.map_or((created, version), |old| old.age),
            summary: T::of(resource),
        });
        for key in row.keys() {
            self.groups.entry(key).or_default().insert(row.age, row.clone());
        }
        self.rows.insert(name, (row.clone(), self.listing));
        Some((old, Some(row)))
    }

    fn remove(&mut self, name: &str) -> Option<Arc<Row<T>>> {
        let (row, _) = self.rows.remove(name)?;
        for key in row.keys() {
            let Some(group) = self.groups.get_mut(&key) else { continue };
            group.remove(&row.age);
            if group.is_empty() {
                self.groups.remove(&key);
            }
        }
        Some(row)
    }
}

#[cfg(test)]
mod tests {
    use skerry_crds::claim::{ClaimSpec, ClusterClaim};

    use super::*;
    use crate::pool_cache::Claim;

    fn claim(name: &str, version: u64) -> ClusterClaim {
        let mut claim = ClusterClaim::new(name, ClaimSpec { pool: "ci".into(), ttl: None });
        claim.metadata.uid = Some(format!("uid-{name}"));
        claim.metadata.resource_version = Some(version.to_string());
        claim
    }

    fn queue(table: &Table<Claim>) -> Vec<(&str, u64)> {
        table.find(&Key::Unserved("ci".into())).map(|row| (row.name.as_str(), row.version)).collect()
    }

    #[test]
    fn a_watch_that_is_behind_neither_undoes_a_write_nor_changes_the_order() {
        let mut table = Table::default();
        table.observe(&claim("b", 1));
        table.observe(&claim("a", 2));
        table.assume(&claim("b", 4));
        assert!(table.observe(&claim("b", 3)).is_none());
        assert_eq!(queue(&table), [("b", 4), ("a", 2)]);
    }

    #[test]
    fn a_late_answer_does_not_bring_back_what_has_gone() {
        let mut table = Table::default();
        table.observe(&claim("a", 1));
        table.observe_deletion(&claim("a", 2));
        table.assume(&claim("a", 1));
        assert_eq!(queue(&table), []);
    }

    #[test]
    fn a_new_listing_drops_what_it_lacks_unless_that_was_written_meanwhile() {
        let mut table = Table::default();
        table.observe(&claim("kept", 1));
        table.observe(&claim("gone", 2));
        table.begin_listing();
        table.assume(&claim("new", 9));
        table.observe(&claim("kept", 1));
        assert_eq!(table.finish_listing().len(), 1);
        assert_eq!(queue(&table), [("kept", 1), ("new", 9)]);
    }
}
