//! `list`, `show` and `top`.

use console::style;
use skerry_core::Result;
use skerry_core::labels::label_texts;
use skerry_core::observed::{NodeState, NodeUsage};
use skerry_core::quantity::{Cores, Memory};
use skerry_core::text::printable;
use skerry_engine::{ClusterView, Engine, Status, word};

use crate::output::{Output, age, or_dash, say, table};

pub async fn list(engine: &Engine, output: Output) -> Result<()> {
    let overview = engine.overview().await?;
    let clusters = &overview.clusters;
    output.result(clusters, || match clusters.is_empty() {
        true => vec!["No clusters. Make one with `skerry create`.".into()],
        false => table(["NAME", "STATUS", "RUNS ON", "RELEASE", "NODES", "AGE"], clusters.iter().map(row)),
    });
    for outage in &overview.outages {
        say(&explanation(outage));
    }
    for cluster in clusters {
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

fn row(cluster: &ClusterView) -> [String; 6] {
    let ready = cluster.nodes.iter().filter(|node| node.state == NodeState::Ready).count();
    [
        printable(&cluster.name),
        status(cluster.status),
        printable(&cluster.runs_on),
        or_dash(cluster.release),
        format!("{ready}/{}", cluster.node_count),
        or_dash(cluster.created_at.as_deref().map(age)),
    ]
}

fn status(status: Status) -> String {
    let text = style(word(status));
    match status {
        Status::Ready => text.green(),
        Status::Failed | Status::Interrupted | Status::Missing => text.red(),
        Status::Degraded | Status::Unreachable | Status::Unrecorded => text.yellow(),
        Status::Stopped => text.dim(),
        _ => text.cyan(),
    }
    .to_string()
}

pub async fn show(engine: &Engine, name: &str, output: Output) -> Result<()> {
    let cluster = engine.cluster(name).await?;
    output.result(&cluster, || {
        let facts = [
            ("Status", Some(status(cluster.status))),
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
        facts.chain([String::new()]).chain(table(["NODE", "POOL", "STATUS", "ADDRESS"], nodes)).collect()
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
