//! Finds the user's helm, checks its version, and keeps it to the one cluster.

use std::path::Path;

use serde_json::Value;
use skerry_core::error::ValueError;
use tokio::process::Command;

use crate::cluster::api::Api;
use crate::environment::Environment;
use crate::program::{self, RENDER_TIMEOUT};
use crate::sources::manifest;

/// The field manager that Helm uses.
pub const HELM_MANAGER: &str = "helm";
const UPGRADE_REMEDY: &str = "Install a current Helm, and put it first on your PATH.";
/// This version brought `--dry-run=server`, `--ignore-not-found` and `--plain-http`.
const OLDEST_SUPPORTED: HelmVersion = HelmVersion { major: 3, minor: 13 };

/// The version of Helm itself.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct HelmVersion {
    pub major: u32,
    pub minor: u32,
}

/// Returns a helm command for a namespace of the cluster. Without `api`, it reaches no cluster at all.
pub fn helm(environment: &Environment, api: Option<&Api>, namespace: &str) -> Result<Command, ValueError> {
    let mut command = environment.command("helm")?;
    // These would lead it to another cluster, or to other records.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("HELM_KUBE")) {
        command.env_remove(name);
    }
    let nowhere = Path::new(if cfg!(windows) { "NUL" } else { "/dev/null" });
    command.env("KUBECONFIG", api.map_or(nowhere, Api::kubeconfig)).env("HELM_DRIVER", "secret");
    // In the user's folder, a subfolder could pass for the chart of a repository.
    if environment.sandbox.is_none() {
        command.current_dir(
            api.and_then(|api| api.kubeconfig().parent()).map_or_else(std::env::temp_dir, Into::into),
        );
    }
    command.arg(format!("--namespace={namespace}"));
    Ok(command)
}

/// Returns the version of the user's helm. It fails if helm is absent or too old.
pub async fn installed_version(environment: &Environment) -> Result<HelmVersion, ValueError> {
    let mut command = environment.command("helm")?;
    command.args(["version", "--short"]);
    supported(&program::run(&mut command, RENDER_TIMEOUT, "tell its version", UPGRADE_REMEDY).await?)
}

/// Parses the output of `helm version --short`. A build that states no version is taken for a current one.
fn supported(output: &str) -> Result<HelmVersion, ValueError> {
    let mut numbers =
        output.trim().trim_start_matches('v').split(['.', '+']).map(|part| part.parse::<u32>().ok());
    let (major, minor) = numbers.next().flatten().zip(numbers.next().flatten()).unwrap_or((4, 0));
    let version = HelmVersion { major, minor };
    if version < OLDEST_SUPPORTED {
        let oldest = format!("{}.{}", OLDEST_SUPPORTED.major, OLDEST_SUPPORTED.minor);
        let message = format!("helm is version {major}.{minor}, and add-ons need {oldest} or newer.");
        return Err(ValueError::new(message, UPGRADE_REMEDY));
    }
    Ok(version)
}

/// Returns the objects in Helm's output, without what it prints about a download.
pub fn parse_manifest(output: &str) -> Result<Vec<Value>, ValueError> {
    let origin = "the chart's output";
    let mut documents = manifest::documents(output, origin)?;
    documents.retain(|document| document.get("kind").is_some());
    manifest::objects(documents, origin)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helm_that_is_too_old_is_refused_by_its_version() {
        assert_eq!(
            supported("v3.9.4+gdbc6d8e\n").unwrap_err().message,
            "helm is version 3.9, and add-ons need 3.13 or newer."
        );
        assert_eq!(supported("v3.13+unreleased"), Ok(HelmVersion { major: 3, minor: 13 }));
        assert_eq!(supported("v4.1.0-rc.1"), Ok(HelmVersion { major: 4, minor: 1 }));
        assert_eq!(supported(""), Ok(HelmVersion { major: 4, minor: 0 }));
    }
}
