<script lang="ts">
  import Trouble from "../../components/Trouble.svelte";
  import { commands, type ClusterView } from "../../lib/bindings";
  import { attempt } from "../../lib/toasts.svelte";
  import { review } from "./actions";

  const { cluster, boxed = false }: { cluster: ClusterView; boxed?: boolean } = $props();

  const { name, trouble, operation, kubeconfig } = $derived(cluster);
  // A change that failed on a cluster which lives on.
  const failed = $derived(operation?.status === "failed" && !operation.dismissed && kubeconfig ? operation : null);
</script>

{#if trouble}
  <Trouble {trouble} tone={failed ? "bad" : "warn"} {boxed}>
    {#if failed}
      {#if failed.kind === "update" || failed.kind === "create"}<button class="link" onclick={() => review(name, failed)}>Try again</button> ·{/if}
      <button class="link" onclick={() => attempt(() => commands.dismiss(failed.id))}>Dismiss</button>
    {/if}
  </Trouble>
{/if}
