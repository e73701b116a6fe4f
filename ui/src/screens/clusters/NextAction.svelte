<!-- The one thing that a cluster's state calls for, if any. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import type { ClusterView } from "../../lib/bindings";
  import { askToDelete, cancel, retry, runningOperation } from "./actions";

  const { cluster, children }: { cluster: ClusterView; children?: Snippet } = $props();

  const running = $derived(runningOperation(cluster));
  const isCutShort = $derived(cluster.status === "interrupted" || cluster.status === "failed");
</script>

{#if running}
  {#if running.cancellable}<button class="button" onclick={() => cancel(cluster.name)}>Cancel</button>{/if}
{:else if isCutShort && cluster.operation?.kind === "create"}
  {const operation = $derived(cluster.operation)}
  <button class="button" onclick={() => retry(operation)}>Retry</button>
{:else if isCutShort || cluster.status === "missing"}
  <button class="button" onclick={() => askToDelete(cluster.name)}>Delete…</button>
{:else}
  {@render children?.()}
{/if}
