//! The names of earlier releases, kept so that outside programs still compile.

use serde_json::Value;
use skerry_core::{Error, Result};
use url::Url;

use crate::account::Account;
use crate::http::{Address, Client};
pub use crate::http::{ApiAdapter as Dialect, Request as Call, Response as Reply};
pub use crate::service::{
    AsyncOperation as Ticket, DesiredState as Aim, ManagedService as Service, OperationState as Outcome,
    RemoteCluster as Remote,
};

#[doc(hidden)]
impl Account {
    pub fn how_to_mend(&self) -> String {
        self.credentials_remedy()
    }
}

#[doc(hidden)]
impl Address {
    pub fn at(&self, segments: &[&str]) -> Url {
        self.url(segments)
    }

    pub fn holds(&self, url: &Url) -> bool {
        self.is_same_origin(url)
    }

    pub fn follow(&self, link: &str) -> Result<Url> {
        self.resolve_link(link)
    }
}

#[doc(hidden)]
impl Call {
    pub fn with(self, body: Value) -> Self {
        self.with_json(body)
    }
}

#[doc(hidden)]
impl Client {
    pub async fn ask(&self, call: &Call) -> Result<Reply> {
        self.send_idempotent(call).await
    }

    pub fn nonsense(&self, what: &str) -> Error {
        self.unexpected_response(what)
    }

    pub fn failure(&self, reply: &Reply) -> Error {
        self.status_error(reply)
    }
}
