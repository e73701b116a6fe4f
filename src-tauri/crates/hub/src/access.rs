//! Reaches into a cluster on a hub: its kubeconfig, its API server, and the state of its add-ons.

use k8s_openapi::api::core::v1::Secret;
use serde_json::{Map, Value, json};
use skerry_core::workloads::ObjectRef;
use skerry_core::{Code, Error, Result};
use skerry_crds::names::{API_PORT, KUBECONFIG_KEY, api_service, kubeconfig_secret, state_secret};
use skerry_crds::state;
use skerry_files::{ClusterFile, ClusterFiles};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::checks::TUNNEL_RULES;
use crate::client::Hub;

impl Hub {
    /// Returns the kubeconfig of the cluster `name`. With a `tunnel`, its address is that port on loopback.
    pub async fn kubeconfig_of(&self, name: &str, tunnel: Option<u16>) -> Result<String> {
        let text = self
            .secret(name, &kubeconfig_secret(name))
            .await?
            .data
            .unwrap_or_default()
            .remove(KUBECONFIG_KEY);
        let server = tunnel.map(|port| format!("https://127.0.0.1:{port}"));
        text.and_then(|text| embedded_keys(&text.0, server)).ok_or_else(|| {
            let message =
                format!("The kubeconfig of {name} on {} holds no address and keys of its own.", self.name);
            Error::new(Code::Denied, message).remedy(format!(
                "Skerry runs no program and reads no file that a hub names. Look at the Secret {}.",
                kubeconfig_secret(name)
            ))
        })
    }

    /// Fails unless the user may reach API servers through the hub. The keeper could only close their connections.
    pub async fn require_tunnel_permissions(&self) -> Result<()> {
        self.require_permissions(TUNNEL_RULES).await
    }

    /// Carries one connection to the API server of the cluster `name`, until either side closes it.
    pub async fn forward(&self, name: &str, connection: impl AsyncRead + AsyncWrite + Unpin) -> Result<()> {
        let service = ObjectRef::new("Service", &self.namespace, api_service(name));
        self.session().await?.client.forward(&service, API_PORT, connection).await
    }

    /// Copies what the operator has installed in the cluster `name`, and the values that it has generated, into `files`.
    pub async fn fetch_addon_state(&self, name: &str, files: &ClusterFiles) -> Result<()> {
        let data = self.secret(name, &state_secret(name)).await?.data.unwrap_or_default();
        let stored = state::unpack(&data).map_err(|error| {
            Error::new(
                Code::Storage,
                format!("The Secret {} on {} is damaged: {error}.", state_secret(name), self.name),
            )
        })?;
        files.create()?;
        for file in [ClusterFile::AddonInventory, ClusterFile::GeneratedSecrets] {
            match stored.iter().find(|(name, _)| name == file.name()) {
                Some((_, content)) => files.write(file, content)?,
                None => files.remove(file)?,
            }
        }
        Ok(())
    }

    async fn secret(&self, cluster: &str, name: &str) -> Result<Secret> {
        self.get(name).await?.ok_or_else(|| {
            Error::new(Code::NotFound, format!("{} has no Secret {name}.", self.name))
                .remedy(format!("`skerry show {cluster}` says how the cluster is."))
        })
    }
}

/// Returns a kubeconfig with only the address and the embedded keys of another. Whoever can write a Secret on the hub
/// could otherwise have this computer run a program, or send one of its files as a token.
fn embedded_keys(kubeconfig: &[u8], server: Option<String>) -> Option<String> {
    let file: Value = serde_saphyr::from_slice(kubeconfig).ok()?;
    let pick = |entry: &Value, keys: &[&str]| -> Map<String, Value> {
        keys.iter().filter_map(|key| Some(((*key).into(), entry[key].as_str()?.into()))).collect()
    };
    let mut cluster = pick(&file["clusters"][0]["cluster"], &["server", "certificate-authority-data"]);
    cluster.extend(server.map(|server| ("server".into(), server.into())));
    let user = pick(&file["users"][0]["user"], &["client-certificate-data", "client-key-data", "token"]);
    let is_complete = cluster.get("server")?.as_str()?.starts_with("https://") && !user.is_empty();
    let file = json!({
        "clusters": [{"name": "hub", "cluster": cluster}],
        "users": [{"name": "hub", "user": user}],
        "contexts": [{"name": "hub", "context": {"cluster": "hub", "user": "hub"}}],
    });
    is_complete.then(|| format!("{file:#}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cleaned(cluster: &str, user: &str) -> Option<Value> {
        let text = format!("clusters: [{{cluster: {{{cluster}}}}}]\nusers: [{{user: {{{user}}}}}]");
        embedded_keys(text.as_bytes(), None).map(|text| serde_json::from_str(&text).unwrap())
    }

    #[test]
    fn a_kubeconfig_from_a_hub_keeps_only_its_address_and_embedded_keys() {
        let file = cleaned(
            "server: 'https://a.example', certificate-authority: ca.pem, proxy-url: x, insecure-skip-tls-verify: true",
            "token: t, tokenFile: token.txt, client-key: key.pem, exec: {command: login}, auth-provider: {name: x}",
        );
        let file = file.unwrap();
        assert_eq!(file["clusters"][0]["cluster"], json!({"server": "https://a.example"}));
        assert_eq!(file["users"][0]["user"], json!({"token": "t"}));
    }

    #[test]
    fn one_that_needs_a_program_or_has_no_tls_is_refused() {
        assert_eq!(cleaned("server: 'https://a.example'", "exec: {command: login}"), None);
        assert_eq!(cleaned("server: 'http://a.example'", "token: t"), None);
    }
}
