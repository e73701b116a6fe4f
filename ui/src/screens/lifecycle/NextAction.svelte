<!-- Shows a button for the one action that a cluster's state calls for, or else its children. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import type { ClusterView } from "../../lib/bindings";
  import { cancel, nextAction, runningOperation } from "./actions";

  const { cluster, children }: { cluster: ClusterView; children?: Snippet } = $props();

  const running = $derived(runningOperation(cluster));
  const action = $derived(nextAction(cluster));
</script>

{#if running}
  {#if running.cancellable}<button class="button" onclick={() => cancel(cluster.name)}>Cancel</button>{/if}
{:else if action}
  <button class="button" onclick={action.run}>{action.label}</button>
{:else}
  {@render children?.()}
{/if}
