//! Runs commands in a node's pod, once that has given its boot signal.

use std::net::Ipv4Addr;
use std::pin::pin;

use async_trait::async_trait;
use bytes::Bytes;
use futures::channel::mpsc::{Receiver, Sender};
use futures::{AsyncBufReadExt, SinkExt, StreamExt};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{AttachParams, LogParams};
use skerry_core::error::LogError;
use skerry_core::{Code, Error, Result};
use skerry_kubernetes::await_objects;
use skerry_node::runtime::{Exec, ExecOutput, MachineConnection, failure_lines, is_boot_signal};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::inventory;
use crate::hub::Hub;
use crate::objects::pod::{self, CONTAINER};
use crate::obstacles::HubResult;

/// A connection to one run of a node's container.
pub struct PodConnection {
    hub: Hub,
    node: String,
    booted_at: Timestamp,
    address: Ipv4Addr,
}

impl PodConnection {
    /// Waits for the boot signal of the pod's current run. It fails at once unless the pod runs.
    pub async fn after_boot(hub: &Hub, node: &str) -> Result<Self> {
        let pod = inventory::running_pod(hub, node).await?.ok_or_else(|| stopped(node))?;
        let parameters =
            LogParams { container: Some(CONTAINER.into()), follow: true, ..LogParams::default() };
        let pods = hub.api::<Pod>();
        let mut log =
            pin!(pods.log_stream(node, &parameters).await.for_job(&format!("read the log of {node}"))?);
        let mut console = Vec::new();
        loop {
            let start = console.len();
            if log.read_until(b'\n', &mut console).await.or_debug("reading a node's log").unwrap_or(0) == 0 {
                return Err(stopped(node).log(failure_lines(&String::from_utf8_lossy(&console))));
            }
            if is_boot_signal(&String::from_utf8_lossy(&console[start..])) {
                return Ok(Self {
                    hub: hub.clone(),
                    node: node.into(),
                    booted_at: pod::booted_at(&pod).unwrap_or_default(),
                    address: pod::node_address(&pod).unwrap_or(Ipv4Addr::UNSPECIFIED),
                });
            }
        }
    }
}

#[async_trait]
impl MachineConnection for PodConnection {
    fn booted_at(&self) -> Timestamp {
        self.booted_at
    }

    fn address(&self) -> Ipv4Addr {
        self.address
    }

    async fn exec(&self, exec: Exec) -> Result<ExecOutput> {
        let parameters = AttachParams::default().container(CONTAINER).stdin(exec.stdin.is_some());
        let starting = self.hub.api::<Pod>().exec(&self.node, exec.command, &parameters).await;
        let mut process = starting.for_job(&format!("run a command in {}", self.node))?;
        let (input, output, errors) = (process.stdin(), process.stdout(), process.stderr());
        let reading = async { tokio::join!(drain(output, exec.stdout), drain(errors, None)) };
        let (stdout, stderr) = tokio::select! {
            both = reading => both,
            never = feed(input, exec.stdin) => never,
        };
        let status = async { process.take_status()?.await }.await.ok_or_else(|| {
            Error::new(Code::Provider, format!("The connection to the pod {} was lost.", self.node))
                .remedy("See `kubectl describe` of that pod.")
        })?;
        Ok(ExecOutput { succeeded: status.status.as_deref() == Some("Success"), stdout, stderr })
    }

    async fn stopped(&self) -> Error {
        let has_ended = |pods: &[Pod]| pods.iter().all(|pod| pod::booted_at(pod) != Some(self.booted_at));
        await_objects(&self.hub.api(), &self.hub.one_node(&self.node), has_ended).await;
        stopped(&self.node)
    }
}

/// Writes the chunks to a command's input, and closes that. It never returns, since the command's end is what counts.
async fn feed<T>(input: Option<impl AsyncWrite + Unpin>, chunks: Option<Receiver<Bytes>>) -> T {
    if let Some((mut input, mut chunks)) = input.zip(chunks) {
        while let Some(chunk) = chunks.next().await
            && input.write_all(&chunk).await.or_debug("writing to a command's input").is_some()
        {}
        input.shutdown().await.or_debug("closing a command's input");
    }
    std::future::pending().await
}

/// Reads a command's output to its end. Returns all of it, unless it goes to `sink`.
async fn drain(output: Option<impl AsyncRead + Unpin>, mut sink: Option<Sender<Bytes>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let Some(mut output) = output else { return bytes };
    while output
        .read_buf(&mut bytes)
        .await
        .or_debug("reading a command's output")
        .is_some_and(|count| count > 0)
    {
        if let Some(sink) = &mut sink {
            // A reader that has stopped reports its own reason.
            sink.send(std::mem::take(&mut bytes).into()).await.or_debug("passing on a command's output");
        }
    }
    bytes
}

fn stopped(node: &str) -> Error {
    Error::new(Code::Provider, format!("The pod {node} has stopped."))
        .remedy("See `kubectl describe` and `kubectl logs --previous` of that pod.")
}
