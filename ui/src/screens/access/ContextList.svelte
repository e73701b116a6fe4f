<!-- Lists the contexts in the user's kubeconfig, and switches between them. -->
<script lang="ts">
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type Access } from "../../lib/bindings";
  import { Submission } from "../../state/submission.svelte";

  const { access, onswitch }: { access: Access; onswitch?: () => void } = $props();

  let wanted = "";
  const submission = new Submission(() => commands.switchContext(wanted).then(onswitch));
  const error = $derived(access.trouble ?? submission.error);

  function switchTo(name: string): void {
    wanted = name;
    void submission.send();
  }
</script>

<section class="card divided" aria-label="Contexts">
  <header>
    <h2>Contexts in your kubeconfig</h2>
    <p class="muted small wrap">{access.files.join(", ")}</p>
    {#if error}<ErrorMessage {error} />{/if}
  </header>
  {#each access.contexts as { name, cluster, flaw } (name)}
    <div class="line">
      <div class="grow wrap">
        <strong>{name}</strong>
        {#if cluster}<span class="muted">Skerry’s cluster {cluster}</span>{/if}
        {#if flaw}<span class="warn">{flaw}</span>{/if}
      </div>
      {#if name === access.currentContext}
        <span class="chip">current</span>
      {:else if !flaw}
        <button type="button" class="button" aria-label="Switch to {name}" onclick={() => switchTo(name)}>Switch</button>
      {/if}
    </div>
  {:else}
    {#if !access.trouble}<p class="line muted">There are none. Add a cluster on its Access tab.</p>{/if}
  {/each}
</section>

<style>
  header {
    padding: 12px 16px;
  }
</style>
