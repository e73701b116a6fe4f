<!-- Shows the engine's text, with what stands between backticks set as code. It is never read as markup. -->
<script lang="ts">
  const { text }: { text: string } = $props();
</script>

{#each text.split("`") as part, index (index)}{#if index % 2}<code>{part}</code>{:else}{part}{/if}{/each}

<style>
  code {
    padding: 0 4px;
    border-radius: 4px;
    background: var(--track);
    color: var(--text);
  }
</style>
