//! The one error type that crosses crate and process boundaries.

use std::any::Any;
use std::io::ErrorKind;

use serde::{Deserialize, Serialize};
use specta::Type;

/// The result of anything in Skerry that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in a form that programs can rely on. Messages are for people and may change; codes do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(remote = "Self", rename_all = "kebab-case")]
pub enum Code {
    /// The input breaks a rule.
    Invalid,
    /// What was named does not exist.
    NotFound,
    /// Another operation is working on it.
    Busy,
    /// The plan may not be carried out without the user's approval.
    NeedsApproval,
    /// The plan that was approved is no longer the one that would be carried out.
    StalePlan,
    /// Something in the cluster's present state prevents the work.
    Blocked,
    /// The container engine or the service does not answer, or another one answers in its place.
    EngineUnavailable,
    /// The container engine, the service or this version of Skerry cannot do what was asked.
    EngineUnsupported,
    /// The host lacks something that clusters need, such as memory.
    HostUnfit,
    /// An image cannot be found or downloaded.
    ImageUnavailable,
    /// The provider failed in some other way.
    Provider,
    /// A step missed its deadline.
    Timeout,
    /// The user cancelled the operation.
    Cancelled,
    /// The process that did the work ended before the work did.
    Interrupted,
    /// A file or the database cannot be read or written.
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

/// A failure, with what the user can do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The kind of failure.
    pub code: Code,
    /// What happened, in whole sentences.
    pub message: String,
    /// What the user can do about it, if that is known.
    pub remedy: Option<String>,
    /// Every problem in the input, when the code is `invalid`.
    pub problems: Vec<Problem>,
    /// The log lines that best explain the failure.
    pub log: Vec<String>,
    /// Whether the same spec may succeed with `docker.bootstrap: kubeadm`.
    #[serde(default, rename = "offersKubeadm")]
    pub offers_kubeadm: bool,
}

impl Error {
    /// An error keeps this many problems, since more would only bury the first.
    pub const MAX_PROBLEMS: usize = 100;

    /// Makes an error that has no remedy yet.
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

    /// Adds what the user can do about the error.
    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// Adds the log lines that best explain the error.
    pub fn log(self, log: Vec<String>) -> Self {
        Self { log, ..self }
    }

    /// Returns the message and the remedy as one text.
    pub fn explanation(&self) -> String {
        let remedy = self.remedy.as_deref().unwrap_or_default();
        format!("{} {remedy}", self.message).trim_end().into()
    }

    /// Makes the error for an input with these problems. A single problem also becomes the error's own message.
    pub fn invalid(mut problems: Vec<Problem>) -> Self {
        let summary = match problems.as_slice() {
            [only] => Self::new(Code::Invalid, &only.message).remedy(&only.remedy),
            _ => Self::new(Code::Invalid, format!("The spec has {} problems.", problems.len())),
        };
        problems.truncate(Self::MAX_PROBLEMS);
        Self { problems, ..summary }
    }

    /// Makes the error for a file that could not be used. `doing` is a verb, such as `read`.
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

/// One thing that is wrong with a spec.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct Problem {
    /// The path of the field, such as `spec.nodePools[0].memory`.
    pub field: String,
    /// The line of the field, counted from 1, if the spec came from a file.
    pub line: Option<u32>,
    /// What is wrong.
    pub message: String,
    /// How to put it right.
    pub remedy: String,
}

impl Problem {
    /// Makes a problem with a field whose line is not known yet.
    pub fn new(field: impl Into<String>, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { field: field.into(), line: None, message: message.into(), remedy: remedy.into() }
    }

    /// Makes a problem with a line of a file that belongs to no field.
    pub fn on_line(line: u32, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::new("", message, remedy) }
    }
}

/// What is wrong with a value, before it is known which field holds it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message} {remedy}")]
pub struct ValueError {
    /// What is wrong.
    pub message: String,
    /// How to put it right.
    pub remedy: String,
}

impl ValueError {
    /// Makes an error from what is wrong and how to put it right.
    pub fn new(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { message: message.into(), remedy: remedy.into() }
    }

    /// Turns the error into a problem with the field at this path.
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

/// Keeps an error's message out of the log.
pub trait WithoutMessage<T> {
    /// Reduces the error to the name of its code. The errors of plans and operations need this before they are
    /// logged, since they may quote a chart's values.
    fn without_message(self) -> Result<T, String>;
}

impl<T> WithoutMessage<T> for Result<T> {
    fn without_message(self) -> Result<T, String> {
        self.map_err(|error| format!("{:?}", error.code))
    }
}

#[doc(hidden)]
pub use self::ValueError as Fault;
