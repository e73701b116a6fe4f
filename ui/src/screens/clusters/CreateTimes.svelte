<!-- Charts how long the last creates or claims on one connection took. -->
<script lang="ts">
  import type { Waits } from "../../lib/bindings";
  import { seconds } from "../../lib/format";
  import { median } from "../../lib/timeline";

  const { waits }: { waits: Waits } = $props();

  const { connection, areClaims, timesMs } = $derived(waits);
  const longest = $derived(Math.max(...timesMs));
</script>

<section class="card padded stack tight">
  <div class="row">
    <h2 class="grow clip">Time to {areClaims ? "claim" : "create"} on {connection}</h2>
    <span class="muted small">last {timesMs.length}, median {seconds(median(timesMs) ?? 0)}</span>
  </div>
  <div class="bars" aria-hidden="true">
    {#each timesMs as time, index (index)}
      <span style:height="{(time / longest) * 100}%" title={seconds(time)}></span>
    {/each}
  </div>
</section>

<style>
  .bars {
    display: grid;
    grid-template-columns: repeat(20, 1fr);
    align-items: end;
    gap: 4px;
    height: 32px;
  }

  .bars span {
    min-height: 2px;
    border-radius: 2px;
    background: var(--accent);
    opacity: 0.75;
  }
</style>
