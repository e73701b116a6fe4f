//! The one view of ready pools, their members and claims, which the controllers of pools and of claims share.

mod member;
mod summaries;
mod table;
mod watch;
mod writes;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use skerry_crds::conditions::READY;

pub use self::member::{Binding, Health, Member};
pub use self::summaries::{Claim, Pool, in_pool};
pub use self::table::{Key, Row};
use self::table::{Summary, Table, Transition};
use crate::work_queue::WorkQueue;

/// The delay of all work that no claim is waiting for. Changes that come together are then dealt with together, and
/// a claim that is served at once is never said to wait.
const BATCH_DELAY: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct PoolCache {
    /// The pools whose members or status may have to change.
    pub pools: WorkQueue,
    /// The pools that may have a member for a claim.
    pub bindings: WorkQueue,
    /// The claims whose status or objects may have to change.
    pub claims: WorkQueue,
    tables: Mutex<Tables>,
}

/// These are under one lock, so that a member that is claimed meanwhile is never counted twice, or not at all.
#[derive(Default)]
pub struct Tables {
    pub pools: Table<Pool>,
    pub members: Table<Member>,
    pub claims: Table<Claim>,
}

impl Tables {
    /// Returns the members that a claim owns, oldest first.
    pub fn members_of<'a>(&'a self, claim: &'a Row<Claim>) -> impl Iterator<Item = &'a Arc<Row<Member>>> {
        let held = self.members.find(&Key::HeldBy(claim.name.clone()));
        held.filter(|member| member.binding().is_some_and(|binding| binding.uid == claim.uid))
    }

    /// Returns the claims that wait for a member of the pool, oldest first.
    pub fn waiting_for(&self, pool: &str) -> impl Iterator<Item = &Arc<Row<Claim>>> {
        let unserved = self.claims.find(&Key::Unserved(pool.into()));
        unserved
            .filter(|claim| !claim.is_deleting && claim.ttl.is_ok() && self.members_of(claim).count() == 0)
    }
}

impl PoolCache {
    pub fn tables(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes a table, and queues the work that follows from that.
    fn update<T: Cached, I>(&self, change: impl FnOnce(&mut Table<T>) -> I)
    where
        I: IntoIterator<Item = Transition<T>>,
    {
        let mut tables = self.tables();
        for (old, new) in change(T::table(&mut tables)) {
            T::queue_work(self, &tables, old.as_deref(), new.as_deref());
        }
    }
}

/// A kind that the cache holds.
pub trait Cached: Summary {
    fn table(tables: &mut Tables) -> &mut Table<Self>;

    fn queue_work(cache: &PoolCache, tables: &Tables, old: Option<&Row<Self>>, new: Option<&Row<Self>>);
}

impl Cached for Pool {
    fn table(tables: &mut Tables) -> &mut Table<Self> {
        &mut tables.pools
    }

    fn queue_work(cache: &PoolCache, tables: &Tables, old: Option<&Row<Self>>, new: Option<&Row<Self>>) {
        let Some(name) = old.or(new).map(|pool| &pool.name) else { return };
        cache.pools.add(name, BATCH_DELAY);
        cache.bindings.add(name, Duration::ZERO);
        // Waiting claims tell of their pool's trouble, but not of its numbers.
        let trouble = |pool: &Row<Self>| {
            let reason = pool.status.conditions.get(READY).map(|ready| ready.reason.clone());
            (pool.is_deleting, pool.generation, reason, pool.status.error.clone())
        };
        if old.map(trouble) != new.map(trouble) {
            tables.waiting_for(name).for_each(|claim| cache.claims.add(&claim.name, BATCH_DELAY));
        }
    }
}

impl Cached for Member {
    fn table(tables: &mut Tables) -> &mut Table<Self> {
        &mut tables.members
    }

    fn queue_work(cache: &PoolCache, _: &Tables, old: Option<&Row<Self>>, new: Option<&Row<Self>>) {
        let was_claimed = old.is_some_and(|old| old.binding().is_some());
        for member in old.into_iter().chain(new) {
            cache.pools.add(&member.pool, BATCH_DELAY);
            match member.binding() {
                Some(it) => {
                    cache.claims.add(&it.claim, if was_claimed { BATCH_DELAY } else { Duration::ZERO })
                }
                None => cache.bindings.add(&member.pool, Duration::ZERO),
            }
        }
    }
}

impl Cached for Claim {
    fn table(tables: &mut Tables) -> &mut Table<Self> {
        &mut tables.claims
    }

    fn queue_work(cache: &PoolCache, _: &Tables, old: Option<&Row<Self>>, new: Option<&Row<Self>>) {
        for claim in old.into_iter().chain(new) {
            cache.claims.add(&claim.name, BATCH_DELAY);
            if claim.status.cluster.is_none() {
                cache.bindings.add(&claim.pool, Duration::ZERO);
                cache.pools.add(&claim.pool, BATCH_DELAY);
            }
        }
    }
}
