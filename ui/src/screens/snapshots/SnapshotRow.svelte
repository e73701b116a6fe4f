<!-- Shows one snapshot in a list. -->
<script lang="ts">
  import Menu from "../../components/controls/Menu.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import type { SnapshotView } from "../../lib/bindings";
  import { diskSize } from "../../lib/bytes";
  import { slowNow } from "../../lib/clock";
  import { ago, dateAndTime } from "../../lib/format";
  import { content } from "../../lib/snapshots";
  import { Submission } from "../../state/submission.svelte";
  import { copy, snapshotItems } from "./actions";

  const { snapshot }: { snapshot: SnapshotView } = $props();

  const { name, createdAt, bytes, isImported, usedBy, error } = $derived(snapshot);
  const copying = new Submission(() => copy(name));
</script>

<li class="row">
  <div class="grow">
    <div class="row">
      <h2 class="clip">{name}</h2>
      {#if isImported}<span class="chip">imported</span>{/if}
      {#if error}<span class="chip bad">cannot be used</span>{/if}
    </div>
    {#if error}
      <ErrorMessage {error} />
    {:else}
      <p class="muted small clip">{content(snapshot)}{usedBy.length > 0 ? ` · used by ${usedBy.join(", ")}` : ""}</p>
    {/if}
  </div>
  {#if !error}
    <span class="figures size">{diskSize(bytes)}</span>
    {#if createdAt}<time class="muted figures" datetime={createdAt} title={dateAndTime(createdAt)}>{ago(createdAt, slowNow())}</time>{/if}
    <button class="button" aria-label="Create a copy of {name}" disabled={copying.isSending} onclick={copying.send}>Create a copy</button>
  {/if}
  <Menu label="More for {name}" items={snapshotItems(snapshot)} />
</li>

<style>
  li {
    gap: 4px;
    padding: 11px 8px 11px 16px;
  }

  .size {
    padding: 0 20px 0 12px;
  }

  time {
    width: 100px;
  }
</style>
