//! A runtime whose nodes are only remembered. All that it knows is in files, so that it outlives the operator, and a
//! test in another process can steer it.

mod cluster;
mod control;
mod provider;

pub use self::cluster::{FakeCluster, FakeNode};
pub use self::control::{Behavior, FakeRuntime, Work};
pub use self::provider::FakeProvider;
