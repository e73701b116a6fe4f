<!-- Offers the ways to connect to a cluster. -->
<script lang="ts">
  import EmptyState from "../../components/feedback/EmptyState.svelte";
  import type { ClusterView } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import { hasKubeconfig } from "../lifecycle/actions";
  import ExportList from "./ExportList.svelte";
  import MergeCard from "./MergeCard.svelte";
  import ShellCard from "./ShellCard.svelte";
  import ToolList from "./ToolList.svelte";
  import ValidityCard from "./ValidityCard.svelte";

  const { cluster }: { cluster: ClusterView } = $props();
</script>

{#if !hasKubeconfig(cluster)}
  <EmptyState title="No kubeconfig yet" text="It is made when the cluster is ready." />
{:else if app.access}
  <div class="halves">
    <div class="stack">
      <MergeCard {cluster} access={app.access} />
      <ShellCard name={cluster.name} />
      <ValidityCard {cluster} />
      <ExportList exports={app.access.exports.filter((exported) => exported.cluster === cluster.name)} />
    </div>
    <ToolList name={cluster.name} />
  </div>
{/if}

<style>
  .halves {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(400px, 1fr));
    align-items: start;
    gap: 16px;
  }

  .stack {
    min-width: 0;
  }
</style>
