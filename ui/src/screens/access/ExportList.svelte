<!-- Lists the files to which clusters were exported, and withdraws them. -->
<script lang="ts">
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type ExportState, type ExportView } from "../../lib/bindings";
  import { attempt, showNotes } from "../../state/toasts.svelte";

  const { exports, namesClusters = false }: { exports: ExportView[]; namesClusters?: boolean } = $props();

  const STATES: Record<ExportState, string | null> = {
    active: null,
    removed: "Removed outside Skerry",
    unreadable: "Cannot be read",
    "left-behind": "Its cluster is gone",
  };

  function withdraw({ cluster, tool, path }: ExportView): Promise<void> {
    return attempt(async () => showNotes(await commands.withdraw(cluster, { tool, path })));
  }
</script>

<section class="card divided" aria-label="Exports">
  <header>
    <h2>Exports</h2>
    <p class="muted small">{exports.length ? "Each" : "None yet. Each"} is kept up to date, and withdrawn when its cluster goes.</p>
  </header>
  {#each exports as exported (exported.cluster + exported.tool + exported.path)}
    <div class="line">
      <div class="grow">
        <p class="row">
          <strong class="clip">{namesClusters ? `${exported.cluster} in ` : ""}{exported.title}</strong>
          {#if STATES[exported.state]}<span class="chip warn">{STATES[exported.state]}</span>{/if}
        </p>
        <p class="muted small wrap">{exported.path}</p>
        {#if exported.trouble}<ErrorMessage error={exported.trouble} />{/if}
      </div>
      <button class="button" aria-label="Withdraw from {exported.title}" onclick={() => withdraw(exported)}>Withdraw</button>
    </div>
  {/each}
</section>

<style>
  header {
    padding: 12px 16px;
  }
</style>
