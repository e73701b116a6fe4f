//! Holds what a tool needs to reach one cluster.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use skerry_core::{Code, Error, Result};

use crate::document::{Document, Syntax, yaml_lines};

/// The version of the protocol for credential plugins. Older tools know no later one.
const EXEC_API: &str = "client.authentication.k8s.io/v1beta1";

/// A cluster's address and certificate, and a user's keys for it. It is not `Debug`, so that no key is logged.
#[derive(Clone, PartialEq)]
pub struct Credentials {
    /// The name of the cluster, the user and the context alike.
    pub(crate) name: String,
    pub(crate) cluster: Value,
    pub(crate) user: Value,
}

impl Credentials {
    /// Takes the cluster and the user of a kubeconfig's current or first context, and calls them `name`.
    pub fn read(kubeconfig: &str, name: &str) -> Result<Self> {
        // The parser's error is dropped, since it could quote a key.
        let document = Document::parse(kubeconfig.into(), Syntax::Yaml).ok();
        let find = || {
            let top = document.as_ref()?.get(&[]);
            let named =
                |list: &str, name: &Value| top[list].as_array()?.iter().find(|entry| entry["name"] == *name);
            let context =
                &named("contexts", &top["current-context"]).unwrap_or(&top["contexts"][0])["context"];
            let cluster = named("clusters", &context["cluster"])?["cluster"].as_object()?.clone().into();
            let user = named("users", &context["user"])?["user"].as_object()?.clone().into();
            Some(Self { name: name.into(), cluster, user })
        };
        find()
            .ok_or_else(|| Error::new(Code::Provider, format!("The kubeconfig for {name} is not complete.")))
    }

    /// Returns credentials without content, with which a merge can be tried out.
    pub(crate) fn blank(name: &str) -> Self {
        Self { name: name.into(), cluster: json!({"server": ""}), user: json!({}) }
    }

    /// Returns whether the kubeconfig has this cluster and this user, with everything that they state.
    pub fn are_in(&self, kubeconfig: &str) -> bool {
        let Ok(document) = Document::parse(kubeconfig.into(), Syntax::Yaml) else { return false };
        [("clusters", "cluster", &self.cluster), ("users", "user", &self.user)].into_iter().all(
            |(list, noun, wanted)| {
                document
                    .get(&[list])
                    .as_array()
                    .into_iter()
                    .flatten()
                    .any(|entry| entry["name"] == *self.name && has_all(&entry[noun], wanted))
            },
        )
    }

    /// Replaces the address of the API server.
    pub fn with_server(mut self, server: &str) -> Self {
        self.cluster["server"] = server.into();
        self
    }

    /// Replaces the keys with a program that the tool asks each time it needs them. `variable` is the name and the
    /// value of an environment variable for that program.
    pub fn through_command(self, program: &str, arguments: &[&str], variable: (&str, &str)) -> Self {
        let exec = json!({
            "apiVersion": EXEC_API,
            "command": program,
            "args": arguments,
            "env": [{"name": variable.0, "value": variable.1}],
            "interactiveMode": "Never",
        });
        Self { user: json!({"exec": exec}), ..self }
    }

    /// Returns the `ExecCredential` with which such a program answers. `expiry` is in RFC 3339.
    pub fn exec_credential(&self, expiry: Option<String>) -> Value {
        let pem = |key: &str| String::from_utf8(BASE64_STANDARD.decode(self.user[key].as_str()?).ok()?).ok();
        let fields = [
            ("clientCertificateData", pem("client-certificate-data")),
            ("clientKeyData", pem("client-key-data")),
            ("token", self.user["token"].as_str().map(String::from)),
            ("expirationTimestamp", expiry),
        ];
        let status: Value = fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        json!({"apiVersion": EXEC_API, "kind": "ExecCredential", "status": status})
    }

    /// Returns a kubeconfig that holds these credentials and nothing else.
    pub fn kubeconfig(&self) -> String {
        let name = &self.name;
        let parts = [
            json!({"apiVersion": "v1", "kind": "Config"}),
            json!({"clusters": [{"name": name, "cluster": self.cluster}]}),
            json!({"users": [{"name": name, "user": self.user}]}),
            json!({"contexts": [{"name": name, "context": {"cluster": name, "user": name}}]}),
            json!({"current-context": name}),
        ];
        parts.iter().filter_map(yaml_lines).flatten().map(|line| line + "\n").collect()
    }
}

/// Returns whether `found` has all that `wanted` does. It may have more, since kubectl adds defaults and users add
/// settings of their own.
pub(crate) fn has_all(found: &Value, wanted: &Value) -> bool {
    match wanted.as_object() {
        Some(fields) => fields.iter().all(|(key, value)| key == "extensions" || has_all(&found[key], value)),
        None => found == wanted,
    }
}
