<!-- An account's clusters that Skerry does not manage. -->
<script lang="ts">
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import { commands } from "../../lib/bindings";
  import { Query } from "../../lib/query.svelte";

  const { connection }: { connection: string } = $props();

  const ended = $derived(app.overview?.endedOperations);
  const strangers = new Query(() => ended, () => commands.unmanagedClusters(connection));
</script>

{#if strangers.failure}
  <div class="line"><Trouble trouble={strangers.failure} /></div>
{:else if strangers.answer}
  {#each strangers.answer as stranger (stranger.handle)}
    <div class="line">
      <div class="grow wrap">
        <strong>{stranger.name}</strong>
        {#if stranger.isClaimed}<span class="chip">another Skerry’s</span>{/if}
        <p class="muted small">{[stranger.spec.release, stranger.billing].filter(Boolean).join(" · ")}</p>
        {#if stranger.obstacle}<p class="warn small">It cannot be adopted: {stranger.obstacle}.</p>{/if}
      </div>
      {#if !stranger.obstacle}
        <button class="button" aria-label="Adopt {stranger.name}" onclick={() => (app.question = { about: "adopt", connection, stranger })}>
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
