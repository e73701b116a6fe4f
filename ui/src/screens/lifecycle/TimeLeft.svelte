<!-- Shows how long a cluster has left until it expires. -->
<script lang="ts">
  import Meter from "../../components/feedback/Meter.svelte";
  import type { ClusterView } from "../../lib/bindings";
  import { slowNow } from "../../lib/clock";
  import { dateAndTime, timeLeft } from "../../lib/format";
  import { askForLifetime } from "./actions";

  const { cluster }: { cluster: ClusterView } = $props();

  const WARNING_SECONDS = 600;
  const { name, expiresAt, lifetimeSeconds, isOfRun, kubeconfig } = $derived(cluster);
</script>

{#if expiresAt}
  {const seconds = $derived(Math.max(0, (Date.parse(expiresAt) - slowNow()) / 1000))}
  {const warns = $derived(seconds <= WARNING_SECONDS)}
  <button class="left" title="Deleted on {dateAndTime(expiresAt)}" onclick={() => askForLifetime(name)}>
    <span class={["small figures", { warn: warns }]}>{timeLeft(expiresAt, slowNow())}</span>
    <Meter value={Math.min(seconds, lifetimeSeconds ?? 0)} of={lifetimeSeconds ?? 0} label="Time left" {warns} />
  </button>
{:else}
  <span class="muted small">{isOfRun ? "Until its run ends" : kubeconfig ? "Kept" : "–"}</span>
{/if}

<style>
  .left {
    display: grid;
    flex: none;
    width: 84px;
  }
</style>
