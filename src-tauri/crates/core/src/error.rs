//! The one error type that crosses crate and process boundaries.

use std::any::Any;
use std::io::ErrorKind;

use serde::{Deserialize, Serialize};
use specta::Type;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs. Messages are for people and may change; codes do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(remote = "Self", rename_all = "kebab-case")]
pub enum Code {
    Invalid,
    NotFound,
    Busy,
    NeedsApproval,
    StalePlan,
    Blocked,
    EngineUnavailable,
    EngineUnsupported,
    HostUnfit,
    ImageUnavailable,
    Provider,
    Timeout,
    Cancelled,
    Interrupted,
    Storage,
    /// A file of the user's cannot be changed safely, and was left as it is.
    FileRefused,
    /// A service does not accept the credentials, or they lack a right.
    Denied,
    /// It is not known whether a service got a request, and sending it again could cost money.
    Unconfirmed,
    /// A newer Skerry has stored a code that this one lacks.
    Unknown,
}

crate::serde_with_unknown!(Code);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub remedy: Option<String>,
    /// Every fault in the input, when the code is `invalid`.
    pub problems: Vec<Problem>,
    /// The log lines that best explain the failure.
    pub log: Vec<String>,
    /// Whether the same spec may succeed with `docker.bootstrap: kubeadm`.
    #[serde(default, rename = "offersKubeadm")]
    pub offers_kubeadm: bool,
}

impl Error {
    /// More would only bury the first.
    pub const MAX_PROBLEMS: usize = 100;

    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            remedy: None,
            problems: Vec::new(),
            log: Vec::new(),
            offers_kubeadm: false,
        }
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub fn log(self, log: Vec<String>) -> Self {
        Self { log, ..self }
    }

    /// The cause and the remedy, as one text.
    pub fn explanation(&self) -> String {
        format!("{} {}", self.message, self.remedy.as_deref().unwrap_or_default()).trim_end().into()
    }

    pub fn invalid(mut problems: Vec<Problem>) -> Self {
        let summary = match problems.as_slice() {
            [only] => Self::new(Code::Invalid, &only.message).remedy(&only.remedy),
            _ => Self::new(Code::Invalid, format!("The spec has {} problems.", problems.len())),
        };
        problems.truncate(Self::MAX_PROBLEMS);
        Self { problems, ..summary }
    }

    pub fn file(doing: &str, path: &std::path::Path, cause: impl std::fmt::Display + Any) -> Self {
        let remedy = match (&cause as &dyn Any).downcast_ref().map(std::io::Error::kind) {
            Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                "Free some space on that disk, and try again."
            }
            Some(ErrorKind::ReadOnlyFilesystem) => "Mount that disk for writing, and try again.",
            _ => "Check the path, its permissions and the free space on its disk.",
        };
        Self::new(Code::Storage, format!("Could not {doing} {}: {cause}.", path.display())).remedy(remedy)
    }
}

/// One fault in a spec.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct Problem {
    /// A path such as `spec.nodePools[0].memory`.
    pub field: String,
    /// Counted from 1, if the spec came from a file.
    pub line: Option<u32>,
    pub message: String,
    pub remedy: String,
}

impl Problem {
    pub fn new(field: impl Into<String>, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { field: field.into(), line: None, message: message.into(), remedy: remedy.into() }
    }

    pub fn on_line(line: u32, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::new("", message, remedy) }
    }
}

/// A fault in a value, before it is known which field holds it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message} {remedy}")]
pub struct ValueError {
    pub message: String,
    pub remedy: String,
}

impl ValueError {
    pub fn new(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { message: message.into(), remedy: remedy.into() }
    }

    pub fn at(self, field: impl Into<String>) -> Problem {
        Problem::new(field, self.message, self.remedy)
    }
}

/// Logs an error that the caller goes on without, so that it does not vanish.
pub trait LogError<T> {
    /// Returns the value, or logs the error as a warning. `doing` says what was being done, such as
    /// `removing the lock file`.
    fn or_log(self, doing: &str) -> Option<T>;

    /// Returns the value, or logs the error at debug level. It is for failures that are expected, or that recur
    /// with each poll.
    fn or_debug(self, doing: &str) -> Option<T>;
}

impl<T, E: std::fmt::Display> LogError<T> for Result<T, E> {
    fn or_log(self, doing: &str) -> Option<T> {
        self.inspect_err(|error| tracing::warn!("{doing} failed: {error}")).ok()
    }

    fn or_debug(self, doing: &str) -> Option<T> {
        self.inspect_err(|error| tracing::debug!("{doing} failed: {error}")).ok()
    }
}

#[doc(hidden)]
pub use self::ValueError as Fault;
