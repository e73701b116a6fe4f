//! Caches results that are costly to get, since the preflight runs at every drift check and every pause in typing.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use skerry_core::Result;

const MAX_ENTRIES: usize = 256;

/// Keeps results for as long as the process runs. A failure is not kept, since the user may mend its cause.
pub struct Memo<T>(Mutex<BTreeMap<Vec<String>, T>>);

impl<T: Clone> Memo<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// Returns the cached value, or else awaits `fetch`. The key must hold all that the value depends on.
    pub async fn get_or_fetch(&self, key: &[&str], fetch: impl Future<Output = Result<T>>) -> Result<T> {
        let key: Vec<_> = key.iter().map(ToString::to_string).collect();
        let cached = self.entries().get(&key).cloned();
        if let Some(value) = cached {
            return Ok(value);
        }
        let value = fetch.await?;
        let mut entries = self.entries();
        if entries.len() >= MAX_ENTRIES {
            entries.clear();
        }
        entries.insert(key, value.clone());
        Ok(value)
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<Vec<String>, T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use skerry_core::{Code, Error};

    #[test]
    fn a_question_is_asked_until_it_has_an_answer() {
        let memo = Memo::new();
        let ask = |key, answer| futures::executor::block_on(memo.get_or_fetch(&[key], async { answer })).ok();
        assert_eq!(ask("gates", Err(Error::new(Code::Provider, "Docker is busy."))), None);
        assert_eq!(
            [ask("gates", Ok(1)), ask("gates", Ok(2)), ask("mount", Ok(3))],
            [Some(1), Some(1), Some(3)]
        );
    }
}
