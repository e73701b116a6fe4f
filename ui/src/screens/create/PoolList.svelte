<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import Problems from "../../components/Problems.svelte";
  import type { PoolDraft, Problem } from "../../lib/bindings";
  import { problemsAt } from "../../lib/failure";
  import PoolCard from "./PoolCard.svelte";

  let { pools = $bindable(), problems }: { pools: PoolDraft[]; problems: Problem[] } = $props();

  function add(): void {
    let name = "worker";
    for (let number = 2; pools.some((pool) => pool.name === name); number++) name = `worker${number}`;
    pools.push({ name, count: "1", cores: "", memory: "", labels: [], taints: [] });
  }
</script>

<div class="stack tight">
  {#each pools as pool, index (pool)}
    <PoolCard
      bind:pool={() => pool, (edited) => (pools[index] = edited)}
      path="spec.nodePools[{index}]"
      {problems}
      onremove={() => pools.splice(index, 1)}
    />
  {/each}
  <Problems problems={problemsAt(problems, "spec.nodePools")} />
  <div class="row">
    <button type="button" class="button" onclick={add}><Plus size={14} />Add node pool</button>
    {#if pools.length === 0}<span class="muted small">Without pools, one node runs everything.</span>{/if}
  </div>
</div>
