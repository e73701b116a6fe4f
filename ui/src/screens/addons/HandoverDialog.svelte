<script lang="ts">
  import Diff from "../../components/Diff.svelte";
  import Modal from "../../components/Modal.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import { commands, type GitOpsExport } from "../../lib/bindings";
  import { Submission } from "../../lib/submission.svelte";
  import { tell } from "../../lib/toasts.svelte";

  const { name, handover }: { name: string; handover: GitOpsExport } = $props();

  let commit = $derived(handover.isInRepository);
  let push = $state(false);
  const close = (): void => void (app.question = null);
  const submission = new Submission(async () => {
    tell(await commands.handOver(name, { approved: handover.id, commit, push: commit && push, message: null }));
    close();
  });
</script>

<Modal title="Hand the add-ons of {name} over" wide onsubmit={submission.send} onclose={close}>
  <p class="muted wrap">Into {handover.folder}{handover.isInRepository ? "" : ", which is in no git repository"}.</p>
  {#if submission.failure}<Trouble trouble={submission.failure} boxed />{/if}
  {#each handover.notes as message, index (index)}<Trouble trouble={{ message, remedy: null }} tone="warn" />{/each}
  <div class="stack tight">
    {#each handover.changes as { file, diff } (file)}
      <Diff {diff} startsOpen={handover.changes.length <= 2}>{file}</Diff>
    {:else}
      <p>The files there are up to date.</p>
    {/each}
  </div>
  {#snippet footer()}
    {#if handover.isInRepository}
      <label class="row"><input type="checkbox" bind:checked={commit} />Commit</label>
      <label class="row"><input type="checkbox" bind:checked={push} disabled={!commit} />Push the branch</label>
    {/if}
    <span class="grow"></span>
    <button type="button" class="button" data-first onclick={close}>Cancel</button>
    <button class="button primary" disabled={submission.isSending}>Write the files</button>
  {/snippet}
</Modal>
