<!-- Saves a cluster as a snapshot, with a plan that follows the name. -->
<script lang="ts">
  import { untrack } from "svelte";
  import Field from "../../components/controls/Field.svelte";
  import Modal from "../../components/controls/Modal.svelte";
  import PlanReview from "../../components/plan/PlanReview.svelte";
  import { commands } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import { Query, TYPING_DEBOUNCE_MS } from "../../state/query.svelte";
  import { Submission } from "../../state/submission.svelte";

  const { name, proposed }: { name: string; proposed: string } = $props();

  let typed = $state(untrack(() => proposed));
  const snapshot = $derived(typed.trim());
  const review = new Query(() => snapshot, (asked) => commands.reviewSaveSnapshot(name, asked), TYPING_DEBOUNCE_MS);
  const plan = $derived(review.data?.plan);

  const close = (): void => app.closeDialog();
  const submission = new Submission(async () => {
    await commands.saveSnapshot(name, snapshot, review.isPending ? null : (plan?.id ?? null));
    close();
    // The cluster’s row shows the progress.
    if (app.route.screen === "snapshots") app.navigate({ screen: "clusters" });
  });
</script>

<Modal title="Save a snapshot of {name}" wide onsubmit={submission.send} onclose={close}>
  <Field label="Name">
    <input name="snapshot" data-first bind:value={typed} oninput={() => (submission.error = null)} aria-invalid={Boolean(review.data?.problems.length)} />
  </Field>
  <PlanReview review={review.data} error={review.error ?? submission.error} isStale={review.isPending} />
  {#snippet footer()}
    <button type="button" class="button" onclick={close}>Cancel</button>
    <button class="button primary" disabled={submission.isSending || !(plan || review.isPending)}>Save snapshot</button>
  {/snippet}
</Modal>
