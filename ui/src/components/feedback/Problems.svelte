<!-- Lists the problems of a spec, with their lines if they have any. -->
<script lang="ts">
  import type { Problem } from "../../lib/bindings";
  import ErrorMessage from "./ErrorMessage.svelte";

  const { problems }: { problems: Problem[] } = $props();
</script>

{#if problems.length > 0}
  <div class="problems" role="alert">
    {#each problems as { line, message, remedy }, index (index)}
      <ErrorMessage error={{ message: line === null ? message : `Line ${line}: ${message}`, remedy }} />
    {/each}
  </div>
{/if}
