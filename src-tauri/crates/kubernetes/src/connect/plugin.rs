//! Runs a kubeconfig's credential plugin. kube can do that too, but would wait for it without a time limit.

use std::process::Stdio;
use std::time::Duration;

use kube::config::ExecConfig;
use serde_json::{Value, json};
use skerry_core::text::printable;
use skerry_core::{Code, Error, Result};
use tempfile::NamedTempFile;

use crate::process;

pub const PLUGIN_TIMEOUT: Duration = Duration::from_secs(30);

/// Logs the reason and returns the error for the user. kube's own errors are not passed on, since they could
/// quote a credential.
pub fn unusable_kubeconfig(reason: &str) -> Error {
    tracing::warn!("the cluster's kubeconfig is unusable: {reason}");
    Error::new(Code::Provider, "The cluster's kubeconfig is unusable.")
        .remedy("Renew it, or create the cluster again.")
}

/// Runs the plugin, and returns the `status` of the ExecCredential that it prints.
pub async fn run(plugin: &ExecConfig, timeout: Duration) -> Result<Value> {
    let program =
        plugin.command.as_deref().ok_or_else(|| unusable_kubeconfig("its plugin has no command"))?;
    let failure = |cause: &str, remedy: &str| {
        let message = format!("The cluster's kubeconfig signs in with {program}, which {cause}.");
        Error::new(Code::Denied, printable(&message)).remedy(printable(remedy))
    };
    let path = which::which(program).map_err(|_| {
        let hint: Vec<_> = plugin.install_hint.iter().flat_map(|hint| hint.split_whitespace()).collect();
        let remedy = format!("Install it, and put it on your PATH. {}", hint.join(" "));
        failure("is not installed", remedy.trim_end())
    })?;
    let cannot_start =
        |error: std::io::Error| failure(&format!("cannot be started: {error}"), "Install it again.");
    let mut request =
        json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": false}});
    if plugin.provide_cluster_info {
        request["spec"]["cluster"] = json!(plugin.cluster);
    }

    // Standard error goes to a file, where a prompt can still be read after the plugin has been killed.
    let stderr_file = NamedTempFile::new().map_err(cannot_start)?;
    let mut command = process::unattended(&path);
    for variable in plugin.env.iter().flatten() {
        command.envs(variable.get("name").zip(variable.get("value")));
    }
    command.args(plugin.args.iter().flatten()).env("KUBERNETES_EXEC_INFO", request.to_string());
    command.stdout(Stdio::piped()).stderr(stderr_file.reopen().map_err(cannot_start)?);
    tracing::debug!(program, "running the credential plugin");
    let child = command.spawn().map_err(cannot_start)?;

    let mut cause = match tokio::time::timeout(timeout, child.wait_with_output()).await {
        Ok(Ok(output)) if output.status.success() => {
            // Output that cannot be parsed holds no credentials, which is reported below.
            let credential: Value = serde_saphyr::from_slice(&output.stdout).unwrap_or_default();
            let status = &credential["status"];
            if status["token"].is_string() || status["clientKeyData"].is_string() {
                return Ok(status.clone());
            }
            "gave no credentials".to_owned()
        }
        Ok(_) => "failed".to_owned(),
        Err(_) => format!("did not end within {} s, and may be waiting for a login", timeout.as_secs()),
    };
    match std::fs::read(stderr_file.path()).map(|stderr| process::output_tail(&stderr)) {
        Ok(tail) if tail.is_empty() => {}
        Ok(tail) => cause = format!("{cause}: {tail}"),
        Err(error) => tracing::warn!(%error, "could not read what the credential plugin printed"),
    }
    Err(failure(&cause, "Sign in first, so that kubectl reaches this cluster without asking, and try again."))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn plugin(command: &str, script: &str) -> ExecConfig {
        let config = json!({"command": command, "args": ["-c", script], "installHint": "See its\nmanual.",
            "env": [{"name": "WORD", "value": "sesame"}]});
        serde_json::from_value(config).expect("it is a plugin")
    }

    #[tokio::test]
    async fn a_plugin_gets_its_variables_and_gives_its_token() {
        let script = r#"echo "{\"status\": {\"token\": \"$WORD\"}}""#;
        assert_eq!(run(&plugin("sh", script), PLUGIN_TIMEOUT).await.unwrap()["token"], "sesame");
    }

    #[tokio::test]
    async fn a_plugin_that_is_missing_asks_or_waits_is_named_with_the_cause() {
        let explanation =
            async |plugin: ExecConfig, timeout| run(&plugin, timeout).await.unwrap_err().explanation();
        let missing = explanation(plugin("absent-login", ""), PLUGIN_TIMEOUT).await;
        assert!(
            missing.contains("absent-login, which is not installed") && missing.ends_with("See its manual.")
        );
        let asking = explanation(plugin("sh", "echo Password: >&2; read answer"), PLUGIN_TIMEOUT).await;
        assert!(asking.contains("which failed: Password"), "{asking}");
        let waiting = explanation(plugin("sh", "exec sleep 600"), Duration::from_millis(10)).await;
        assert!(waiting.contains("may be waiting for a login"), "{waiting}");
    }
}
