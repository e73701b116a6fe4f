<!-- Shows what is wrong with a cluster, and what the user can do about it. -->
<script lang="ts">
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type ClusterView } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import { attempt } from "../../state/toasts.svelte";
  import { editSpecOf, nextAction } from "./actions";

  const { cluster, boxed = false }: { cluster: ClusterView; boxed?: boolean } = $props();

  const { name, status, trouble, operation, kubeconfig } = $derived(cluster);
  // This is the last change, if it failed and the cluster still exists.
  const failed = $derived(operation?.status === "failed" && !operation.dismissed && kubeconfig ? operation : null);
  // The engine's remedy for interrupted work names a CLI command, so a button is shown in its place.
  const finishing = $derived(status === "interrupted" ? nextAction(cluster) : null);
</script>

{#if trouble}
  <ErrorMessage error={finishing ? { ...trouble, remedy: null } : trouble} tone={failed ? "bad" : "warn"} {boxed}>
    {#if finishing}
      <button class="link" onclick={finishing.run}>Finish it…</button>
    {:else if failed}
      {#if failed.kind === "update" || failed.kind === "create"}
        <button class="link" onclick={() => app.review(name, "resume")}>Try again…</button> ·
        <button class="link" onclick={() => editSpecOf(failed)}>Edit the change</button> ·
      {/if}
      <button class="link" onclick={() => attempt(() => commands.dismiss(failed.id))}>Dismiss</button>
    {/if}
  </ErrorMessage>
{/if}
