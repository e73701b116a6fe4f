<!-- Says whether the user's kubeconfig holds the cluster, and merges it. -->
<script lang="ts">
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import StatusIcon from "../../components/feedback/StatusIcon.svelte";
  import { commands, type Access, type ClusterView } from "../../lib/bindings";
  import { Submission } from "../../state/submission.svelte";

  const { cluster, access }: { cluster: ClusterView; access: Access } = $props();

  const context = $derived(access.contexts.find((context) => context.cluster === cluster.name && !context.flaw));
  const isCurrent = $derived(context !== undefined && context.name === access.currentContext);
  let switchContext = false;
  const submission = new Submission(() => commands.merge(cluster.name, switchContext));
  const error = $derived(access.trouble ?? (isCurrent ? null : submission.error));

  function merge(andSwitch: boolean): void {
    switchContext = andSwitch;
    void submission.send();
  }
</script>

<section class="card padded stack tight" aria-label="Your kubeconfig">
  <div class="row">
    <h2>Your kubeconfig</h2>
    <span class="muted small clip" title={access.files.join("\n")}>{access.files.join(", ")}</span>
  </div>
  {#if !access.trouble}
    <p class="row wrap">
      <span class="row {isCurrent ? 'good' : 'muted'}"><StatusIcon shape={isCurrent ? "full" : context ? "tick" : "ring"} /></span>
      <span>
        {#if !isCurrent}{context ? `It holds this cluster as ${context.name}.` : "It does not hold this cluster."}{/if}
        {#if access.currentContext}kubectl points at <strong>{access.currentContext}</strong>.{:else}kubectl has no current context.{/if}
      </span>
    </p>
  {/if}
  {#if error}<ErrorMessage {error} boxed />{/if}
  {#if !isCurrent && !access.trouble}
    <div class="row">
      <button class="button primary" disabled={submission.isSending} onclick={() => merge(true)}>Switch kubectl to it</button>
      {#if !context}
        <button class="button" disabled={submission.isSending} onclick={() => merge(false)}>Add without switching</button>
      {/if}
    </div>
  {/if}
</section>

<style>
  h2 {
    flex: none;
  }
</style>
