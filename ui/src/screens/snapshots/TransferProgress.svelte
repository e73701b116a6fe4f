<!-- Shows how far a snapshot's export or import is. -->
<script lang="ts">
  import Meter from "../../components/feedback/Meter.svelte";
  import { commands } from "../../lib/bindings";

  const { snapshot, label }: { snapshot: string; label: string } = $props();

  const POLL_INTERVAL_MS = 250;
  let percent: number | null = $state(null);

  $effect(() => {
    // The transfer’s own call reports a failure.
    const poll = async (): Promise<void> => void (percent = (await commands.transferPercent(snapshot).catch(() => null)) ?? percent);
    const timer = setInterval(poll, POLL_INTERVAL_MS);
    return () => clearInterval(timer);
  });
</script>

{#if percent !== null}
  <div class="stack tight">
    <p class="row muted small"><span class="grow">{label}…</span><span class="figures">{percent}%</span></p>
    <Meter value={percent} of={100} {label} />
  </div>
{/if}
