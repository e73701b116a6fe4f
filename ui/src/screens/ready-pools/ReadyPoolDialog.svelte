<script lang="ts">
  import { untrack } from "svelte";
  import Field from "../../components/Field.svelte";
  import Modal from "../../components/Modal.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import { commands, type Draft } from "../../lib/bindings";
  import { Query, TYPING_PAUSE_MS } from "../../lib/query.svelte";
  import { Submission } from "../../lib/submission.svelte";
  import SpecFields from "../create/SpecFields.svelte";

  const { initial }: { initial: Draft } = $props();
  let draft: Draft = $state(untrack(() => initial));

  const review = new Query(() => $state.snapshot(draft), commands.reviewCreate, TYPING_PAUSE_MS);
  const plan = $derived(review.answer?.plan);
  const action = $derived(plan?.actions[0]);
  const problems = $derived((review.answer?.problems ?? []).map((it) => ({ ...it, field: it.field.replace("spec.cluster.", "spec.") })));
  const close = (): void => void (app.question = null);
  const submission = new Submission(async () => {
    if (!plan || review.isPending) return;
    await commands.saveReadyPool($state.snapshot(draft), plan.id);
    app.route = { screen: "ready-pools" };
    close();
  });
  const obstacle = $derived(review.answer?.obstacle ?? review.failure ?? submission.failure);
</script>

<Modal title="Ready pool" wide onsubmit={submission.send} onclose={close}>
  {#if draft.stock}
    <div class="sizes">
      <Field label="Clusters to keep ready"><input name="size" inputmode="numeric" bind:value={draft.stock.size} /></Field>
      <Field label="At most, with claimed ones">
        <input name="max-size" inputmode="numeric" bind:value={draft.stock.maxSize} placeholder="no limit" />
      </Field>
    </div>
  {/if}
  <SpecFields bind:draft {problems} hasLabels />
  {#if obstacle}<Trouble trouble={obstacle} boxed />{/if}
  {#each plan?.warnings ?? [] as message (message)}<Trouble trouble={{ message, remedy: null }} tone="warn" boxed />{/each}
  {#snippet footer()}
    <p class={["grow small", plan?.billing ? "warn" : "muted"]}>
      {[action?.summary, ...(action?.details ?? []), plan?.billing].filter(Boolean).join(" · ")}
    </p>
    <button type="button" class="button" onclick={close}>Cancel</button>
    <button class="button primary" disabled={!action || review.isPending || submission.isSending}>Save</button>
  {/snippet}
</Modal>

<style>
  .sizes {
    display: grid;
    grid-template-columns: repeat(3, minmax(0, 1fr));
    gap: 12px;
  }
</style>
