//! What the crate's tests share.

use crate::context::ClusterContext;

/// Returns a cluster with the default spec, on a host of which nothing is known.
pub fn example_context() -> ClusterContext {
    ClusterContext::example(Default::default(), Default::default()).unwrap()
}
