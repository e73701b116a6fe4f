<script lang="ts">
  import type { Problem } from "../lib/bindings";
  import Trouble from "./Trouble.svelte";

  const { problems }: { problems: Problem[] } = $props();
</script>

{#if problems.length > 0}
  <div class="problems" role="alert">
    {#each problems as problem, index (index)}<Trouble trouble={problem} />{/each}
  </div>
{/if}
