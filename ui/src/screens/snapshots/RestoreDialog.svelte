<!-- Takes a cluster back to a snapshot. It opens on one of the two, and proposes the other only if they belong together. -->
<script lang="ts">
  import { untrack } from "svelte";
  import Field from "../../components/controls/Field.svelte";
  import Modal from "../../components/controls/Modal.svelte";
  import DataLossConsent from "../../components/plan/DataLossConsent.svelte";
  import PlanReview from "../../components/plan/PlanReview.svelte";
  import { commands, type Review } from "../../lib/bindings";
  import { slowNow } from "../../lib/clock";
  import { choiceLabel, usable } from "../../lib/snapshots";
  import { app } from "../../state/app.svelte";
  import { Query } from "../../state/query.svelte";
  import { Submission } from "../../state/submission.svelte";
  import { clustersThatCan } from "./actions";

  const given: { name?: string; snapshot?: string } = $props();

  // The choices stay as they were, so that none goes from under the user. The engine refuses one that no longer holds.
  const snapshots = untrack(() => usable(app.overview?.snapshots));
  const clusters = untrack(() => clustersThatCan("restore-snapshot"));
  let snapshot = $state(untrack(() => given.snapshot ?? snapshots.find(({ cluster }) => cluster === given.name)?.name ?? ""));
  const source = untrack(() => snapshots.find(({ name }) => name === snapshot)?.cluster);
  let name = $state(untrack(() => given.name ?? clusters.find((cluster) => cluster === source) ?? ""));

  const ask = async ([name, snapshot]: readonly [string, string]): Promise<Review | null> =>
    name && snapshot ? commands.reviewRestoreSnapshot(name, snapshot) : null;
  const review = new Query(() => [name, snapshot] as const, ask);
  const plan = $derived(review.isPending ? null : review.data?.plan);
  let consentedPlan: string | null = $state(null);
  const hasConsent = $derived(plan?.id === consentedPlan);

  const close = (): void => app.closeDialog();
  const submission = new Submission(async () => {
    if (!plan) return;
    try {
      await commands.restoreSnapshot(name, snapshot, { plan: plan.id, allowDataLoss: hasConsent, switchContext: false });
    } catch (error) {
      review.refresh();
      throw error;
    }
    close();
    // The cluster’s row shows the progress.
    if (app.route.screen === "snapshots") app.navigate({ screen: "clusters" });
  });
  const clearError = (): void => void (submission.error = null);
</script>

<Modal title={given.name ? `Restore ${given.name} from a snapshot` : `Restore a cluster from ${snapshot}`} wide onsubmit={submission.send} onclose={close}>
  {#if given.name}
    <Field label="Snapshot">
      <select name="snapshot" bind:value={snapshot} onchange={clearError}>
        <option value="" disabled>{snapshots.length > 0 ? "Choose a snapshot" : "There is no snapshot yet"}</option>
        {#each snapshots as choice (choice.name)}<option value={choice.name}>{choiceLabel(choice, slowNow())}</option>{/each}
      </select>
    </Field>
  {:else}
    <Field label="Cluster">
      <select name="cluster" bind:value={name} onchange={clearError}>
        <option value="" disabled>Choose a cluster</option>
        {#each clusters as cluster (cluster)}<option>{cluster}</option>{/each}
      </select>
    </Field>
  {/if}
  {#if name && snapshot}<PlanReview review={review.data} error={review.error ?? submission.error} isStale={review.isPending} />{/if}
  {#snippet footer()}
    {#if plan}<DataLossConsent plan={plan.id} bind:consented={consentedPlan} />{/if}
    <button type="button" class="button" data-first onclick={close}>Cancel</button>
    <button class="button danger" disabled={!hasConsent || submission.isSending}>Restore</button>
  {/snippet}
</Modal>
