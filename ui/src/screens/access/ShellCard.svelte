<!-- Shows the line that points one shell at the cluster. -->
<script lang="ts">
  import CodeBlock from "../../components/controls/CodeBlock.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type Shell } from "../../lib/bindings";
  import { Query } from "../../state/query.svelte";

  const { name }: { name: string } = $props();

  const SHELLS: [Shell, string][] = [["bash", "bash"], ["zsh", "zsh"], ["fish", "fish"], ["powershell", "PowerShell"]];
  let chosen: Shell | null = $state(null);
  const line = new Query(
    () => chosen,
    (shell) => commands.shellLine(name, shell),
  );
</script>

<section class="card padded stack tight" aria-label="One shell only">
  <div class="row">
    <h2 class="grow">One shell only</h2>
    {#each SHELLS as [shell, title] (shell)}
      <button class="chip" aria-pressed={line.data?.[0] === shell} onclick={() => (chosen = shell)}>{title}</button>
    {/each}
  </div>
  {#if line.data}<CodeBlock text={line.data[1]} label="Copy the command" />{/if}
  {#if line.error}<ErrorMessage error={line.error} boxed />{/if}
</section>

<style>
  .row {
    gap: 4px;
  }

  .chip[aria-pressed="true"] {
    background: var(--accent-soft);
    color: var(--accent);
  }
</style>
