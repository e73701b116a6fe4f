<script lang="ts">
  import Modal from "../../components/Modal.svelte";
  import type { Plan } from "../../lib/bindings";
  import PlanAction from "./PlanAction.svelte";

  const { plan, onclose }: { plan: Plan; onclose: () => void } = $props();
</script>

<Modal title="Plan for {plan.cluster}" wide onsubmit={onclose} {onclose}>
  {#each plan.actions as action, index (index)}<PlanAction {action} objectsShown />{/each}
  {#snippet footer()}<button class="button primary" data-first>Close</button>{/snippet}
</Modal>
