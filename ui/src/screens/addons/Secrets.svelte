<!-- Lists the generated secrets, and reveals one when the user asks. -->
<script lang="ts">
  import { SvelteMap } from "svelte/reactivity";
  import CodeBlock from "../../components/controls/CodeBlock.svelte";
  import { commands, type GeneratedKey } from "../../lib/bindings";
  import { attempt } from "../../state/toasts.svelte";

  const { name, secrets }: { name: string; secrets: GeneratedKey[] } = $props();

  const revealed = new SvelteMap<string, string>();

  async function toggle(title: string, { addon, key }: GeneratedKey): Promise<void> {
    if (!revealed.delete(title)) revealed.set(title, await commands.revealSecret(name, addon, key));
  }
</script>

<section class="card padded stack tight" aria-label="Generated secrets">
  <h2>Generated secrets</h2>
  {#each secrets as secret (`${secret.addon}/${secret.key}`)}
    {const title = $derived(`${secret.addon}/${secret.key}`)}
    {const value = $derived(revealed.get(title))}
    {const verb = $derived(value === undefined ? "Show" : "Hide")}
    <div class="row">
      <span class="grow clip"><span class="muted">{secret.addon}/</span>{secret.key}</span>
      <button class="link" aria-label="{verb} {title}" onclick={() => attempt(() => toggle(title, secret))}>{verb}</button>
    </div>
    {#if value !== undefined}<CodeBlock text={value} label="Copy {title}" />{/if}
  {/each}
</section>
