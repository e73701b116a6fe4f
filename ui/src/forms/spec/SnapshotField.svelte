<!-- Chooses the snapshot that a spec's clusters begin as. -->
<script lang="ts">
  import Collapsible from "../../components/controls/Collapsible.svelte";
  import Field from "../../components/controls/Field.svelte";
  import HostAccess from "../../components/plan/HostAccess.svelte";
  import { slowNow } from "../../lib/clock";
  import { choiceLabel, usable } from "../../lib/snapshots";
  import { app } from "../../state/app.svelte";

  let { name = $bindable(), isInvalid }: { name: string; isInvalid: boolean } = $props();

  const snapshots = $derived(usable(app.overview?.snapshots));
  const chosen = $derived(snapshots.find((snapshot) => snapshot.name === name));
</script>

<Collapsible title="Start from a snapshot" isInUse={name !== ""}>
  <div class="stack tight">
    <Field label="Snapshot">
      <select name="snapshot" bind:value={name} aria-invalid={isInvalid}>
        <option value="">None: an empty cluster</option>
        {#if name && !chosen}<option>{name}</option>{/if}
        {#each snapshots as snapshot (snapshot.name)}<option value={snapshot.name}>{choiceLabel(snapshot, slowNow())}</option>{/each}
      </select>
    </Field>
    {#if chosen}<p class="muted small">It brings its spec, workloads and data. What you enter below adds to that.</p>{/if}
    {#if chosen?.isImported}<HostAccess lines={chosen.hostAccess} />{/if}
  </div>
</Collapsible>

<style>
  div {
    grid-column: 1 / -1;
  }
</style>
