//! A release that an add-on asks for: its chart and values, rendered or installed.

use std::collections::HashSet;
use std::io::Write;
use std::time::Duration;

use serde_json::{Value, json};
use skerry_core::error::{LogError, ValueError};
use skerry_core::spec::addon::{Addon, Chart, is_url};
use skerry_core::spec::values::Release;
use skerry_kubernetes::object::{CRD, ObjectKey, items, set_metadata, text};
use tempfile::{NamedTempFile, TempPath};
use tokio::process::Command;

use super::annotations::hook_events;
use super::command::{HelmVersion, helm, parse_manifest};
use super::messages;
use crate::cluster::api::Api;
use crate::digest::digest;
use crate::environment::Environment;
use crate::program::{self, RENDER_TIMEOUT};
use crate::sources::{files, manifest, paths};

/// A chart with its values, as they were when the plan was made.
pub struct HelmRelease {
    chart: Chart,
    pub name: String,
    pub namespace: String,
    /// The content of each values file, and last the values in the spec.
    values: Vec<Value>,
    /// The fingerprint of the files of a local chart.
    chart_fingerprint: String,
    /// The chart version that a repository gave when the plan was made.
    pub pinned_version: Option<String>,
    helm_version: HelmVersion,
    environment: Environment,
    /// Whether an object repeats an entry of a list, which a server-side apply would refuse.
    pub has_repeats: bool,
    /// The identities of the objects that repeat an entry in the release as it is installed.
    pub repeated_before: HashSet<String>,
}

fn chart_fingerprint(chart: &Chart) -> String {
    paths::fingerprint(chart.is_local().then(|| chart.chart.clone().into()))
}

/// Writes values into a temporary file, which is removed when the result is dropped.
fn values_file(values: &Value) -> std::io::Result<TempPath> {
    let mut file = NamedTempFile::new()?;
    file.write_all(values.to_string().as_bytes())?;
    Ok(file.into_temp_path())
}

impl HelmRelease {
    /// Reads the add-on's values files, and checks its chart if that is local.
    pub async fn read(
        addon: &Addon,
        chart: &Chart,
        helm_version: HelmVersion,
        environment: &Environment,
    ) -> Result<Self, ValueError> {
        if chart.is_local() {
            paths::require_chart(chart.chart.as_ref())?;
        }
        let mut values = Vec::new();
        for location in &chart.values_files {
            values.extend(manifest::documents(&files::read_text(location).await?, location)?);
            if values.last().is_some_and(|last| !last.is_object()) {
                return Err(files::unreadable(
                    location,
                    "it holds no map of values",
                    "Write `key: value` lines in it.",
                ));
            }
        }
        values.push(json!(chart.values));
        Ok(Self {
            chart: chart.clone(),
            name: addon.release().unwrap_or_default().into(),
            namespace: addon.namespace().into(),
            values,
            chart_fingerprint: chart_fingerprint(chart),
            pinned_version: None,
            helm_version,
            environment: environment.clone(),
            has_repeats: false,
            repeated_before: HashSet::new(),
        })
    }

    /// Asks the repository for the chart's exact version, so that the chart which is installed is the one that was shown.
    pub async fn pin(&mut self) -> Result<(), ValueError> {
        if !self.chart.is_local() {
            let mut command = helm(&self.environment, None, &self.namespace)?;
            self.add_source_options(command.args(["show", "chart"]));
            let metadata =
                self.run_on_chart(command.arg(&self.chart.chart), RENDER_TIMEOUT, "read the chart").await?;
            let version = metadata.lines().find_map(|line| line.strip_prefix("version:"));
            self.pinned_version = version.map(|version| version.trim().trim_matches(['"', '\'']).into());
        }
        Ok(())
    }

    /// Returns a digest of the input. It does not depend on what the chart renders, nor on where a local chart lies.
    pub fn digest(&self) -> String {
        let Chart { chart, repo, version, .. } = &self.chart;
        let remote_chart = (!self.chart.is_local()).then_some(chart);
        digest(json!([remote_chart, repo, version, self.values, self.chart_fingerprint]).to_string())
    }

    /// Returns whether the files of a local chart have changed since they were read.
    pub fn has_chart_changed(&self) -> bool {
        chart_fingerprint(&self.chart) != self.chart_fingerprint
    }

    /// Adds the label and the annotations that Helm adds to each object that it stores.
    pub fn mark(&self, object: &mut Value) {
        set_metadata(object, "labels", "app.kubernetes.io/managed-by", "Helm");
        set_metadata(object, "annotations", "meta.helm.sh/release-name", &self.name);
        set_metadata(object, "annotations", "meta.helm.sh/release-namespace", &self.namespace);
    }

    /// Adds the options that say where the chart comes from, and ends the options.
    fn add_source_options(&self, command: &mut Command) {
        command.args(self.chart.repo.iter().map(|repo| format!("--repo={repo}")));
        command.args(
            self.pinned_version
                .as_ref()
                .or(self.chart.version.as_ref())
                .map(|version| format!("--version={version}")),
        );
        // As Docker does, a registry on this computer is taken to have no certificate.
        let is_plain =
            ["oci://localhost:", "oci://127.0.0.1:"].iter().any(|start| self.chart.chart.starts_with(start));
        command.args(is_plain.then_some("--plain-http")).arg("--");
    }

