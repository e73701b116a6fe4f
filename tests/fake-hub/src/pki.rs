//! The certificates of a control plane and its users.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, DistinguishedName, DnType, IsCa, Issuer, KeyPair};
use serde_json::json;

pub struct Authority {
    issuer: Issuer<'static, KeyPair>,
    certificate: String,
}

impl Authority {
    pub fn new() -> Self {
        let key = KeyPair::generate().unwrap();
        let mut parameters = subject("fake-hub", None, &[]);
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let certificate = parameters.self_signed(&key).unwrap().pem();
        Self { issuer: Issuer::new(parameters, key), certificate }
    }

    /// Writes `ca.crt`, `server.crt` and `server.key`.
    pub fn write_server_files(&self, folder: &Path) {
        let (certificate, key) = self.issue(&subject("kube-apiserver", None, &["127.0.0.1", "localhost"]));
        for (name, text) in
            [("ca.crt", &self.certificate), ("server.crt", &certificate), ("server.key", &key)]
        {
            std::fs::write(folder.join(name), text).unwrap();
        }
    }

    /// Returns a kubeconfig with one context, `hub`.
    pub fn kubeconfig(&self, server: &str, user: &str, group: Option<&str>) -> String {
        let (certificate, key) = self.issue(&subject(user, group, &[]));
        let data = |text: &str| BASE64_STANDARD.encode(text);
        let cluster = json!({"server": server, "certificate-authority-data": data(&self.certificate)});
        let identity = json!({"client-certificate-data": data(&certificate), "client-key-data": data(&key)});
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "hub",
            "clusters": [{"name": "hub", "cluster": cluster}],
            "users": [{"name": user, "user": identity}],
            "contexts": [{"name": "hub", "context": {"cluster": "hub", "user": user}}],
        });
        serde_saphyr::to_string(&config).unwrap()
    }

    fn issue(&self, parameters: &CertificateParams) -> (String, String) {
        let key = KeyPair::generate().unwrap();
        (parameters.signed_by(&key, &self.issuer).unwrap().pem(), key.serialize_pem())
    }
}

fn subject(name: &str, group: Option<&str>, hosts: &[&str]) -> CertificateParams {
    let hosts: Vec<_> = hosts.iter().map(ToString::to_string).collect();
    let mut parameters = CertificateParams::new(hosts).unwrap();
    parameters.distinguished_name = DistinguishedName::new();
    if let Some(group) = group {
        parameters.distinguished_name.push(DnType::OrganizationName, group);
    }
    parameters.distinguished_name.push(DnType::CommonName, name);
    parameters
}
