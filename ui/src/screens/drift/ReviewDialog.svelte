<!-- Shows the plan that undoes or accepts drift, applies a waiting change, repairs, or finishes work, and applies it. -->
<script lang="ts">
  import { untrack } from "svelte";
  import Modal from "../../components/controls/Modal.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import Problems from "../../components/feedback/Problems.svelte";
  import DataLossConsent from "../../components/plan/DataLossConsent.svelte";
  import PlanAction from "../../components/plan/PlanAction.svelte";
  import { commands, type Remedy } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import { Query } from "../../state/query.svelte";
  import { Submission } from "../../state/submission.svelte";

  const { name, initial }: { name: string; initial: Remedy } = $props();

  const LABELS: Record<Remedy, [title: string, verb: string]> = {
    restore: ["How to bring $ back to its spec", "Restore the spec"],
    accept: ["Accept the pools of $ as they are", "Accept into the spec"],
    follow: ["What its file would change in $", "Approve"],
    approve: ["The change to $ that waits on its hub", "Approve"],
    resume: ["What is left to do on $", "Resume"],
    repair: ["How to repair $", "Repair"],
  };
  let remedy = $state(untrack(() => initial));
  // The plan is not refreshed while the user reads it. If it has gone stale, the engine refuses it.
  const review = new Query(() => remedy, (asked) => commands.reviewRemedy(name, asked));
  const plan = $derived(review.isPending ? null : review.data?.plan);
  const actions = $derived(plan?.actions ?? []);
  const losesData = $derived(actions.some(({ impact }) => impact === "destructive"));
  const touchesPools = $derived(actions.some(({ change }) => "pool" in change));
  const isOnHub = $derived(app.overview?.clusters.some((cluster) => cluster.name === name && cluster.nameOnHub));
  let consentedPlan: string | null = $state(null);
  const hasConsent = $derived(plan?.id === consentedPlan);

  const close = (): void => app.closeDialog();
  const submission = new Submission(async () => {
    if (!plan) return;
    try {
      await commands.applyRemedy(name, remedy, { plan: plan.id, allowDataLoss: hasConsent, switchContext: false });
    } catch (error) {
      review.refresh();
      throw error;
    }
    close();
  });
  const blocker = $derived(submission.error ?? review.data?.obstacle ?? review.error);
</script>

<Modal title={LABELS[remedy][0].replace("$", name)} wide onsubmit={submission.send} onclose={close}>
  {#if blocker}<ErrorMessage error={blocker} boxed />{/if}
  <Problems problems={review.data?.problems ?? []} />
  {#each actions as action, index (index)}
    <PlanAction {action} objectsShown />
  {:else}
    {#if review.isPending || plan}<p class="muted">{plan ? "It matches its spec, so there is nothing to do." : "Planning…"}</p>{/if}
  {/each}
  {#each plan?.warnings ?? [] as message, index (index)}<ErrorMessage error={{ message, remedy: null }} tone="warn" />{/each}
  {#if plan?.billing && actions.length > 0}<p class="warn small">{plan.billing}</p>{/if}
  {#snippet footer()}
    {#if remedy === "restore" && touchesPools && !isOnHub}
      <button type="button" class="button" onclick={() => (remedy = "accept")}>Keep the pools as they are…</button>
    {/if}
    <span class="grow"></span>
    {#if plan && losesData}<DataLossConsent plan={plan.id} bind:consented={consentedPlan} />{/if}
    <button type="button" class="button" data-first onclick={close}>Not now</button>
    <button class={["button", losesData ? "danger" : "primary"]} disabled={actions.length === 0 || submission.isSending || (losesData && !hasConsent)}>
      {LABELS[remedy][1]}
    </button>
  {/snippet}
</Modal>
