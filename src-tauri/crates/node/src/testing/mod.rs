//! What the crate's tests share: a runtime without machines, and a progress that records its steps.

mod progress;
mod runtime;

pub use self::progress::RecordingProgress;
pub use self::runtime::FakeRuntime;
use crate::context::ClusterContext;

/// Returns a cluster with the default spec, on a host of which nothing is known.
pub fn example_context() -> ClusterContext {
    ClusterContext::example(Default::default(), Default::default()).unwrap()
}
