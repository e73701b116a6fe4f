//! `list`, `show` and `top`.

use console::style;
use skerry_core::Result;
use skerry_core::fields::PoolField;
use skerry_core::labels::label_texts;
use skerry_core::observed::NodeUsage;
use skerry_core::quantity::{Cores, Memory};
use skerry_core::text::{listed, printable};
use skerry_engine::{ClusterView, Engine, Status, time_left, word};

use crate::output::{Output, age, or_dash, say, table};
use crate::oversight;

pub async fn list(engine: &Engine, output: Output) -> Result<()> {
    let overview = engine.overview().await?;
    let clusters = &overview.clusters;
    output.result(clusters, || match clusters.is_empty() {
        true => vec!["No clusters. Make one with `skerry create`.".into()],
        false => {
            let billed = if clusters.iter().any(|cluster| cluster.billing.is_some()) { "BILLED" } else { "" };
            table(
                ["NAME", "STATUS", "RUNS ON", "RELEASE", "NODES", "AGE", "TIME LEFT", billed],
                clusters.iter().map(row),
            )
        }
    });
    for outage in &overview.outages {
        say(&explanation(outage));
    }
    for cluster in clusters {
        oversight::remarks(cluster).iter().for_each(|remark| say(&format!("{}: {remark}", cluster.name)));
        if let Some(trouble) = cluster.trouble.as_ref().filter(|trouble| !overview.outages.contains(trouble))
        {
            say(&format!("{}: {}", printable(&cluster.name), explanation(trouble)));
        }
    }
    Ok(())
}

fn explanation(error: &skerry_core::Error) -> String {
    printable(&error.explanation())
}

fn row(cluster: &ClusterView) -> [String; 8] {
    [
        printable(&cluster.name),
        standing(cluster),
        printable(&cluster.runs_on),
        or_dash(cluster.release),
        format!("{}/{}", cluster.ready_nodes, cluster.node_count),
        or_dash(cluster.created_at.as_deref().map(age)),
        lifetime(cluster),
        cluster.billing.as_deref().map(printable).unwrap_or_default(),
    ]
}

fn lifetime(cluster: &ClusterView) -> String {
    cluster
        .expires_at
        .as_deref()
        .map_or_else(|| if cluster.is_of_run { "its run" } else { "kept" }.into(), time_left)
}

fn standing(cluster: &ClusterView) -> String {
    let earlier = cluster
        .last_known
        .as_ref()
        .map(|last| format!(" ({} {} ago)", word(last.status), age(&last.seen_at)));
    status(cluster.status) + &earlier.unwrap_or_default() + &cluster.marks()
}

fn status(status: Status) -> String {
    let text = style(word(status));
    match status {
        Status::Ready => text.green(),
        Status::Failed | Status::Interrupted | Status::Missing => text.red(),
        Status::Degraded | Status::WaitingForNetwork | Status::Unreachable | Status::Unrecorded => {
            text.yellow()
        }
        Status::Stopped => text.dim(),
        _ => text.cyan(),
    }
    .to_string()
}

pub fn links(cluster: &ClusterView) -> Vec<String> {
    cluster.links.iter().map(|link| printable(&format!("{} leads to {}.", link.url, link.target))).collect()
}

pub async fn show(engine: &Engine, name: &str, output: Output) -> Result<()> {
    let cluster = engine.cluster(name).await?;
    output.result(&cluster, || {
        let facts = [
            ("Status", Some(standing(&cluster))),
            ("Time left", Some(lifetime(&cluster))),
            ("Connection", Some(printable(&cluster.connection))),
            ("Made by", cluster.made_by.clone()),
            ("Follows", cluster.following.as_ref().map(oversight::describe)),
            ("Billed", cluster.billing.as_deref().map(printable)),
            ("Trouble", cluster.trouble.as_ref().map(explanation)),
            ("Kubernetes", cluster.version.as_deref().map(printable)),
            ("Image", cluster.image.as_deref().map(printable)),
            ("Labels", Some(label_texts(&cluster.labels).join(", ")).filter(|labels| !labels.is_empty())),
            ("Context", Some(printable(&cluster.context))),
            ("Kubeconfig", cluster.kubeconfig.as_deref().map(printable)),
        ];
        let facts = facts.into_iter().filter_map(|(title, value)| Some(format!("{title:12}{}", value?)));
        let nodes = cluster.nodes.iter().map(|node| {
            [
                printable(&node.name),
                or_dash(node.pool.as_ref()),
                word(node.state),
                or_dash(node.address.as_ref()),
            ]
        });
        let pools = cluster.node_pools.iter().map(|pool| {
            let size = PoolField::SIZE.into_iter().map(|field| (field.key(), field.text(pool)));
            let size =
                listed(size.filter(|(_, text)| !text.is_empty()).map(|(key, text)| format!("{key} {text}")));
            [printable(&pool.name), pool.count.to_string(), printable(&size)]
        });
        let parts = match cluster.is_managed {
            true => table(["POOL", "NODES", "SIZE"], pools),
            false => table(["NODE", "POOL", "STATUS", "ADDRESS"], nodes),
        };
        let links = [links(&cluster), oversight::remarks(&cluster)].concat();
        let gap = (!links.is_empty()).then(String::new);
        facts.chain([String::new()]).chain(parts).chain(gap).chain(links).collect()
    });
    Ok(())
}

pub async fn top(engine: &Engine, name: &str, output: Output) -> Result<()> {
    let nodes = engine.usage(name).await?;
    let row = |node: &NodeUsage| {
        [
            printable(&node.name),
            format!("{:.2} of {}", f64::from(Cores(node.millicores)), Cores(node.millicores_limit)),
            format!(
                "{} of {}",
                Memory(node.memory_bytes).rounded(),
                Memory(node.memory_bytes_limit).rounded()
            ),
            or_dash(node.pods),
        ]
    };
    output.result(&nodes, || match nodes.is_empty() {
        true => vec![format!("No node of {name} is running.")],
        false => table(["NODE", "CORES", "MEMORY", "PODS"], nodes.iter().map(row)),
    });
    Ok(())
}
