//! `list`, `show` and `top`.

use skerry_core::Result;
use skerry_core::provider::NodeUsage;
use skerry_core::spec::values::{ByteSize, Cores};
use skerry_core::text::printable;
use skerry_engine::Engine;

use crate::render::cluster::{attention_notes, cluster_table, details};
use crate::render::format::{explanation, or_dash, table};
use crate::render::output::{Output, print_stderr};

/// Lists the clusters, and says on standard error what is wrong with any of them.
pub async fn list(engine: &Engine, output: Output) -> Result<()> {
    let overview = engine.overview_with_failing_pods().await?;
    let clusters = &overview.clusters;
    output.list(clusters, "No clusters. Make one with `skerry create`.", || cluster_table(clusters));
    for outage in &overview.outages {
        print_stderr(&explanation(outage));
    }
    for cluster in clusters {
        for note in attention_notes(cluster) {
            print_stderr(&format!("{}: {note}", cluster.name));
        }
        // An outage has been printed once above, and is not repeated for each of its clusters.
        if let Some(error) = &cluster.trouble
            && !overview.outages.contains(error)
        {
            print_stderr(&format!("{}: {}", printable(&cluster.name), explanation(error)));
        }
    }
    Ok(())
}

/// Shows a cluster and its nodes.
pub async fn show(engine: &Engine, name: &str, output: Output) -> Result<()> {
    let mut cluster = engine.cluster(name).await?;
    engine.count_failing_pods(std::slice::from_mut(&mut cluster)).await;
    output.result(&cluster, || details(&cluster));
    Ok(())
}

/// Shows the processor and memory use of a cluster's nodes.
pub async fn top(engine: &Engine, name: &str, output: Output) -> Result<()> {
    let nodes = engine.usage(name).await?;
    output.list(&nodes, &format!("No node of {name} is running."), || {
        table(["NODE", "CORES", "MEMORY", "PODS"], nodes.iter().map(usage_row))
    });
    Ok(())
}

fn usage_row(node: &NodeUsage) -> [String; 4] {
    [
        printable(&node.name),
        format!("{:.2} of {}", f64::from(Cores(node.millicores)), Cores(node.millicores_limit)),
        format!(
            "{} of {}",
            ByteSize(node.memory_bytes).rounded(),
            ByteSize(node.memory_bytes_limit).rounded()
        ),
        or_dash(node.pods),
    ]
}
