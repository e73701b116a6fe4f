//! Answers that took a container to get. A spec is vetted at every drift check and every pause in typing.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use skerry_core::Result;

const MOST_ANSWERS: usize = 256;

/// Keeps each answer for as long as the process runs. A failure is not kept, since the user may mend its cause.
pub struct Memo<T>(Mutex<BTreeMap<Vec<String>, T>>);

impl<T: Clone> Memo<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// `question` holds all that the answer depends on.
    pub async fn recall(&self, question: &[&str], asking: impl Future<Output = Result<T>>) -> Result<T> {
        let question: Vec<_> = question.iter().map(ToString::to_string).collect();
        let known = self.answers().get(&question).cloned();
        if let Some(answer) = known {
            return Ok(answer);
        }
        let answer = asking.await?;
        let mut answers = self.answers();
        if answers.len() >= MOST_ANSWERS {
            answers.clear();
        }
        answers.insert(question, answer.clone());
        Ok(answer)
    }

    fn answers(&self) -> MutexGuard<'_, BTreeMap<Vec<String>, T>> {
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
        let ask =
            |question, answer| futures::executor::block_on(memo.recall(&[question], async { answer })).ok();
        assert_eq!(ask("gates", Err(Error::new(Code::Provider, "Docker is busy."))), None);
        assert_eq!(
            [ask("gates", Ok(1)), ask("gates", Ok(2)), ask("mount", Ok(3))],
            [Some(1), Some(1), Some(3)]
        );
    }
}
