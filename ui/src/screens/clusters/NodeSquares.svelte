<!-- Draws a square for each node, in the colour of its state. -->
<script lang="ts">
  import type { ClusterView } from "../../lib/bindings";
  import { capitalised } from "../../lib/format";

  const { cluster }: { cluster: ClusterView } = $props();

  const MAX_SHOWN = 8;
  const total = $derived(Math.max(cluster.nodeCount, cluster.nodes.length));
  const summary = $derived(`${cluster.readyNodes} of ${total} ready`);
  const managedState = $derived(cluster.readyNodes > 0 && !cluster.lastKnown ? "ready" : "stopped");
</script>

{#if total > MAX_SHOWN}
  <span class="figures">{summary}</span>
{:else}
  <span class="squares" role="img" aria-label={summary}>
    {#each { length: total }, index (index)}
      {const node = $derived(cluster.nodes[index])}
      {const state = $derived(node?.state ?? (cluster.isManaged ? managedState : "missing"))}
      <span class={{ "control-plane": node?.pool === null }} data-state={state} title={node && `${node.name}: ${capitalised(node.state)}`}></span>
    {/each}
  </span>
{/if}

<style>
  .squares {
    display: flex;
    flex-wrap: wrap;
    gap: 3px;
  }

  .squares span {
    width: 11px;
    height: 11px;
    border: 1px solid var(--muted);
    border-radius: 3px;
  }

  .squares [data-state="ready"] {
    border: 0;
    background: var(--good);
  }

  .squares .control-plane {
    border-radius: 50%;
  }

  .squares [data-state="not-ready"] {
    border-color: var(--warn);
    background: var(--warn-soft);
  }

  .squares [data-state="no-network"] {
    border-color: var(--accent);
    background: var(--accent-soft);
  }

  .squares [data-state="missing"] {
    border-style: dashed;
  }
</style>
