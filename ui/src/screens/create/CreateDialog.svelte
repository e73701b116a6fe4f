<!-- Creates a cluster from a form, whose plan follows the input. -->
<script lang="ts">
  import { untrack } from "svelte";
  import Modal from "../../components/controls/Modal.svelte";
  import Notes from "../../components/feedback/Notes.svelte";
  import ValidationSummary from "../../components/feedback/ValidationSummary.svelte";
  import DiffDialog from "../../components/plan/DiffDialog.svelte";
  import SpecFields from "../../forms/spec/SpecFields.svelte";
  import { commands, type Draft } from "../../lib/bindings";
  import { sortProblems } from "../../lib/problems";
  import { app } from "../../state/app.svelte";
  import { Query, TYPING_DEBOUNCE_MS } from "../../state/query.svelte";
  import { Submission } from "../../state/submission.svelte";
  import { attempt } from "../../state/toasts.svelte";
  import { TemplatePools } from "./template-pools.svelte";

  interface Props {
    initial: Draft;
    notes?: string[];
    template?: string;
    /** The cluster whose spec the draft is a copy of. */
    original?: string;
  }

  const { initial, notes = [], template, original }: Props = $props();
  let draft: Draft = $state(untrack(() => initial));
  const templatePools = new TemplatePools(() => draft);
  untrack(() => templatePools.follow(template, initial));

  const hasInput = $derived(JSON.stringify(draft) !== JSON.stringify(initial));
  let switchContext = $state(false);
  let showsDiff = $state(false);

  const outages = $derived(app.overview?.outages.length);
  const review = new Query(
    () => ({ snapshot: $state.snapshot(draft), outages }),
    ({ snapshot }) => commands.reviewCreate(snapshot),
    TYPING_DEBOUNCE_MS,
  );
  const close = (): void => app.closeDialog();
  const submission = new Submission(async () => {
    try {
      await commands.createCluster($state.snapshot(draft), review.isPending ? null : (plan?.id ?? null), switchContext);
    } catch (error) {
      review.refresh();
      throw error;
    }
    close();
    if (app.editedCluster === null) app.navigate({ screen: "clusters" });
  });

  const alwaysSwitches = $derived(app.access?.settings.some(({ name, value }) => name === "new-clusters" && value === "use"));
  const plan = $derived(review.data?.plan);
  // These need their plan first, so that the user sees what is billed, or what a snapshot brings, before they click.
  const needsPlan = $derived(app.isManaged(draft.connection) || draft.docker.snapshot !== "");
  const canCreate = $derived(needsPlan ? plan && !review.isPending : plan || review.isPending);
  const problems = $derived(sortProblems(draft, review.data?.problems ?? []));
  // Problems in the spec are shown once, and the review has found the same ones.
  const submitError = $derived(submission.error?.problems.length && review.data?.problems.length ? null : submission.error);
  const blocker = $derived(review.data?.obstacle ?? review.error ?? submitError);

  $effect(() => {
    void $state.snapshot(draft);
    submission.error = null;
  });

  async function useTemplate(name: string): Promise<void> {
    const fresh = await commands.quickDraft(name);
    draft = { ...fresh, name: draft.name, labels: draft.labels, connection: fresh.connection || draft.connection };
    templatePools.follow(name, fresh);
  }
</script>

<Modal title={original ? `Duplicate ${original}` : "New cluster"} wide {hasInput} onsubmit={submission.send} onclose={close}>
  <Notes {notes} />
  {#if original}
    <p class="muted">The new cluster gets the spec of {original}, but not its workloads or data.</p>
  {:else if app.overview?.templates.length && notes.length === 0 && (template || !initial.docker.snapshot)}
    <div class="row templates small">
      <span class="muted">Start from</span>
      {#each app.overview.templates as { name } (name)}
        <button type="button" class="chip" onclick={() => attempt(() => useTemplate(name))}>{name}</button>
      {/each}
    </div>
  {/if}
  <SpecFields bind:draft problems={problems.invalid} hasLabels />
  {#if alwaysSwitches}
    <p class="muted">kubectl switches to it when it is ready, as your settings say.</p>
  {:else}
    <label class="row"><input type="checkbox" bind:checked={switchContext} />Switch kubectl to it when it is ready</label>
  {/if}
  {#snippet validation()}<ValidationSummary {problems} {blocker} warnings={plan?.warnings} isStale={review.isPending} />{/snippet}
  {#snippet footer()}
    {#if review.isPending || !plan}
      <p class="grow muted small" data-plan>{review.isPending ? "Planning…" : "It cannot be created yet, for the reason above."}</p>
    {:else if plan.billing}
      <p class="grow warn small" data-plan>{plan.billing}</p>
    {:else}
      <p class="grow muted small clip" data-plan>{plan.actions.find(({ change }) => change.type === "create")?.details.join(" · ")}</p>
    {/if}
    {#if plan && (draft.docker.snapshot || plan.actions.some(({ objects }) => objects.length > 0))}
      <button type="button" class="link" disabled={review.isPending} onclick={() => (showsDiff = true)}>Show the {draft.docker.snapshot ? "plan" : "objects"}</button>
    {/if}
    <button type="button" class="button" onclick={close}>Cancel</button>
    <button class="button primary" disabled={submission.isSending || !canCreate}>Create</button>
  {/snippet}
</Modal>
{#if showsDiff && plan}<DiffDialog {plan} onclose={() => (showsDiff = false)} />{/if}

<style>
  .templates {
    flex-wrap: wrap;
  }
</style>
