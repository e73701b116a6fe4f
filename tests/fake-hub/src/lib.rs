//! For tests: a hub with a real API server, whose clusters have no real nodes.
//!
//! A [`Hub`] is a bare control plane with Skerry's CRDs. Its operator is the real one, on a [`FakeRuntime`] in place
//! of pods. Everything here blocks, and panics on a failure, as a test wants it.

#![warn(missing_docs)]
#![allow(clippy::unwrap_used)]

mod audit;
mod control_plane;
mod hub;
mod objects;
mod operator;
mod pki;
mod process;
mod runtime;
mod wait;

pub use self::audit::{OPERATOR_USER, Request};
pub use self::hub::{Hub, NAMESPACE};
pub use self::objects::Kind;
pub use self::operator::{Operator, OperatorProcess, operator_main};
pub use self::runtime::{Behavior, FakeCluster, FakeNode, FakeRuntime, Work};
pub use self::wait::{eventually, until};
