//! A cluster's logs and state, for a bug report.

use std::time::Duration;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::join_all;
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client};
use serde_json::{Value, json};
use skerry_core::Result;
use skerry_core::provider::MASK;
use tokio::time::timeout;

use crate::daemon::Daemon;
use crate::inventory::{Holdings, NodeParts};
use crate::shell::Shell;
use crate::site::Site;
use crate::{api, logs};

const READ_LIMIT: Duration = Duration::from_secs(30);
const CONSOLE_LINES: usize = 2000;
/// Shorter values would mask ordinary words.
const SECRET_LENGTHS: std::ops::RangeInclusive<usize> = 6..=4096;

const OF_NODE: [(&str, &str); 4] = [
    ("journal.log", "journalctl --no-pager --quiet -n 10000 _TRANSPORT=stdout + _TRANSPORT=journal"),
    ("containerd.toml", "cat /etc/containerd/config.toml"),
    ("kubelet.yaml", "cat /var/lib/kubelet/config.yaml"),
    ("images.txt", "ctr -n k8s.io images list"),
];
const POD_LOGS: &str = r#"cd /var/log/pods
for log in */*/*.log; do printf '\0%s\n' "$log"; tail -n 2000 "$log" | tail -c 500000; done | head -c 50000000 || true"#;
const OF_API: [&str; 4] = ["nodes", "pods", "services", "events"];

pub async fn collect(daemon: &Daemon, site: &Site) -> Result<Vec<(String, String)>> {
    let holdings = Holdings::of(daemon, &site.owner).await?;
    let client = api::connect(&site.blueprint)?;
    let secrets = timeout(READ_LIMIT, secret_values(&client)).await.ok().flatten();
    let nodes = join_all(holdings.nodes.values().map(|node| of_node(daemon, node, secrets.is_some())));
    let objects = join_all(OF_API.map(|kind| of_api(&client, kind)));
    let (nodes, objects) = tokio::join!(nodes, objects);
    let mut files: Vec<_> = nodes.into_iter().flatten().chain(objects.into_iter().flatten()).collect();
    if let Some(id) = holdings.forwarder.as_ref().and_then(|forwarder| forwarder.id.as_ref()) {
        files.push((
            "ports.log".into(),
            logs::console(&daemon.docker, id, CONSOLE_LINES).await.unwrap_or_default(),
        ));
    }
    files.push(("engine.txt".into(), format!("{:#?}\n", daemon.facts)));
    let values = secrets.unwrap_or_default();
    let masks = vec![MASK; values.len()];
    let search = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values).ok();
    // What cannot be masked is left out.
    Ok(files
        .into_iter()
        .filter_map(|(path, text)| Some((path, search.as_ref()?.replace_all(&text, &masks))))
        .collect())
}

/// What the cluster's Secrets hold, line by line and encoded, since a program may log either.
async fn secret_values(client: &Client) -> Option<Vec<String>> {
    let mut values = Vec::new();
    for secret in Api::<Secret>::all(client.clone()).list(&Default::default()).await.ok()? {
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

/// Without the cluster's Secrets to mask, only Kubernetes' own pods are read.
async fn of_node(daemon: &Daemon, node: &NodeParts, has_secrets: bool) -> Vec<(String, String)> {
    let name = &node.seat.name;
    let mut details = json!(node.details(daemon).await);
    mask_settings(&mut details);
    let mut files = vec![
        ("container.json".into(), format!("{details:#}\n")),
        ("console.log".into(), logs::console(&daemon.docker, name, CONSOLE_LINES).await.unwrap_or_default()),
    ];
    if node.is_running()
        && let Ok(Ok(shell)) = timeout(READ_LIMIT, Shell::after_boot(&daemon.docker, name)).await
    {
        let read = async |script| timeout(READ_LIMIT, shell.run("read its logs", script)).await.ok()?.ok();
        for (file, script) in OF_NODE {
            files.extend(read(script).await.map(|text| (file.into(), text)));
        }
        let logs = read(POD_LOGS).await.unwrap_or_default();
        let logs = logs.split('\0').filter_map(|log| log.split_once('\n'));
        let logs = logs.filter(|(path, _)| has_secrets || path.starts_with("kube-system_"));
        files.extend(logs.map(|(path, text)| (format!("pods/{path}"), text.into())));
    }
    files.into_iter().map(|(path, text)| (format!("nodes/{name}/{path}"), text)).collect()
}

async fn of_api(client: &Client, kind: &str) -> Option<(String, String)> {
    let text = timeout(READ_LIMIT, api::get_text(client, &format!("/api/v1/{kind}"))).await.ok()?.ok()?;
    let mut objects = Value::Object(serde_json::from_str(&text).ok()?);
    mask_settings(&mut objects);
    let items = objects["items"].as_array_mut().into_iter().flatten();
    items.filter(|item| item["metadata"]["namespace"] != "kube-system").for_each(mask_commands);
    Some((format!("{kind}.json"), format!("{objects:#}\n")))
}

/// Environments are where passwords go that are in no Secret, and kubectl keeps a copy of them in an annotation.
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

/// The user's own pods, and their probes and hooks, may be given a password as an argument or a header.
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
