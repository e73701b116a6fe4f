<!-- Shows a plan with the diffs of all its objects. -->
<script lang="ts">
  import type { Plan } from "../../lib/bindings";
  import Modal from "../controls/Modal.svelte";
  import PlanAction from "./PlanAction.svelte";

  const { plan, onclose }: { plan: Plan; onclose: () => void } = $props();
</script>

<Modal title="Plan for {plan.cluster}" wide onsubmit={onclose} {onclose}>
  {#each plan.actions as action, index (index)}<PlanAction {action} objectsShown />{/each}
  {#snippet footer()}<button class="button primary" data-first>Close</button>{/snippet}
</Modal>
