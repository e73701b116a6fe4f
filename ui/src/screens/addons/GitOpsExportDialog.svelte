<!-- Shows the files that an export to GitOps would write, and writes them. -->
<script lang="ts">
  import Diff from "../../components/controls/Diff.svelte";
  import Modal from "../../components/controls/Modal.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type GitOpsExport } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import { Submission } from "../../state/submission.svelte";
  import { showNotes } from "../../state/toasts.svelte";

  const { name, plan }: { name: string; plan: GitOpsExport } = $props();

  let commit = $derived(plan.isInRepository);
  let push = $state(false);
  const close = (): void => app.closeDialog();
  const submission = new Submission(async () => {
    showNotes(await commands.exportToGitops(name, { approved: plan.id, commit, push: commit && push, message: null }));
    close();
  });
</script>

<Modal title="Hand the add-ons of {name} over" wide onsubmit={submission.send} onclose={close}>
  <p class="muted wrap">Into {plan.folder}{plan.isInRepository ? "" : ", which is in no git repository"}.</p>
  {#if submission.error}<ErrorMessage error={submission.error} boxed />{/if}
  {#each plan.notes as message, index (index)}<ErrorMessage error={{ message, remedy: null }} tone="warn" />{/each}
  <div class="stack tight">
    {#each plan.changes as { file, diff } (file)}
      <Diff {diff} startsOpen={plan.changes.length <= 2}>{file}</Diff>
    {:else}
      <p>The files there are up to date.</p>
    {/each}
  </div>
  {#snippet footer()}
    {#if plan.isInRepository}
      <label class="row"><input type="checkbox" bind:checked={commit} />Commit</label>
      <label class="row"><input type="checkbox" bind:checked={push} disabled={!commit} />Push the branch</label>
    {/if}
    <span class="grow"></span>
    <button type="button" class="button" data-first onclick={close}>Cancel</button>
    <button class="button primary" disabled={submission.isSending}>Write the files</button>
  {/snippet}
</Modal>
