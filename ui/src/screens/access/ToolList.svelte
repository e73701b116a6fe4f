<!-- Lists the tools that can use the cluster, and sets them up. -->
<script lang="ts">
  import CodeBlock from "../../components/controls/CodeBlock.svelte";
  import { commands, type Guide, type Tool, type ToolKind, type ToolOffer } from "../../lib/bindings";
  import { Query } from "../../state/query.svelte";
  import { attempt, showNotes } from "../../state/toasts.svelte";

  const { name }: { name: string } = $props();

  const VERBS: Record<ToolKind, string> = { merge: "", launch: "Open", folder: "Choose folder…", file: "Set up", guide: "Show how" };
  const tools = new Query(() => null, commands.tools);
  const offers = $derived(tools.data?.filter((offer) => offer.kind !== "merge") ?? []);
  const absent = $derived(offers.filter((offer) => !offer.isInstalled));
  let shown: { tool: Tool; guide: Guide } | null = $state.raw(null);

  async function use({ tool }: ToolOffer): Promise<void> {
    showNotes(await commands.exportTo(name, tool));
    const guide = await commands.guide(name, tool);
    shown = guide.steps.length ? { tool, guide } : null;
  }
</script>

<svelte:window onfocus={() => tools.refresh()} />

{#snippet row(offer: ToolOffer)}
  {const isOpen = $derived(shown?.tool === offer.tool)}
  {const verb = $derived(isOpen ? "Hide" : VERBS[offer.kind])}
  <li>
    <div class="line">
      <div class="grow">
        <strong>{offer.title}</strong>
        <p class="muted small">{offer.summary}</p>
      </div>
      <button class="button" aria-label="{offer.title}: {verb}" onclick={() => (isOpen ? (shown = null) : attempt(() => use(offer)))}>
        {verb}
      </button>
    </div>
    {#if shown && isOpen}
      <div class="guide stack tight">
        {#each shown.guide.steps as { text, code } (text)}
          <p>{text}</p>
          {#if code}<CodeBlock text={code} label="Copy" />{/if}
        {/each}
      </div>
    {/if}
  </li>
{/snippet}

<section class="card divided" aria-label="Tools">
  <h2>Tools</h2>
  <ul class="divided">
    {#each offers.filter((offer) => offer.isInstalled) as offer (offer.tool)}{@render row(offer)}{/each}
  </ul>
  {#if absent.length}
    <details class="divided">
      <summary class="muted"><span>Not found on this computer</span>: {absent.map((offer) => offer.title).join(", ")}</summary>
      <ul class="divided">
        {#each absent as offer (offer.tool)}{@render row(offer)}{/each}
      </ul>
    </details>
  {/if}
</section>

<style>
  h2,
  summary {
    padding: 12px 16px;
  }

  summary {
    cursor: pointer;
  }

  .guide {
    padding: 0 16px 14px;
  }
</style>
