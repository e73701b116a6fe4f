<!-- Shows a unified diff under a heading that folds it. -->
<script lang="ts">
  import { untrack, type Snippet } from "svelte";

  const { diff, startsOpen, children }: { diff: string; startsOpen: boolean; children: Snippet } = $props();

  const PAGE_SIZE = 400;
  const SIGNS: Record<string, string> = { "+": "added", "-": "removed", "@": "gap" };
  let open = $state(untrack(() => startsOpen));
  let shown = $state(PAGE_SIZE);
  const lines = $derived(diff.trimEnd().split("\n").slice(1));
</script>

<details bind:open>
  <summary class="wrap">{@render children()}</summary>
  {#if open}
    <pre>{#each lines.slice(0, shown) as line, index (index)}<span class={SIGNS[line.charAt(0)]}>{line.startsWith("@") ? " ⋯" : line}</span>{/each}</pre>
    {#if lines.length > shown}
      <button type="button" class="link small" onclick={() => (shown += 5 * PAGE_SIZE)}>Show more of its {lines.length} lines</button>
    {/if}
  {/if}
</details>

<style>
  summary {
    color: var(--text);
  }

  pre {
    margin-top: 4px;
    padding: 6px 0;
    border-radius: 6px;
    background: var(--side);
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }

  pre span {
    display: block;
    padding: 0 10px 0 calc(10px + 2ch);
    text-indent: -2ch;
  }

  .added {
    background: color-mix(in srgb, var(--good) 13%, transparent);
  }

  .removed {
    background: color-mix(in srgb, var(--bad) 13%, transparent);
  }

  .gap {
    color: var(--muted);
  }
</style>
