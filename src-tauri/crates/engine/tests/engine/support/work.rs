//! The pieces of a fake provider's work, and the means by which a test holds, fails and counts them.

use std::collections::HashMap;
use std::time::Duration;

use skerry_core::provider::Step;
use skerry_core::{Code, Error, Result};
use tokio::sync::watch;

/// How long the fake allows each of its steps.
pub const STEP_TIMEOUT: Duration = Duration::from_secs(30);

/// One piece of work. Each but `Inspect` is reported as a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    /// Fetches the node image. It is always planned, and skipped if the image is there.
    Download,
    /// Brings the cluster into existence.
    Boot,
    /// Waits until a new cluster is usable.
    AwaitReady,
    AddNodes,
    RemoveNodes,
    TaintControlPlane,
    UpgradeControlPlane,
    UpgradePools,
    Load,
    Stop,
    Start,
    Save,
    /// Verifies a snapshot's archives.
    CheckSnapshot,
    RemoveOldNodes,
    /// Makes the nodes of a restored cluster, and removes the note that its restore is unfinished.
    LoadSnapshot,
    Delete,
    Inspect,
}

impl Work {
    /// Returns the step as it is announced before the operation begins.
    pub fn planned_step(self) -> Step {
        Step::new(format!("{self:?}"), format!("{self:?} (planned)"))
    }

    /// Returns the step as it is reported when it begins. Only its id is that of the planned step.
    pub fn step(self) -> Step {
        Step::new(format!("{self:?}"), format!("{self:?}"))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Hold,
    Fail(Code),
    Panic,
}

#[derive(Default)]
struct State {
    faults: HashMap<Work, Fault>,
    attempts: Vec<Work>,
}

/// Decides how each piece of work goes. A fault lasts until it is released.
#[derive(Default)]
pub struct WorkControl {
    state: watch::Sender<State>,
}

impl WorkControl {
    /// Makes the work wait before it has any effect.
    pub fn hold(&self, work: Work) {
        self.set(work, Fault::Hold);
    }

    /// Makes the work fail before it has any effect.
    pub fn fail(&self, work: Work, code: Code) {
        self.set(work, Fault::Fail(code));
    }

    /// Makes the work panic with the words “out of order”.
    pub fn panic_in(&self, work: Work) {
        self.set(work, Fault::Panic);
    }

    /// Lets the work succeed again, and go on where it is held.
    pub fn release(&self, work: Work) {
        self.state.send_modify(|state| state.faults.retain(|faulty, _| *faulty != work));
    }

    /// Counts how often the work has begun.
    pub fn attempts(&self, work: Work) -> usize {
        self.state.borrow().attempts.iter().filter(|attempt| **attempt == work).count()
    }

    /// Returns all work that has begun and could change something, in order.
    pub fn steps(&self) -> Vec<Work> {
        self.state.borrow().attempts.iter().copied().filter(|work| *work != Work::Inspect).collect()
    }

    /// Waits until the work begins once more. It panics rather than hangs if that never happens.
    pub async fn next_attempt(&self, work: Work) {
        let mut receiver = self.state.subscribe();
        let known = receiver.borrow().attempts.len();
        let waiting = receiver.wait_for(|state| state.attempts[known..].contains(&work));
        let has_begun = tokio::time::timeout(STEP_TIMEOUT, waiting).await.is_ok();
        assert!(has_begun, "{work:?} did not begin");
    }

    /// Counts an attempt at the work, and suffers whichever fault is set for it.
    pub(super) async fn attempt(&self, work: Work) -> Result<()> {
        self.state.send_modify(|state| state.attempts.push(work));
        let mut receiver = self.state.subscribe();
        let is_free = |state: &State| state.faults.get(&work) != Some(&Fault::Hold);
        let fault = receiver.wait_for(is_free).await.unwrap().faults.get(&work).copied();
        match fault {
            Some(Fault::Fail(code)) => Err(Error::new(code, "The fake was told to fail.")),
            Some(Fault::Panic) => panic!("out of order"),
            Some(Fault::Hold) | None => Ok(()),
        }
    }

    fn set(&self, work: Work, fault: Fault) {
        self.state.send_modify(|state| {
            state.faults.insert(work, fault);
        });
    }
}
