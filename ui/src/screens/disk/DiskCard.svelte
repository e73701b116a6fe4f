<!-- Shows what Skerry holds on disk, and offers to remove what nothing uses. -->
<script lang="ts">
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type DiskItemKind } from "../../lib/bindings";
  import { diskSize } from "../../lib/bytes";
  import { app } from "../../state/app.svelte";
  import { Query } from "../../state/query.svelte";
  import PruneDialog from "./PruneDialog.svelte";
  import { KIND_TITLES, freedBytes, heldBytes } from "./items";

  const ended = $derived(app.overview?.endedOperations);
  const usage = new Query(() => ended, commands.diskUsage);
  let isAsking = $state(false);

  const items = $derived(usage.data?.items ?? []);
  const removable = $derived(items.filter(({ keptBecause }) => keptBecause === null));
  const error = $derived(usage.error ?? usage.data?.error);
  const summary = $derived.by(() => {
    if (usage.isPending) return "Measuring…";
    if (error) return "Not all of it could be measured.";
    const verdict = removable.length > 0 ? `A clean-up frees ${diskSize(freedBytes(removable))}.` : "There is nothing to clean up.";
    return `Skerry holds ${diskSize(heldBytes(items))}. ${verdict}`;
  });
  const removal = (kind: DiskItemKind): string => (kind === "pull-through-cache" ? "Is emptied" : "Goes: nothing uses it");
</script>

<section class="card" aria-label="Disk">
  <div class="line">
    <div class="grow">
      <h2>Disk</h2>
      <p class="muted small" role="status">{summary}</p>
    </div>
    <button class="button" disabled={usage.isPending || removable.length === 0} onclick={() => (isAsking = true)}>Clean up…</button>
  </div>
  {#if error}<div class="error"><ErrorMessage {error} /></div>{/if}
  {#if items.length > 0}
    <table aria-label="What Skerry holds">
      <thead>
        <tr><th>Kind</th><th>Name</th><th class="size">Size</th><th>In a clean-up</th></tr>
      </thead>
      <tbody>
        {#each items as { id, kind, name, bytes, keptBecause } (id)}
          <tr>
            <td class="muted figures">{KIND_TITLES[kind]}</td>
            <td class="wrap">{name}</td>
            <td class="size figures">{bytes === null ? "–" : diskSize(bytes)}</td>
            <td class={["small wrap", keptBecause === null ? "accent" : "muted"]}>{keptBecause === null ? removal(kind) : `Stays. ${keptBecause}`}</td>
          </tr>
        {/each}
      </tbody>
    </table>
  {/if}
</section>

{#if isAsking}<PruneDialog items={removable} onpruned={() => usage.refresh()} onclose={() => (isAsking = false)} />{/if}

<style>
  .line {
    padding-block: 14px 10px;
  }

  .size {
    text-align: right;
  }

  .error {
    padding: 0 16px 8px;
  }
</style>
