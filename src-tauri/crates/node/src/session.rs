//! What an operation needs while it works on a cluster through its API server.

use std::sync::atomic::{AtomicBool, Ordering};

use kube::Client;
use skerry_core::Result;
use skerry_core::provider::Progress;

use crate::context::ClusterContext;
use crate::runtime::NodeRuntime;

/// One operation's access to a cluster: to its machines, its stored state and its API.
pub struct Session<'a> {
    pub runtime: &'a dyn NodeRuntime,
    pub context: ClusterContext,
    pub client: Client,
    pub progress: &'a dyn Progress,
    has_crash_loop: AtomicBool,
}

impl<'a> Session<'a> {
    /// Makes the client, without sending any request. The API server's port must be settled by now.
    pub fn new(
        runtime: &'a dyn NodeRuntime,
        context: ClusterContext,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let client = context.state.client()?;
        Ok(Self { runtime, context, client, progress, has_crash_loop: AtomicBool::new(false) })
    }

    /// Records that a wait was given up because a component keeps exiting.
    pub fn record_crash_loop(&self) {
        self.has_crash_loop.store(true, Ordering::Relaxed);
    }

    /// Returns whether a wait was given up because a component keeps exiting.
    pub fn has_crash_loop(&self) -> bool {
        self.has_crash_loop.load(Ordering::Relaxed)
    }
}
