//! Holds all of a cluster's nodes still. Nothing in them ends, so they go on afterwards as they were.

use std::time::Duration;

use bytes::Bytes;
use futures::channel::mpsc::{self, Sender};
use futures::future::{join_all, try_join_all};
use futures::{SinkExt, StreamExt};
use skerry_core::Result;

use crate::runtime::Machine;

const SCRIPT: &str = include_str!("../../scripts/freeze.sh");
/// The script thaws its node when it has heard nothing for thirty seconds.
const HEARTBEAT: Duration = Duration::from_secs(2);

/// Awaits `work` while the machines are frozen, and fails unless they were so for all of that time.
///
/// Each machine thaws itself if this future is dropped, or this process is killed.
pub async fn while_frozen<T>(machines: &[Machine], work: impl Future<Output = Result<T>>) -> Result<T> {
    let mut inputs = Vec::new();
    let mut outputs = Vec::new();
    let mut freezes = Vec::new();
    for machine in machines {
        let (input, stdin) = mpsc::channel(1);
        let (stdout, output) = mpsc::channel(1);
        inputs.push(input);
        outputs.push(output);
        freezes.push(machine.converse("freeze its pods", SCRIPT, stdin, stdout));
    }
    let working = async {
        let freezing_then_working = async {
            if join_all(outputs.iter_mut().map(StreamExt::next)).await.contains(&None) {
                // That script has ended, and its error ends the whole.
                std::future::pending::<()>().await;
            }
            work.await
        };
        let outcome = tokio::select! {
            outcome = freezing_then_working => outcome,
            outcome = keep_frozen(&mut inputs) => outcome,
        };
        tell(&mut inputs, "thaw\n").await;
        Ok(outcome)
    };
    tokio::try_join!(working, try_join_all(freezes))?.0
}

async fn keep_frozen<Never>(inputs: &mut [Sender<Bytes>]) -> Never {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        tell(inputs, "stay\n").await;
    }
}

/// Sends each script a line. One that has ended reports that itself.
async fn tell(inputs: &mut [Sender<Bytes>], line: &'static str) {
    join_all(inputs.iter_mut().map(|input| input.send(line.into()))).await;
}
