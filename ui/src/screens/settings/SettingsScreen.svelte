<script lang="ts">
  import Blank from "../../components/Blank.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import { commands } from "../../lib/bindings";
  import { attempt } from "../../lib/toasts.svelte";
  import ExportList from "../access/ExportList.svelte";

  // The mark follows what is stored, not the click: a change can fail, or be undone before the window hears of it.
  function choose(click: Event, name: string, value: string): void {
    click.preventDefault();
    void attempt(() => commands.changeSetting(name, value));
  }
</script>

<header class="screen-head"><h1>Settings</h1></header>

{#if app.access}
  {const { settings, files, trouble, contexts, currentContext, exports } = $derived(app.access)}
  {#each settings as { name, title, value, choices, note } (name)}
    <div class="card padded stack tight" role="radiogroup" aria-label={title}>
      <h2>{title}</h2>
      {#each choices as choice (choice.value)}
        <label class="row">
          <input type="radio" {name} checked={choice.value === value} onclick={(click) => choose(click, name, choice.value)} />
          {choice.meaning}
        </label>
      {/each}
      {#if note}<p class="muted small wrap">{note}</p>{/if}
    </div>
  {/each}
  <section class="card divided" aria-label="Contexts">
    <div class="head">
      <h2>Contexts in your kubeconfig</h2>
      <p class="muted small wrap">{files.join(", ")}</p>
      {#if trouble}<Trouble {trouble} />{/if}
    </div>
    {#each contexts as { name, cluster, flaw } (name)}
      <div class="line">
        <div class="grow wrap">
          <strong>{name}</strong>
          {#if cluster}<span class="muted">Skerry’s cluster {cluster}</span>{/if}
          {#if flaw}<span class="warn">{flaw}</span>{/if}
        </div>
        {#if name === currentContext}
          <span class="chip">current</span>
        {:else if !flaw}
          <button class="button" aria-label="Switch to {name}" onclick={() => attempt(() => commands.switchContext(name))}>Switch</button>
        {/if}
      </div>
    {:else}
      {#if !trouble}<p class="line muted">None. A cluster’s Access tab adds it.</p>{/if}
    {/each}
  </section>
  <ExportList {exports} namesClusters />
{:else}
  <Blank title="Reading your kubeconfig…" />
{/if}

<style>
  .head {
    padding: 12px 16px;
  }
</style>
