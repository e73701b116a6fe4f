<!-- Shows the plan of a review with its warnings, or the reasons why there is none. -->
<script lang="ts">
  import type { Error as ApiError, Review } from "../../lib/bindings";
  import ErrorMessage from "../feedback/ErrorMessage.svelte";
  import Problems from "../feedback/Problems.svelte";
  import PlanAction from "./PlanAction.svelte";

  interface Props {
    review: Review | null;
    /** Why the review could not be made, or its plan not be started. */
    error: ApiError | null;
    /** Whether the input has changed since the review was made. */
    isStale: boolean;
  }

  const { review, error, isStale }: Props = $props();

  const problems = $derived(review?.problems ?? []);
  // An error that lists problems has found the same ones as the review.
  const blocker = $derived(review?.obstacle ?? (error?.problems.length && problems.length ? null : error));
</script>

<div class={["stack", { stale: isStale }]} aria-busy={isStale}>
  {#if blocker}<ErrorMessage error={blocker} boxed />{/if}
  <Problems {problems} />
  {#each review?.plan?.actions ?? [] as action, index (index)}<PlanAction {action} />{/each}
  {#each review?.plan?.warnings ?? [] as message, index (index)}<ErrorMessage error={{ message, remedy: null }} tone="warn" />{/each}
  {#if isStale && !review}<p class="muted">Planning…</p>{/if}
</div>