    /// Returns the advice for a chart that Helm cannot read or render.
    fn remedy(&self) -> &'static str {
        if self.chart.is_local() {
            "Check the chart and its values. One with dependencies needs `helm dependency build`."
        } else if self.chart.repo.is_none() && !is_url(&self.chart.chart) {
            "Check the chart and its values. A chart on this computer is named by its whole path or from ~/, \
             and in a spec file also from ./."
        } else {
            "Check the chart's address, its version and its values."
        }
    }

    /// Runs a command that names the chart.
    async fn run_on_chart(
        &self,
        command: &mut Command,
        timeout: Duration,
        job: &str,
    ) -> Result<String, ValueError> {
        match program::run(command, timeout, job, self.remedy()).await {
            // Even with `--repo`, Helm wants a cached index of each of the user's own repositories. They are
            // only left out now, since they may hold the credentials for this one.
            Err(error) if self.chart.repo.is_some() && messages::lacks_repository_index(&error) => {
                let empty =
                    tempfile::tempdir().or_log("creating a folder for Helm's repositories").ok_or(error)?;
                command.env("HELM_REPOSITORY_CONFIG", empty.path().join("repositories.yaml"));
                program::run(command, timeout, job, self.remedy()).await
            }
            result => result,
        }
    }

    /// Runs helm with these arguments, followed by the values, the release's name and the chart.
    async fn run(
        &self,
        api: Option<&Api>,
        args: &[&str],
        timeout: Duration,
        job: &str,
    ) -> Result<String, ValueError> {
        let mut command = helm(&self.environment, api, &self.namespace)?;
        command.args(args);
        // A chart's schema may refer to any file of this computer, which Helm would then read.
        command.args(self.environment.sandbox.as_ref().map(|_| "--skip-schema-validation"));
        let mut values_files = Vec::new();
        for values in &self.values {
            let file = values_file(values).map_err(|error| {
                ValueError::new(
                    format!("The values could not be handed to helm: {error}."),
                    "Check the temporary folder.",
                )
            })?;
            command.arg("--values").arg(&file);
            values_files.push(file);
        }
        self.add_source_options(&mut command);
        command.args([&self.name, &self.chart.chart]);
        let result = self.run_on_chart(&mut command, timeout, job).await;
        result.map_err(|error| self.environment.reword(messages::redacted(error)))
    }

    /// Renders the chart with its CRDs, for a release of Kubernetes. It needs no cluster.
    pub async fn template(&self, kubernetes: Option<Release>) -> Result<Vec<Value>, ValueError> {
        let version = kubernetes.map(|release| format!("--kube-version={release}.0"));
        let args: Vec<_> = ["template", "--include-crds"].into_iter().chain(version.as_deref()).collect();
        parse_manifest(&self.run(None, &args, RENDER_TIMEOUT, "render the chart").await?)
    }

    /// Renders the chart and its hooks for this cluster, whose objects the chart may look up.
    pub async fn dry_run(&self, api: &Api) -> Result<Vec<Value>, ValueError> {
        let args = ["upgrade", "--install", "--reset-values", "--dry-run=server", "--output=json"];
        let output = self.run(Some(api), &args, RENDER_TIMEOUT, "render the chart").await?;
        // The other lines are about downloads.
        let release =
            output.lines().find_map(|line| serde_json::from_str::<Value>(line).ok()).unwrap_or_else(|| {
                tracing::warn!(release = self.name, "Helm's dry run printed no JSON");
                Value::Null
            });
        let parts = [&release].into_iter().chain(items(&release, "/hooks"));
        let manifests: Vec<_> = parts.map(|part| text(part, "/manifest")).collect();
        parse_manifest(&manifests.join("\n---\n"))
    }

    /// Puts before `objects` the CRDs in the chart's `crds` folders, which Helm installs once and keeps out of the release.
    pub async fn with_crds(&self, objects: Vec<Value>, kubernetes: Option<Release>) -> Vec<Value> {
        let present: Vec<_> =
            objects.iter().map(ObjectKey::of).filter(|key| key.is(CRD)).map(|key| key.name).collect();
        // `show crds` is of no use, since Helm 3 runs its files together. Rendering fails for a chart that insists on
        // a cluster to look at. Its message is not logged, since it may quote a value.
        let Ok(mut crds) = self.template(kubernetes).await else {
            tracing::debug!(
                release = self.name,
                "the chart cannot be rendered without a cluster to find its CRDs"
            );
            return objects;
        };
        crds.retain(|object| {
            let key = ObjectKey::of(object);
            key.is(CRD) && !present.contains(&key.name) && hook_events(object).is_none()
        });
        [crds, objects].concat()
    }

    /// Installs or upgrades the release.
    pub async fn install(&self, api: &Api, timeout: Duration) -> Result<(), ValueError> {
        let timeout_option = format!("--timeout={}s", timeout.as_secs());
        let mut args = vec!["upgrade", "--install", "--reset-values", &timeout_option];
        if self.helm_version.major >= 4 {
            if self.has_repeats {
                args.push("--server-side=false");
            } else {
                // Without `--force-conflicts`, a field that someone has edited would stop the upgrade.
                args.extend(["--server-side=true", "--force-conflicts"]);
            }
        }
        self.run(Some(api), &args, timeout, "install the chart").await?;
        Ok(())
    }
}
