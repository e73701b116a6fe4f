<!-- Asks whether to delete a cluster, or to forget one that cannot be reached. -->
<script lang="ts">
  import Modal from "../../components/controls/Modal.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import { Query } from "../../state/query.svelte";
  import { Submission } from "../../state/submission.svelte";

  const { name }: { name: string } = $props();

  const cluster = $derived(app.overview?.clusters.find((cluster) => cluster.name === name));
  const forget = $derived(cluster?.status === "unreachable");
  const exports = $derived(app.access?.exports.filter((exported) => exported.cluster === name && exported.state !== "removed") ?? []);
  const close = (): void => app.closeDialog();
  const account = $derived(app.connections.find((connection) => connection.isManaged && connection.name === cluster?.connection));
  const providers = new Query(() => null, commands.providers);
  // The settings that a connection cannot do without are those that say whose account it is.
  const identity = $derived(
    providers.data
      ?.find((provider) => provider.name === account?.provider)
      ?.settings.filter((setting) => setting.default === null && account?.settings[setting.key]) ?? [],
  );
  // The plan is made when the dialog opens, so a cluster that takes the name afterwards is not the one deleted.
  const plan = new Query(() => forget, (forgets) => commands.planDelete(name, forgets));
  const submission = new Submission(async () => {
    if (!plan.data || plan.isPending) return;
    await commands.deleteCluster(name, forget, plan.data.id);
    close();
    if (app.route.screen === "cluster" && app.route.name === name) {
      app.editedCluster = null;
      app.navigate({ screen: "clusters" });
    }
  });
  const isStale = $derived(submission.error?.code === "stale-plan");
  // A cluster that answers again would be deleted, which is not what the user is asked.
  const answersAgain = $derived(forget && plan.data?.actions.some(({ change }) => change.type !== "forget"));
  const error = $derived.by(() => {
    if (isStale) return { message: `${name} has changed or been replaced since you were asked.`, remedy: "Nothing was deleted. Look at it again first." };
    if (answersAgain) return { message: `${name} can be reached again.`, remedy: "It will show in a moment." };
    return submission.error ?? plan.error;
  });
  void app.refreshConnections();
</script>

<Modal title="{forget ? 'Forget' : 'Delete'} {name}?" onsubmit={submission.send} onclose={close}>
  {#if forget}
    <p>
      It cannot be reached, so its nodes cannot be removed{cluster?.isManaged ? ", and may still be billed" : ""}. If that
      is for good, Skerry can drop the cluster’s record and keys.
    </p>
  {:else if cluster?.madeBy}
    <p><strong>It was made by {cluster.madeBy}, not by Skerry.</strong> Its nodes, workloads and volume data go for good.</p>
  {:else}
    <p>Its nodes, workloads and volume data go for good. Its history stays.</p>
  {/if}
  {#if cluster?.nameOnHub}
    <p class="wrap">
      It is on the hub <strong>{cluster.connection}</strong>, where others may be using it.
      {#if cluster.createdBy}It was made by <strong>{cluster.createdBy}</strong>.{/if}
    </p>
  {:else if cluster?.isManaged}
    <p class="wrap">
      It runs on {cluster.runsOn}, in the account of the connection <strong>{cluster.connection}</strong>.
      {#each identity as { key, label } (key)}<br /><span class="muted small">{label}: {account?.settings[key]}</span>{/each}
    </p>
  {/if}
  {#if exports.length}
    <div class="stack tight">
      <p>It is also withdrawn from these, which then fall back to another context or to none:</p>
      <ul class="small wrap">
        {#each exports as { tool, title, path } (tool + path)}
          <li>{title} {#if tool !== "container"}<span class="muted">{path}</span>{/if}</li>
        {/each}
      </ul>
    </div>
  {/if}
  {#if error}<ErrorMessage {error} boxed />{/if}
  {#snippet footer()}
    {#if plan.isPending}<p class="grow muted small">Looking at the cluster…</p>{/if}
    <button type="button" class="button" data-first onclick={close}>Keep it</button>
    <button class="button danger" disabled={submission.isSending || plan.isPending || !plan.data || isStale || answersAgain}>
      {forget ? "Forget" : "Delete"} cluster
    </button>
  {/snippet}
</Modal>
