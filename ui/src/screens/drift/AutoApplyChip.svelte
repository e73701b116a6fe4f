<!-- Marks a cluster whose auto-apply is on or paused. -->
<script lang="ts">
  import type { ClusterView } from "../../lib/bindings";

  const { cluster }: { cluster: ClusterView } = $props();

  const state = $derived(cluster.following?.autoApply ?? "off");
</script>

{#if state !== "off"}<span class={["chip", { warn: state === "on" }]}>auto-apply{state === "paused" ? " paused" : ""}</span>{/if}
