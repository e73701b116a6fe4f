<script lang="ts">
  import Trouble from "../../components/Trouble.svelte";
  import { commands, type ExportState, type ExportView } from "../../lib/bindings";
  import { attempt, tell } from "../../lib/toasts.svelte";

  const { exports, namesClusters = false }: { exports: ExportView[]; namesClusters?: boolean } = $props();

  const STATES: Record<ExportState, string | null> = {
    active: null,
    removed: "Removed outside Skerry",
    unreadable: "Cannot be read",
    "left-behind": "Its cluster is gone",
  };

  function withdraw({ cluster, tool, path }: ExportView): Promise<void> {
    return attempt(async () => tell(await commands.withdraw(cluster, { tool, path })));
  }
</script>

<section class="card divided" aria-label="Exports">
  <header>
    <h2>Exports</h2>
    <p class="muted small">{exports.length ? "Each" : "None yet. Each"} is kept up to date, and withdrawn when its cluster goes.</p>
  </header>
  {#each exports as made (made.cluster + made.tool + made.path)}
    <div class="line">
      <div class="grow">
        <p class="row">
          <strong class="clip">{namesClusters ? `${made.cluster} in ` : ""}{made.title}</strong>
          {#if STATES[made.state]}<span class="chip warn">{STATES[made.state]}</span>{/if}
        </p>
        <p class="muted small wrap">{made.path}</p>
        {#if made.trouble}<Trouble trouble={made.trouble} />{/if}
      </div>
      <button class="button" aria-label="Withdraw from {made.title}" onclick={() => withdraw(made)}>Withdraw</button>
    </div>
  {/each}
</section>

<style>
  header {
    padding: 12px 16px;
  }
</style>
