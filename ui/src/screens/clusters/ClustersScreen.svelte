<script lang="ts">
  import Blank from "../../components/Blank.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import type { Overview } from "../../lib/bindings";
  import { openSpec } from "./actions";
  import ClusterRow from "./ClusterRow.svelte";
  import CreateTimes from "./CreateTimes.svelte";
  import FailedRow from "./FailedRow.svelte";

  const { overview }: { overview: Overview } = $props();

  const FEWEST_TIMES_WORTH_A_CHART = 3;
  const outage = $derived(overview.outages[0]);
</script>

<header class="screen-head">
  <h1 class="grow">Clusters</h1>
  <button class="button" onclick={openSpec}>Open spec…</button>
  <button class="button primary" onclick={() => app.newCluster()}>New cluster</button>
</header>

{#if overview.clusters.length + overview.failedCreates.length > 0}
  {#each overview.outages as trouble, index (index)}<Trouble {trouble} tone="warn" boxed />{/each}
  <ul class="list card divided" aria-label="Clusters">
    <li class="columns heading muted small" aria-hidden="true">
      <span>Name</span>
      <span>Status</span>
      <span class="optional">Runs on</span>
      <span>Release</span>
      <span>Nodes</span>
      <span class="optional">Created</span>
    </li>
    {#each overview.clusters as cluster (cluster.id)}<ClusterRow {cluster} />{/each}
    {#each overview.failedCreates as operation (operation.id)}<FailedRow {operation} />{/each}
  </ul>
{:else if outage}
  <Blank title={outage.message} text="{outage.remedy ?? ''} Skerry notices by itself when Docker is there." />
{:else}
  <Blank title="No clusters yet" text="A cluster is real Kubernetes in Docker containers. Start from a template:">
    {#each overview.templates as { name } (name)}
      <button class="button" onclick={() => app.newCluster(name)}>{name}</button>
    {/each}
  </Blank>
{/if}

{#if overview.createTimesMs.length >= FEWEST_TIMES_WORTH_A_CHART}
  <CreateTimes timesMs={overview.createTimesMs} />
{/if}

<style>
  .list :global(.columns) {
    display: grid;
    grid-template-columns: minmax(0, 1.6fr) minmax(125px, 1.1fr) 0.7fr 0.6fr 112px 0.8fr 140px;
    align-items: center;
    gap: 12px;
    min-height: 58px;
    padding: 0 8px 0 16px;
  }

  .list .heading {
    min-height: 33px;
  }

  .list :global(.actions) {
    justify-content: flex-end;
    gap: 4px;
  }

  .list :global(.beneath) {
    padding: 0 40px 14px 32px;
  }

  @media (max-width: 1040px) {
    .list :global(.columns) {
      grid-template-columns: minmax(0, 1fr) 125px 60px 112px 140px;
    }

    .list :global(.optional) {
      display: none;
    }
  }
</style>
