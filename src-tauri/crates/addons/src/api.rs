//! Talks to a cluster's API server about objects of any kind.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use http::Method;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use skerry_core::text::printable;
use skerry_core::{Code, Error, Result};
use tempfile::NamedTempFile;
use tokio::sync::Mutex;

use crate::object::{Key, items, text};

const ANSWER_LIMIT: Duration = Duration::from_secs(45);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

pub struct Api {
    client: Client,
    /// For Helm.
    kubeconfig: NamedTempFile,
    /// The resources of each API version.
    discovered: Mutex<HashMap<String, Value>>,
}

/// Why a request failed. Without a status, the server did not answer.
#[derive(Debug)]
pub struct Refusal {
    pub status: Option<u16>,
    pub message: String,
}

impl From<Refusal> for Error {
    fn from(Refusal { status, message }: Refusal) -> Self {
        match status {
            Some(_) => Error::new(Code::Provider, message).remedy("Correct the add-on, and apply again."),
            None => {
                Error::new(Code::EngineUnavailable, message).remedy("`skerry list` shows how the cluster is.")
            }
        }
    }
}

pub type Answer<T> = Result<T, Refusal>;

pub fn escaped(segment: &str) -> String {
    utf8_percent_encode(segment, RESERVED).to_string()
}

fn unless_absent<T>(answer: Answer<T>) -> Answer<Option<T>> {
    match answer {
        Err(Refusal { status: Some(404), .. }) => Ok(None),
        other => other.map(Some),
    }
}

fn root(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escaped(group), escaped(version)),
        None => format!("/api/{}", escaped(api_version)),
    }
}

impl Api {
    /// `folder` is the cluster's private one.
    pub async fn connect(kubeconfig: &str, folder: &Path) -> Result<Self> {
        let unusable = || {
            Error::new(Code::Provider, "The cluster's kubeconfig is unusable.")
                .remedy("Renew it, or create the cluster again.")
        };
        let file = Kubeconfig::from_yaml(kubeconfig).map_err(|_| unusable())?;
        let mut config = Config::from_custom_kubeconfig(file, &KubeConfigOptions::default())
            .await
            .map_err(|_| unusable())?;
        let is_on_loopback =
            ["127.0.0.1", "localhost", "[::1]"].contains(&config.cluster_url.host().unwrap_or_default());
        config.proxy_url = config.proxy_url.filter(|_| !is_on_loopback);
        let copy = NamedTempFile::with_prefix_in("helm-", folder)
            .and_then(|mut copy| copy.write_all(kubeconfig.as_bytes()).map(|()| copy));
        Ok(Self {
            client: Client::try_from(config).map_err(|_| unusable())?,
            kubeconfig: copy.map_err(|error| Error::file("write to", folder, error))?,
            discovered: Mutex::default(),
        })
    }

    pub(crate) fn kubeconfig(&self) -> &Path {
        self.kubeconfig.path()
    }

    async fn send(&self, method: Method, path: &str, body: Option<(&str, &Value)>) -> Answer<String> {
        let silence = |cause: &dyn std::fmt::Display| Refusal {
            status: None,
            message: format!("The cluster's API server does not answer: {cause}."),
        };
        let request = http::Request::builder().method(method).uri(path);
        let request = match body {
            Some((form, body)) => request.header("Content-Type", form).body(body.to_string().into_bytes()),
            None => request.body(Vec::new()),
        };
        let sending = self.client.request_text(request.map_err(|error| silence(&error))?);
        match tokio::time::timeout(ANSWER_LIMIT, sending).await.map_err(|error| silence(&error))? {
            Err(kube::Error::Api(status)) => {
                Err(Refusal { status: Some(status.code), message: printable(&status.message) })
            }
            other => other.map_err(|error| silence(&error)),
        }
    }

    pub(crate) async fn read_text(&self, path: &str) -> Answer<String> {
        self.send(Method::GET, path, None).await
    }

    pub(crate) async fn read(&self, path: &str) -> Answer<Value> {
        Ok(serde_json::from_str(&self.read_text(path).await?).unwrap_or_default())
    }

    /// The kind's plural, and whether it has namespaces. Absent while the server does not know it.
    async fn resource(&self, key: &Key) -> Answer<Option<(String, bool)>> {
        let find = |list: &Value| {
            let mut resources = items(list, "/resources").iter();
            let found = resources.find(|it| it["kind"] == *key.kind && !text(it, "/name").contains('/'))?;
            Some((text(found, "/name").to_owned(), found["namespaced"] == true))
        };
        let mut discovered = self.discovered.lock().await;
        if let Some(found) = discovered.get(&key.api_version).and_then(find) {
            return Ok(Some(found));
        }
        let list = match self.read(&root(&key.api_version)).await {
            // An aggregated API whose server is not up yet.
            Err(Refusal { status: Some(404 | 503), .. }) => Value::Null,
            other => other?,
        };
        Ok(find(discovered.entry(key.api_version.clone()).insert_entry(list).get()))
    }

    pub(crate) async fn has_namespaces(&self, key: &Key) -> Answer<Option<bool>> {
        Ok(self.resource(key).await?.map(|(_, has_namespaces)| has_namespaces))
    }

    async fn path(&self, key: &Key) -> Answer<String> {
        let unknown = || Refusal {
            status: Some(404),
            message: printable(&format!("the cluster knows no kind {} in {}", key.kind, key.api_version)),
        };
        let (plural, has_namespaces) = self.resource(key).await?.ok_or_else(unknown)?;
        let namespace = key
            .namespace
            .as_deref()
            .filter(|_| has_namespaces)
            .map(|it| format!("/namespaces/{}", escaped(it)));
        Ok(format!(
            "{}{}/{}/{}",
            root(&key.api_version),
            namespace.unwrap_or_default(),
            escaped(&plural),
            escaped(&key.name)
        ))
    }

    pub(crate) async fn get(&self, key: &Key) -> Answer<Option<Value>> {
        unless_absent(async { self.read(&self.path(key).await?).await }.await)
    }

    /// A server-side apply, which takes fields over from other managers.
    pub(crate) async fn apply(&self, object: &Value, manager: &str, is_dry_run: bool) -> Answer<Value> {
        let key = Key::of(object);
        let dry_run = if is_dry_run { "&dryRun=All" } else { "" };
        let path = format!(
            "{}?fieldManager={manager}&force=true&fieldValidation=Strict{dry_run}",
            self.path(&key).await?
        );
        match self.send(Method::PATCH, &path, Some(("application/apply-patch+yaml", object))).await {
            Ok(stored) => Ok(serde_json::from_str(&stored).unwrap_or_default()),
            // The server's words may quote a value.
            Err(Refusal { status: status @ Some(400 | 422 | 500), .. }) if key.is("Secret") => Err(Refusal {
                status,
                message: "a key or a value is invalid, or a field has changed that cannot".into(),
            }),
            Err(refusal) => Err(refusal),
        }
    }

    pub(crate) async fn delete(&self, key: &Key) -> Answer<()> {
        let options = json!({"propagationPolicy": "Background"});
        let deleting = async {
            self.send(Method::DELETE, &self.path(key).await?, Some(("application/json", &options))).await
        };
        unless_absent(deleting.await).map(drop)
    }

    /// One that is only implied belongs to no add-on, and so is never pruned.
    pub(crate) async fn ensure_namespace(&self, name: &str) -> Answer<()> {
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        match self.send(Method::POST, "/api/v1/namespaces", Some(("application/json", &namespace))).await {
            Err(Refusal { status: Some(409), .. }) => Ok(()),
            other => other.map(drop),
        }
    }
}
