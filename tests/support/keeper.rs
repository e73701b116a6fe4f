//! A keeper whose clock a test sets. It holds the leader's lock, so that no other starts.

use std::fs::File;

use skerry_engine::{Engine, Keeper, unix_time};

use super::Home;

pub struct ClockedKeeper {
    keeper: Keeper,
    runtime: tokio::runtime::Runtime,
    start: i64,
    _leader_lock: File,
}

impl ClockedKeeper {
    pub fn of(home: &Home) -> Self {
        let keeper = Keeper::new(Engine::open_at(home.state()).unwrap());
        let leader_lock = File::create(home.state().join("keeper.lock")).unwrap();
        leader_lock.lock().unwrap();
        Self {
            keeper,
            runtime: tokio::runtime::Runtime::new().unwrap(),
            start: unix_time(),
            _leader_lock: leader_lock,
        }
    }

    /// Does all that is due at that time, and returns the titles of the notifications.
    pub fn at(&mut self, now: i64) -> Vec<String> {
        let keeper = &mut self.keeper;
        let notices = self
            .runtime
            .block_on(async { [keeper.tick(now).await.unwrap(), keeper.settle().await].concat() });
        notices.into_iter().map(|notice| notice.title).collect()
    }

    /// The same, so many seconds after it started.
    pub fn after(&mut self, seconds: i64) -> Vec<String> {
        self.at(self.start + seconds)
    }
}
