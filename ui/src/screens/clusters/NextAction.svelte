<!-- The one thing that a cluster's state calls for, if any. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import type { ClusterView } from "../../lib/bindings";
  import { askToDelete, cancel, retry, review, runningOperation, setRunning } from "./actions";

  const { cluster, children }: { cluster: ClusterView; children?: Snippet } = $props();

  function next({ name, status, operation, kubeconfig, madeBy }: ClusterView): [string, () => unknown] | null {
    if (status === "unreachable" || madeBy) return null;
    if (operation && operation.kind !== "load" && !operation.dismissed && (operation.status === "interrupted" || status === "failed")) {
      if (operation.kind === "delete") return ["Delete…", () => askToDelete(name)];
      if (!kubeconfig) return ["Retry", () => retry(operation)];
      if (operation.kind === "stop") return ["Stop", () => setRunning(name, false)];
      if (operation.kind === "disown") return null;
      return ["Resume…", () => review(name, operation)];
    }
    if (status === "stopped") return ["Start", () => setRunning(name, true)];
    if (status === "degraded" || status === "missing") return ["Repair…", () => review(name)];
    return null;
  }

  const running = $derived(runningOperation(cluster));
  const action = $derived(next(cluster));
</script>

{#if running}
  {#if running.cancellable}<button class="button" onclick={() => cancel(cluster.name)}>Cancel</button>{/if}
{:else if action}
  <button class="button" onclick={action[1]}>{action[0]}</button>
{:else}
  {@render children?.()}
{/if}
