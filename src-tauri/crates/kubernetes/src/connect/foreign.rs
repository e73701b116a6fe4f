//! Checks a kubeconfig that comes from a party which must not run programs here, nor read files.

use serde_json::Value;
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Result};

// What is not listed is refused, so that neither a later field nor another spelling gets past.
const TOP_FIELDS: &[&str] =
    &["apiVersion", "kind", "clusters", "users", "contexts", "current-context", "preferences", "extensions"];
const CLUSTER_FIELDS: &[&str] = &[
    "server",
    "certificate-authority-data",
    "insecure-skip-tls-verify",
    "tls-server-name",
    "disable-compression",
    "extensions",
];
const USER_FIELDS: &[&str] =
    &["token", "client-certificate-data", "client-key-data", "username", "password", "extensions"];

/// Fails unless the kubeconfig holds its credentials itself. One with a plugin would run a program, and one with a path
/// would send that file to its server.
pub fn check_kubeconfig(text: &str) -> Result<()> {
    // The parser's message is left out, since it could quote a credential.
    let config: Value = serde_saphyr::from_str(text).map_err(|_| refusal("is not one YAML document"))?;
    check_fields(&config, TOP_FIELDS)?;
    for (list, key, allowed) in [("clusters", "cluster", CLUSTER_FIELDS), ("users", "user", USER_FIELDS)] {
        let entries = match &config[list] {
            Value::Array(entries) => entries.as_slice(),
            Value::Null => &[],
            _ => return Err(refusal(&format!("has no list of {list}"))),
        };
        for entry in entries {
            check_fields(entry, &["name", key])?;
            check_fields(&entry[key], allowed)?;
        }
    }
    Ok(())
}

fn check_fields(section: &Value, allowed: &[&str]) -> Result<()> {
    let fields = match section {
        Value::Object(fields) => fields,
        Value::Null => return Ok(()),
        _ => return Err(refusal("is malformed")),
    };
    let mut stated = fields.iter().filter(|(_, value)| !value.is_null() && **value != "").map(|(key, _)| key);
    match stated.find(|key| !allowed.contains(&key.as_str())) {
        Some(key) => Err(refusal(&format!(
            "has the field {}, which could run a program or read a file here",
            quoted(key)
        ))),
        None => Ok(()),
    }
}

fn refusal(cause: &str) -> Error {
    Error::new(Code::Denied, format!("The cluster's kubeconfig {cause}.")).remedy(
        "Only one with its certificates or its token in it can be used. Check the service that issued it.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(cluster: &str, user: &str) -> Result<()> {
        check_kubeconfig(&format!(
            "{{apiVersion: v1, kind: Config, current-context: a, contexts: [{{name: a, context: {{cluster: a, user: a}}}}],
              clusters: [{{name: a, cluster: {{server: 'https://a.test', {cluster}}}}}],
              users: [{{name: a, user: {{token: a}}}}, {{name: unused, user: {{{user}}}}}]}}"
        ))
    }

    #[test]
    fn a_kubeconfig_may_hold_credentials_but_no_program_or_path() {
        assert_eq!(check("certificate-authority-data: YQ==", "client-key-data: YQ==, exec: null"), Ok(()));
        assert!(
            check("certificate-authority: ca.pem", "").unwrap_err().message.contains("certificate-authority")
        );
        for user in [
            "exec: {command: login}",
            "Exec: {command: login}",
            "<<: {exec: {command: login}}",
            "exec: {command: login}, exec: null",
            "auth-provider: {name: gcp, config: {cmd-path: login}}",
            "tokenFile: token",
            "client-key: key.pem",
            "client-certificate: certificate.pem",
        ] {
            assert_eq!(check("", user).unwrap_err().code, Code::Denied, "{user}");
        }
        assert!(check_kubeconfig("kind: Config\n---\nusers: [{name: a, user: {tokenFile: token}}]").is_err());
    }
}
