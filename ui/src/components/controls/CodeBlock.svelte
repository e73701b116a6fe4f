<!-- Shows text that is meant to be pasted somewhere else, with a button that copies it. -->
<script lang="ts">
  import Copy from "@lucide/svelte/icons/copy";
  import { commands } from "../../lib/bindings";
  import { attempt } from "../../state/toasts.svelte";

  const { text, label }: { text: string; label: string } = $props();
</script>

<div class="code">
  <pre class="grow">{text}</pre>
  <button type="button" class="icon-button" aria-label={label} onclick={() => attempt(() => commands.copyText(text), "Copied.")}>
    <Copy size={14} />
  </button>
</div>

<style>
  .code {
    display: flex;
    padding: 3px 3px 3px 10px;
    border-radius: 7px;
    background: var(--side);
  }

  pre {
    padding: 5px 0;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
</style>
