<script lang="ts">
  import type { Problem } from "../lib/bindings";
  import Trouble from "./Trouble.svelte";

  const { problems }: { problems: Problem[] } = $props();
</script>

{#if problems.length > 0}
  <div class="problems" role="alert">
    {#each problems as { line, message, remedy }, index (index)}
      <Trouble trouble={{ message: line === null ? message : `Line ${line}: ${message}`, remedy }} />
    {/each}
  </div>
{/if}
