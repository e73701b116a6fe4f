<!-- Lists an account's clusters that Skerry does not manage. -->
<script lang="ts">
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import { Query } from "../../state/query.svelte";

  const { connection }: { connection: string } = $props();

  const ended = $derived(app.overview?.endedOperations);
  const unmanaged = new Query(() => ended, () => commands.unmanagedClusters(connection));
</script>

{#if unmanaged.error}
  <div class="line"><ErrorMessage error={unmanaged.error} /></div>
{:else if unmanaged.data}
  {#each unmanaged.data as cluster (cluster.handle)}
    <div class="line">
      <div class="grow wrap">
        <strong>{cluster.name}</strong>
        {#if cluster.isClaimed}<span class="chip">another Skerry’s</span>{/if}
        <p class="muted small">{[cluster.spec.release, cluster.billing].filter(Boolean).join(" · ")}</p>
        {#if cluster.obstacle}<p class="warn small">It cannot be adopted: {cluster.obstacle}.</p>{/if}
      </div>
      {#if !cluster.obstacle}
        <button class="button" aria-label="Adopt {cluster.name}" onclick={() => app.openDialog({ kind: "adopt", connection, cluster })}>
          Adopt…
        </button>
      {/if}
    </div>
  {:else}
    <p class="line muted">The account has no other Kubernetes clusters.</p>
  {/each}
{:else}
  <p class="line muted">Asking {connection}…</p>
{/if}
