<script lang="ts">
  import StatusWord from "../../components/StatusWord.svelte";
  import type { ClusterView, Node } from "../../lib/bindings";
  import { dateAndTime, labelTexts, nodeSize } from "../../lib/format";

  const { cluster }: { cluster: ClusterView } = $props();

  const facts = $derived(
    Object.entries({
      Kubernetes: cluster.version,
      "Node image": cluster.image,
      Created: cluster.createdAt && dateAndTime(cluster.createdAt),
      Labels: labelTexts(cluster.labels).join(", "),
      Context: cluster.context,
      Kubeconfig: cluster.kubeconfig,
    }).filter(([, value]) => value),
  );

  function size(node: Node): string {
    const pool = cluster.nodePools.find((pool) => pool.name === node.pool);
    return (pool && nodeSize(pool)) || "no limit";
  }
</script>

<section class="card">
  <table aria-label="Nodes">
    <thead>
      <tr><th>Node</th><th>Status</th><th>Pool</th><th>Size</th><th>Address</th></tr>
    </thead>
    <tbody>
      {#each cluster.nodes as node (node.name)}
        <tr>
          <td class="wrap"><strong>{node.name}</strong></td>
          <td><StatusWord status={node.state} /></td>
          <td>{node.pool ?? "control plane"}</td>
          <td class="muted">{size(node)}</td>
          <td class="muted figures">{node.address ?? "–"}</td>
        </tr>
      {:else}
        <tr><td colspan="5" class="muted">No nodes can be seen.</td></tr>
      {/each}
    </tbody>
  </table>
</section>

<dl class="card padded">
  {#each facts as [title, value] (title)}
    <dt class="muted">{title}</dt>
    <dd class="wrap">{value}</dd>
  {/each}
</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: 110px minmax(0, 1fr);
    gap: 8px 16px;
  }
</style>
