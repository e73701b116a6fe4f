//! Classifies Docker's errors, and turns them into Skerry's. No other module looks at the engine's words.

use std::time::Duration;

use bollard::errors::Error as DockerError;
use skerry_core::{Code, Error, Result};

pub const WORK_LIMIT: Duration = Duration::from_secs(120);

/// A failure that the engine tells from others by its words alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// A port of the host that a container is to publish is in use.
    PortTaken,
    /// A new network's subnet overlaps that of another.
    SubnetOverlaps,
    /// The container is on that network already.
    AlreadyConnected,
    /// Another request is removing the container.
    RemovalInProgress,
    /// The container's processes did not end when they were killed.
    Unkillable,
}

impl Failure {
    /// Returns whether the error is this failure. Ask only of a request that can fail in this way.
    pub fn is(self, error: &DockerError) -> bool {
        let phrases: &[&str] = match self {
            Self::PortTaken => {
                &["port is already allocated", "address already in use", "ports are not available"]
            }
            Self::SubnetOverlaps => &["overlap"],
            Self::AlreadyConnected => &["already"],
            Self::RemovalInProgress => &["already in progress"],
            Self::Unkillable => &["did not receive an exit event"],
        };
        let reason = reason(error).to_lowercase();
        phrases.iter().any(|phrase| reason.contains(phrase))
    }
}

/// The engine's own words for a failure.
pub fn reason(error: &DockerError) -> String {
    match error {
        DockerError::DockerResponseServerError { message, .. } => message.trim().into(),
        DockerError::DockerStreamError { error } => error.trim().into(),
        other => other.to_string(),
    }
}

pub fn has_status(error: &DockerError, status: u16) -> bool {
    matches!(error, DockerError::DockerResponseServerError { status_code, .. } if *status_code == status)
}

/// Returns the error for the user. `job` completes "Docker could not …".
pub fn request_error(error: &DockerError, job: &str) -> Error {
    match error {
        DockerError::DockerResponseServerError { .. } | DockerError::DockerStreamError { .. } => {
            Error::new(Code::Provider, format!("Docker could not {job}: {}.", reason(error)))
                .remedy("Run `skerry doctor`, then try again.")
        }
        _ => Error::new(
            Code::EngineUnavailable,
            format!("Docker stopped answering when asked to {job}: {error}."),
        )
        .remedy("Check that Docker is running, then try again."),
    }
}

pub trait DockerResult<T> {
    /// Names the job, as in "Docker could not `job`".
    fn to(self, job: &str) -> Result<T>;
    /// Turns "no such object" into `None`.
    fn if_present(self) -> Result<Option<T>, DockerError>;
}

impl<T> DockerResult<T> for Result<T, DockerError> {
    fn to(self, job: &str) -> Result<T> {
        self.map_err(|error| request_error(&error, job))
    }

    fn if_present(self) -> Result<Option<T>, DockerError> {
        match self {
            Err(error) if has_status(&error, 404) => Ok(None),
            other => other.map(Some),
        }
    }
}

/// The client's own limit ends with an answer's headers, and an engine may hang after those.
pub async fn in_time<T>(job: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(WORK_LIMIT, work).await.unwrap_or_else(|_| {
        let message = format!("Docker did not {job} within {} s.", WORK_LIMIT.as_secs());
        Err(Error::new(Code::EngineUnavailable, message).remedy("Restart it, then try again."))
    })
}
