//! Connects to an API server with a client certificate, and with nothing from the user's environment.

use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::config::Kubeconfig;
use kube::{Client, Config};
use skerry_core::{Code, Error, Result};

/// The PEM texts with which a client and an API server recognise each other.
#[derive(Clone, Copy)]
pub struct ClientKeys<'a> {
    /// The certificate of the cluster's certificate authority.
    pub authority: &'a str,
    /// The client's certificate.
    pub certificate: &'a str,
    /// The client's private key.
    pub key: &'a str,
}

/// Returns a client of the API server at the URL `server`. No request is sent yet.
///
/// Neither the user's kubeconfig nor their proxy plays a part, and the client repeats no request by itself.
pub fn connect(server: &str, keys: ClientKeys<'_>) -> Result<Client> {
    let mut config = isolated_config(server, keys.authority.as_bytes())?;
    config.auth_info.client_certificate_data = Some(BASE64_STANDARD.encode(keys.certificate));
    config.auth_info.client_key_data = Some(BASE64_STANDARD.encode(keys.key).into());
    Client::try_from(config).map_err(unusable_keys)
}

/// Does what [`connect`] does, with the address and the keys of the first cluster and user in a kubeconfig.
///
/// Nothing else is taken from the file, so it may come from a place that is not trusted, such as a container:
/// a kubeconfig can name a program to run.
pub fn connect_with_embedded_keys(kubeconfig: &str) -> Result<Client> {
    // The parser's message is left out, since it could quote a key.
    let file = Kubeconfig::from_yaml(kubeconfig).map_err(|_| unusable_keys("its kubeconfig is damaged"))?;
    let incomplete = || unusable_keys("its kubeconfig is incomplete");
    let cluster = file.clusters.first().and_then(|named| named.cluster.as_ref()).ok_or_else(incomplete)?;
    let user = file.auth_infos.first().and_then(|named| named.auth_info.as_ref()).ok_or_else(incomplete)?;
    let server = cluster.server.as_ref().ok_or_else(incomplete)?;
    let authority = cluster.certificate_authority_data.as_ref().ok_or_else(incomplete)?;
    let authority = BASE64_STANDARD.decode(authority).map_err(|_| damaged_certificate())?;

    let mut config = isolated_config(server, &authority)?;
    config.auth_info.client_certificate_data = user.client_certificate_data.clone();
    config.auth_info.client_key_data = user.client_key_data.clone();
    Client::try_from(config).map_err(unusable_keys)
}

/// Returns a configuration that trusts only the authority whose certificate is given as PEM.
fn isolated_config(server: &str, authority: &[u8]) -> Result<Config> {
    let mut config = Config::new(server.parse().map_err(unusable_keys)?);
    let authority = pem::parse(authority).map_err(|_| damaged_certificate())?;
    config.root_cert = Some(vec![authority.into_contents()]);
    config.default_retry = false;
    Ok(config)
}

fn damaged_certificate() -> Error {
    unusable_keys("its certificate is damaged")
}

fn unusable_keys(cause: impl Display) -> Error {
    Error::new(Code::Provider, format!("The cluster's keys are unusable: {cause}."))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const SERVER: &str = "https://127.0.0.1:6443";

    #[tokio::test]
    async fn keys_make_a_client_and_a_damaged_authority_is_named() {
        let identity = rcgen::generate_simple_self_signed(["test".to_owned()]).unwrap();
        let certificate = identity.cert.pem();
        let key = identity.signing_key.serialize_pem();
        let keys = ClientKeys { authority: &certificate, certificate: &certificate, key: &key };
        assert!(connect(SERVER, keys).is_ok());

        let error = connect(SERVER, ClientKeys { authority: "nonsense", ..keys }).err().unwrap();
        assert_eq!(error.message, "The cluster's keys are unusable: its certificate is damaged.");

        let certificate = BASE64_STANDARD.encode(certificate);
        let kubeconfig = json!({
            "clusters": [{"name": "a", "cluster": {"server": SERVER, "certificate-authority-data": certificate}}],
            "users": [{"name": "a", "user": {
                "client-certificate-data": certificate,
                "client-key-data": BASE64_STANDARD.encode(key),
                "exec": {"command": "absent-login"},
            }}],
        });
        assert!(connect_with_embedded_keys(&kubeconfig.to_string()).is_ok());
    }
}
