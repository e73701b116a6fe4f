<!-- Tells the user of drift, or of a change on a hub or in a followed file that waits or cannot be applied. -->
<script lang="ts">
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import type { ClusterView } from "../../lib/bindings";
  import { asClause } from "../../lib/format";
  import { app } from "../../state/app.svelte";

  const { cluster, boxed = false }: { cluster: ClusterView; boxed?: boolean } = $props();

  const { name, connection, drift, following, pending } = $derived(cluster);
</script>

{#if pending}
  {const remedy = $derived(`It would ${asClause(pending.actions)}.`)}
  <ErrorMessage error={{ message: `A change on ${connection} waits for approval.`, remedy }} tone="warn" {boxed}>
    <button class="link" onclick={() => app.review(name, "approve")}>Review…</button>
  </ErrorMessage>
{:else if following?.trouble}
  <ErrorMessage error={{ ...following.trouble, message: `Its spec file cannot be applied. ${following.trouble.message}` }} tone="warn" {boxed} />
{:else if following?.pending}
  {const { actions, reason } = $derived(following.pending)}
  {const remedy = $derived(`It would ${asClause(actions)}.${reason ? ` Auto-apply leaves it to you, since ${reason}.` : ""}`)}
  <ErrorMessage error={{ message: "A change in its file waits for your approval.", remedy }} tone="warn" {boxed}>
    <button class="link" onclick={() => app.review(name, "follow")}>Review…</button>
  </ErrorMessage>
{:else if drift.length > 0 && !cluster.trouble}
  <ErrorMessage error={{ message: "It has drifted from its spec.", remedy: `Restoring it would ${asClause(drift)}.` }} tone="warn" {boxed}>
    <button class="link" onclick={() => app.review(name, "restore")}>Review…</button>
  </ErrorMessage>
{/if}
