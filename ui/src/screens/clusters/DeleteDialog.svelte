<script lang="ts">
  import Modal from "../../components/Modal.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import { commands } from "../../lib/bindings";
  import { Submission } from "../../lib/submission.svelte";

  const { name }: { name: string } = $props();

  const cluster = $derived(app.overview?.clusters.find((cluster) => cluster.name === name));
  const forget = $derived(cluster?.status === "unreachable");
  const exports = $derived(app.access?.exports.filter((made) => made.cluster === name && made.state !== "removed") ?? []);
  const close = (): void => void (app.question = null);
  const submission = new Submission(async () => {
    await commands.deleteCluster(name, forget);
    if (app.route.screen === "cluster") app.route = { screen: "clusters" };
    close();
  });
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
  {#if submission.failure}<Trouble trouble={submission.failure} boxed />{/if}
  {#snippet footer()}
    <button type="button" class="button" data-first onclick={close}>Keep it</button>
    <button class="button danger" disabled={submission.isSending}>{forget ? "Forget" : "Delete"} cluster</button>
  {/snippet}
</Modal>
