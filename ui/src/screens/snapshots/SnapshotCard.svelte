<!-- Offers to save a cluster, and to take it back to one of its snapshots. -->
<script lang="ts">
  import type { ClusterView } from "../../lib/bindings";
  import { slowNow } from "../../lib/clock";
  import { ago, counted } from "../../lib/format";
  import { usable } from "../../lib/snapshots";
  import { app } from "../../state/app.svelte";
  import { askToSave } from "./actions";

  const { cluster }: { cluster: ClusterView } = $props();

  const { name, can } = $derived(cluster);
  const own = $derived(usable(app.overview?.snapshots).filter((snapshot) => snapshot.cluster === name));
  const newest = $derived(own[0]);
</script>

<section class="card padded row" aria-label="Snapshots of {name}">
  <div class="grow">
    <h2>{newest ? counted(own.length, "snapshot") : "Snapshots"}</h2>
    <p class="muted small clip">
      {#if newest?.createdAt}
        {own.length > 1 ? "The newest, " : ""}{newest.name}{own.length > 1 ? "," : ""} was saved {ago(newest.createdAt, slowNow())}.
      {:else}
        Save its workloads and data, to come back to them or to make copies.
      {/if}
    </p>
  </div>
  {#if newest}
    <button class="button" disabled={!can.includes("restore-snapshot")} onclick={() => app.openDialog({ kind: "restore-snapshot", name })}>Restore…</button>
  {/if}
  <button class="button" disabled={!can.includes("save-snapshot")} onclick={() => askToSave(name)}>Save a snapshot…</button>
</section>
