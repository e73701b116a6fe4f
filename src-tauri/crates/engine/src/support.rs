//! Small functions that every service uses.

use serde::Serialize;
use skerry_core::{Code, Error, Result};
use tokio::task::JoinError;

/// Returns the word by which a plain enum is stored, and shown in the CLI.
pub fn wire_name(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().into()
}

/// Returns a random id of twelve hexadecimal digits.
pub fn new_id() -> String {
    format!("{:012x}", fastrand::u64(..1 << 48))
}

/// Runs work that blocks off the async threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    joined(tokio::task::spawn_blocking(work).await)
}

/// Returns the result of a task that has been awaited. A panic is logged, and becomes an error.
pub fn joined<T>(result: Result<Result<T>, JoinError>) -> Result<T> {
    result.unwrap_or_else(|panic| {
        tracing::error!(%panic, "a task broke down");
        Err(Error::new(Code::Interrupted, format!("Skerry broke down: {panic}.")))
    })
}
