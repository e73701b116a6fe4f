<!-- Puts a label above an input. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  const { label, children }: { label: string; children: Snippet } = $props();
</script>

<label><span class="muted small clip">{label}</span>{@render children()}</label>

<style>
  label {
    display: grid;
    gap: 3px;
    min-width: 0;
  }
</style>
