<!-- Asks whether Skerry should manage a cluster that it did not create. -->
<script lang="ts">
  import { untrack } from "svelte";
  import Field from "../../components/controls/Field.svelte";
  import Modal from "../../components/controls/Modal.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type UnmanagedCluster } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import { Submission } from "../../state/submission.svelte";

  const { connection, cluster }: { connection: string; cluster: UnmanagedCluster } = $props();

  let name = $state(untrack(() => cluster.suggestedName));
  const close = (): void => app.closeDialog();
  const submission = new Submission(async () => {
    await commands.adopt(connection, cluster.handle, name);
    app.navigate({ screen: "clusters" });
    close();
  });
</script>

<Modal title="Adopt {cluster.name}?" onsubmit={submission.send} onclose={close}>
  <p>It gets two labels that mark it as Skerry’s, and nothing else changes. From then on, deleting it here deletes it for good.</p>
  {#if cluster.isClaimed}<p class="warn">Another Skerry manages it now, and will lose it.</p>{/if}
  {#each cluster.warnings as warning (warning)}<p class="warn">{warning}</p>{/each}
  <Field label="Its name in Skerry"><input name="cluster-name" data-first bind:value={name} /></Field>
  {#if submission.error}<ErrorMessage error={submission.error} boxed />{/if}
  {#snippet footer()}
    <button type="button" class="button" onclick={close}>Cancel</button>
    <button class="button primary" disabled={submission.isSending}>Adopt</button>
  {/snippet}
</Modal>
