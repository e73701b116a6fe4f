//! Starts an operation, and shows its progress until it ends.

use std::time::Duration;

use serde_json::json;
use skerry_core::error::LogError;
use skerry_core::plan::Plan;
use skerry_core::text::printable;
use skerry_core::{Code, Error, Result};
use skerry_engine::{Approval, Engine, Operation, Origin, Request, Running};

use crate::platform::Signals;
use crate::render::output::{Output, print_stderr};
use crate::render::progress::{ProgressDisplay, print_above_progress};

const REFRESH_INTERVAL: Duration = Duration::from_millis(80);

/// A plan that has been carried out.
pub struct Executed {
    pub plan: Plan,
    /// The finished operation. There is none if the plan was empty, or only saved a ready pool.
    pub operation: Option<Operation>,
}

impl Executed {
    /// Prints the plan and its operation as JSON, or else `lines`.
    pub fn report(&self, lines: Vec<String>, output: Output) {
        let mut result = json!(self.plan);
        result["operation"] = json!(self.operation);
        output.result(&result, || lines);
    }
}

/// Carries out `request`, and shows its steps.
///
/// The first Ctrl-C cancels and waits for the clean-up, as closing the terminal does. The second leaves at once.
pub async fn execute(engine: &Engine, request: &Request, approval: &Approval) -> Result<Executed> {
    execute_announcing(engine, request, approval, |_| {}).await
}

/// Does what [`execute`] does, and hands the plan to `announce` before its first step is shown.
pub async fn execute_announcing(
    engine: &Engine,
    request: &Request,
    approval: &Approval,
    announce: impl FnOnce(&Plan),
) -> Result<Executed> {
    let mut signals = Signals::catch();
    let (plan, running) = tokio::select! {
        started = engine.start(request, approval, Origin::Cli) => started?,
        _ = signals.next() => return Err(Error::new(Code::Cancelled, "Cancelled. Nothing was changed.")),
    };
    let Some(running) = running else { return Ok(Executed { plan, operation: None }) };
    announce(&plan);
    if let Some(billing) = &plan.billing {
        print_stderr(&printable(billing));
    }
    let operation = watch(engine, running, signals).await?;
    Ok(Executed { plan, operation: Some(operation) })
}

async fn watch(engine: &Engine, running: Running, mut signals: Signals) -> Result<Operation> {
    let id = running.id;
    let mut display = ProgressDisplay::new();
    let mut outcome = std::pin::pin!(running.outcome());
    let mut was_interrupted = false;
    let mut has_woken_keeper = false;
    let outcome = loop {
        tokio::select! {
            outcome = &mut outcome => break outcome,
            signal = signals.next() => {
                // A terminal that closes may say so twice, which is not a user who wants to leave at once.
                if !signal.is_hangup() {
                    if was_interrupted {
                        let error = Error::new(Code::Cancelled, "Left in mid-operation.");
                        break Err(error.remedy("`skerry list` shows what remains."));
                    }
                    was_interrupted = true;
                }
                request_cancellation(engine, id);
            }
            () = tokio::time::sleep(REFRESH_INTERVAL) => {}
        }
        if let Some(operation) = engine.operation(id).or_debug("reading the operation's progress") {
            display.update(&operation);
        }
        // From here on, a lifetime or a run's cluster is looked after even if this process is killed.
        if !has_woken_keeper {
            has_woken_keeper = true;
            engine.wake_keeper().or_log("waking the keeper");
        }
    };
    let operation = engine.operation(id);
    if let Ok(operation) = &operation {
        display.update(operation);
    }
    outcome.map_err(|error| point_to_history(error, id))?;
    operation
}

fn request_cancellation(engine: &Engine, id: u32) {
    let cancelled = engine.operation(id).and_then(|operation| engine.cancel(&operation.cluster));
    // Some operations cannot be cancelled.
    let doing = match cancelled.or_debug("cancelling the operation") {
        Some(_) => "Cancelling",
        None => "Finishing first",
    };
    print_above_progress(&format!("{doing}. Press Ctrl-C again to leave at once."));
}

/// Tells the user where the rest of the logs is, if the error shows a part of them.
fn point_to_history(mut error: Error, id: u32) -> Error {
    if !error.log.is_empty() {
        error
            .remedy
            .get_or_insert_default()
            .push_str(&format!(" `skerry history --id {id}` has the full logs."));
    }
    error
}
