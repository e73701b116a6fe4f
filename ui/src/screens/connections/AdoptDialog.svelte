<script lang="ts">
  import { untrack } from "svelte";
  import Field from "../../components/Field.svelte";
  import Modal from "../../components/Modal.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import { commands, type UnmanagedCluster } from "../../lib/bindings";
  import { Submission } from "../../lib/submission.svelte";

  const { connection, stranger }: { connection: string; stranger: UnmanagedCluster } = $props();

  let name = $state(untrack(() => stranger.suggestedName));
  const close = (): void => void (app.question = null);
  const submission = new Submission(async () => {
    await commands.adopt(connection, stranger.handle, name);
    app.route = { screen: "clusters" };
    close();
  });
</script>

<Modal title="Adopt {stranger.name}?" onsubmit={submission.send} onclose={close}>
  <p>It gets two labels that mark it as Skerry’s, and nothing else changes. From then on, deleting it here deletes it for good.</p>
  {#if stranger.isClaimed}<p class="warn">Another Skerry manages it now, and will lose it.</p>{/if}
  {#each stranger.warnings as warning (warning)}<p class="warn">{warning}</p>{/each}
  <Field label="Its name in Skerry"><input name="cluster-name" data-first bind:value={name} /></Field>
  {#if submission.failure}<Trouble trouble={submission.failure} boxed />{/if}
  {#snippet footer()}
    <button type="button" class="button" onclick={close}>Cancel</button>
    <button class="button primary" disabled={submission.isSending}>Adopt</button>
  {/snippet}
</Modal>
