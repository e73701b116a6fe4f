//! A cluster's logs and state, for a bug report.

use std::time::Duration;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::join_all;
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client};
use serde_json::Value;
use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_core::provider::MASK;
use skerry_kubernetes as kubernetes;
use tokio::time::timeout;

use crate::context::ClusterContext;
use crate::health::logs;
use crate::runtime::{MachineStatus, NodeRuntime};

const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// How many lines of a console a report holds.
pub const CONSOLE_LINES: usize = 2000;
/// The lengths of the values that are masked. Shorter ones would mask ordinary words.
const SECRET_LENGTHS: std::ops::RangeInclusive<usize> = 6..=4096;

/// The name of each file that a node contributes, and the script that prints it.
const NODE_FILES: [(&str, &str); 4] = [
    ("journal.log", "journalctl --no-pager --quiet -n 10000 _TRANSPORT=stdout + _TRANSPORT=journal"),
    ("containerd.toml", "cat /etc/containerd/config.toml"),
    ("kubelet.yaml", "cat /var/lib/kubelet/config.yaml"),
    ("images.txt", "ctr -n k8s.io images list"),
];
/// Prints the end of each pod's log, after a NUL and a line with its path.
const POD_LOGS: &str = r#"cd /var/log/pods
for log in */*/*.log; do printf '\0%s\n' "$log"; tail -n 2000 "$log" | tail -c 500000; done | head -c 50000000 || true"#;
const API_RESOURCES: [&str; 4] = ["nodes", "pods", "services", "events"];

/// Returns the files of a bug report by their paths, with the values of the cluster's Secrets masked.
///
/// `runtime_files` are the runtime's own additions, which are masked likewise.
pub async fn collect(
    runtime: &dyn NodeRuntime,
    context: &ClusterContext,
    statuses: &[MachineStatus],
    runtime_files: Vec<(String, String)>,
) -> Result<Vec<(String, String)>> {
    let client = context.state.client()?;
    let secrets = timeout(READ_TIMEOUT, secret_values(&client))
        .await
        .or_log("waiting for the Secrets to mask")
        .flatten();
    let pods = if secrets.is_some() { PodLogs::All } else { PodLogs::SystemOnly };
    let nodes = join_all(statuses.iter().map(|status| node_files(runtime, status, pods)));
    let objects = join_all(API_RESOURCES.map(|kind| api_objects(&client, kind)));
    let (nodes, objects) = tokio::join!(nodes, objects);
    let files = nodes.into_iter().flatten().chain(objects.into_iter().flatten()).chain(runtime_files);

    let values = secrets.unwrap_or_default();
    let masks = vec![MASK; values.len()];
    let search = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values);
    // What cannot be masked is left out.
    let Some(search) = search.or_log("preparing to mask the Secrets") else { return Ok(Vec::new()) };
    Ok(files.map(|(path, text)| (path, search.replace_all(&text, &masks))).collect())
}

/// Whose logs a report holds.
#[derive(Clone, Copy, PartialEq)]
enum PodLogs {
    All,
    /// Without the cluster's Secrets to mask, only Kubernetes' own pods are read.
    SystemOnly,
}

/// Returns what the cluster's Secrets hold, both line by line and encoded, since a program may log either.
async fn secret_values(client: &Client) -> Option<Vec<String>> {
    let mut values = Vec::new();
    for secret in Api::<Secret>::all(client.clone())
        .list(&Default::default())
        .await
        .or_log("listing the Secrets to mask")?
    {
        let is_join_token = secret.type_.as_deref() == Some("bootstrap.kubernetes.io/token");
        for (key, value) in secret.data.unwrap_or_default() {
            if key != "namespace" && (!is_join_token || key == "token-secret") {
                values.extend(String::from_utf8_lossy(&value.0).lines().map(|line| line.trim().to_owned()));
                values.push(BASE64_STANDARD.encode(&value.0));
            }
        }
    }
    values.retain(|value| SECRET_LENGTHS.contains(&value.len()));
    Some(values)
}

async fn node_files(
    runtime: &dyn NodeRuntime,
    status: &MachineStatus,
    pods: PodLogs,
) -> Vec<(String, String)> {
    let name = &status.node.name;
    let mut details = runtime.dump_machine(status).await;
    mask_settings(&mut details);
    let mut files = vec![
        ("container.json".into(), format!("{details:#}\n")),
        ("console.log".into(), runtime.console(status, CONSOLE_LINES).await.unwrap_or_default()),
    ];
    if status.is_running()
        && let Some(machine) = logs::try_connect(runtime, status, READ_TIMEOUT).await
    {
        for (file, script) in NODE_FILES {
            files
                .extend(logs::try_read(&machine, script, READ_TIMEOUT).await.map(|text| (file.into(), text)));
        }
        let logs = logs::try_read(&machine, POD_LOGS, READ_TIMEOUT).await.unwrap_or_default();
        let logs = logs.split('\0').filter_map(|log| log.split_once('\n'));
        let logs = logs.filter(|(path, _)| pods == PodLogs::All || path.starts_with("kube-system_"));
        files.extend(logs.map(|(path, text)| (format!("pods/{path}"), text.into())));
    }
    files.into_iter().map(|(path, text)| (format!("nodes/{name}/{path}"), text)).collect()
}

async fn api_objects(client: &Client, kind: &str) -> Option<(String, String)> {
    let path = format!("/api/v1/{kind}");
    let answer = timeout(READ_TIMEOUT, kubernetes::get_text(client, &path))
        .await
        .or_log("waiting for objects to report")?;
    let text = answer.or_log("listing objects to report")?;
    let mut objects = Value::Object(serde_json::from_str(&text).or_log("reading objects to report")?);
    mask_settings(&mut objects);
    let items = objects["items"].as_array_mut().into_iter().flatten();
    items.filter(|item| item["metadata"]["namespace"] != "kube-system").for_each(mask_commands);
    Some((format!("{kind}.json"), format!("{objects:#}\n")))
}

/// Masks environments, where passwords go that are in no Secret, and drops the copy that kubectl keeps in an annotation.
fn mask_settings(value: &mut Value) {
    if let Some(fields) = value.as_object_mut() {
        for dropped in ["Env", "managedFields", "kubectl.kubernetes.io/last-applied-configuration"] {
            fields.remove(dropped);
        }
        let variables = fields.get_mut("env").and_then(Value::as_array_mut).into_iter().flatten();
        variables.filter_map(|variable| variable.get_mut("value")).for_each(|value| *value = MASK.into());
        fields.values_mut().for_each(mask_settings);
    } else if let Some(items) = value.as_array_mut() {
        items.iter_mut().for_each(mask_settings);
    }
}

/// Masks arguments and headers, in which the user's own pods, probes and hooks may be given a password.
fn mask_commands(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mask_commands),
        Value::Object(fields) => {
            for (key, field) in fields {
                match key.as_str() {
                    "command" | "args" | "httpHeaders" => *field = MASK.into(),
                    _ => mask_commands(field),
                }
            }
        }
        _ => {}
    }
}
