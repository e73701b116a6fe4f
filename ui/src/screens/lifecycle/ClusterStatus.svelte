<!-- Shows a cluster's status, with how long its operation has been running. -->
<script lang="ts">
  import StatusLabel from "../../components/feedback/StatusLabel.svelte";
  import type { ClusterView, OperationKind } from "../../lib/bindings";
  import { fastNow, slowNow } from "../../lib/clock";
  import { ago, capitalised } from "../../lib/format";
  import { runningOperation } from "./actions";

  const { cluster }: { cluster: ClusterView } = $props();

  /** The status calls these operations updates, which would mislead. */
  const ACTIVITIES: Partial<Record<OperationKind, string>> = { save: "Saving", restore: "Restoring" };
  const text = $derived.by(() => {
    const operation = runningOperation(cluster);
    if (!operation) return undefined;
    const elapsed = Math.max(0, Math.floor((fastNow() - Date.parse(operation.startedAt)) / 1000));
    return `${ACTIVITIES[operation.kind] ?? capitalised(cluster.status)} · ${elapsed < 100 ? `${elapsed} s` : `${Math.floor(elapsed / 60)} min`}`;
  });
</script>

<span class="summary">
  <StatusLabel status={cluster.status} {text} />
  {#if cluster.lastKnown && !text}
    <span class="muted small">{capitalised(cluster.lastKnown.status)} {ago(cluster.lastKnown.seenAt, slowNow())}</span>
  {/if}
</span>

<style>
  .summary {
    display: grid;
    flex: none;
  }
</style>
