<!-- Lists a cluster's published ports as links. -->
<script lang="ts">
  import Copy from "@lucide/svelte/icons/copy";
  import { commands, type Link } from "../../lib/bindings";
  import { attempt } from "../../state/toasts.svelte";

  const { links }: { links: Link[] } = $props();
</script>

{#if links.length > 0}
  <ul class="card divided" aria-label="Published ports">
    {#each links as { url, target }, index (index)}
      <li class="row">
        {#if url.startsWith("http")}
          <button class="link figures" onclick={() => attempt(() => commands.openLink(url))}>{url}</button>
        {:else}
          <span class="figures">{url}</span>
        {/if}
        <span class="muted grow wrap">leads to {target}</span>
        <button class="icon-button" aria-label="Copy {url}" onclick={() => attempt(() => commands.copyText(url), "Copied.")}>
          <Copy size={14} />
        </button>
      </li>
    {/each}
  </ul>
{/if}

<style>
  li {
    padding: 4px 8px 4px 16px;
  }
</style>
