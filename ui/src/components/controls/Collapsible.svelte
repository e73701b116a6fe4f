<!-- Folds a group of fields away, unless one of them holds a value. -->
<script lang="ts">
  import { untrack, type Snippet } from "svelte";

  const { title, isInUse, children }: { title: string; isInUse: boolean; children: Snippet } = $props();

  // Emptying the last field must not take it from under the cursor.
  let open = $state(untrack(() => isInUse));
  $effect(() => {
    if (isInUse) open = true;
  });
</script>

<details bind:open>
  <summary>{title}</summary>
  {#if open}<div class="fields">{@render children()}</div>{/if}
</details>

<style>
  details[open] {
    padding-bottom: 6px;
  }

  details[open] > summary {
    color: var(--text);
    font-weight: 500;
  }

  .fields {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(max(230px, 40%), 1fr));
    align-items: start;
    gap: 8px 12px;
    margin-top: 8px;
  }
</style>
