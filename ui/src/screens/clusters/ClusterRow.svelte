<!-- Shows one cluster in the list. -->
<script lang="ts">
  import Menu, { type MenuItem } from "../../components/controls/Menu.svelte";
  import Steps from "../../components/feedback/Steps.svelte";
  import type { ClusterView } from "../../lib/bindings";
  import { labelTexts } from "../../lib/format";
  import { app } from "../../state/app.svelte";
  import AutoApplyChip from "../drift/AutoApplyChip.svelte";
  import DriftNotice from "../drift/DriftNotice.svelte";
  import { copyKubeconfig, kubeconfigItems, lifecycleItems, runningOperation } from "../lifecycle/actions";
  import ClusterError from "../lifecycle/ClusterError.svelte";
  import ClusterStatus from "../lifecycle/ClusterStatus.svelte";
  import NextAction from "../lifecycle/NextAction.svelte";
  import TimeLeft from "../lifecycle/TimeLeft.svelte";
  import FailingPods from "../workloads/FailingPods.svelte";
  import NodeSquares from "./NodeSquares.svelte";

  const { cluster }: { cluster: ClusterView } = $props();

  const running = $derived(runningOperation(cluster));
  const open = (): void => app.navigate({ screen: "cluster", name: cluster.name });
  const items: MenuItem[] = $derived([
    { label: "Open", run: open },
    ...kubeconfigItems(cluster),
    ...lifecycleItems(cluster),
  ]);
  const maker = $derived(cluster.madeBy ?? cluster.createdBy);
  const remark = $derived(maker ? `Made by ${maker}` : (cluster.billing ?? (labelTexts(cluster.labels).join(", ") || cluster.context)));
  // An outage of the whole connection is shown once, above the list.
  const isOutage = $derived(app.overview?.outages.some((outage) => outage.message === cluster.trouble?.message));
</script>

<li data-cluster={cluster.name}>
  <div class="columns">
    <button class="name" onclick={open}>
      <span class="row">
        <strong class="clip">{cluster.name}</strong>
        {#if cluster.billing}<span class="chip warn" title={cluster.billing}>billed</span>{/if}
        {#if app.access?.currentCluster === cluster.name}<span class="chip">current</span>{/if}
      </span>
      <span class="row"><AutoApplyChip {cluster} /><span class="muted small clip">{remark}</span></span>
    </button>
    <span class="health">
      <ClusterStatus {cluster} />
      <FailingPods {cluster} onclick={() => app.navigate({ screen: "cluster", name: cluster.name, tab: "Workloads" })} />
    </span>
    <span class="optional clip" title={cluster.connection}>{cluster.runsOn}</span>
    <span class="optional">{cluster.release ?? "–"}</span>
    <NodeSquares {cluster} />
    <TimeLeft {cluster} />
    <span class="row actions">
      <NextAction {cluster}>
        {#if cluster.status === "ready" || cluster.status === "waiting-for-network"}
          <button class="button" onclick={() => copyKubeconfig(cluster.name, "command")}>Use in shell</button>
        {/if}
      </NextAction>
      <Menu label="More for {cluster.name}" {items} />
    </span>
  </div>
  {#if running}
    <div class="beneath"><Steps operation={running} /></div>
  {:else if cluster.trouble && !isOutage}
    <div class="beneath"><ClusterError {cluster} /></div>
  {:else if cluster.drift.length > 0 || cluster.pending || cluster.following?.pending || cluster.following?.trouble}
    <div class="beneath"><DriftNotice {cluster} /></div>
  {/if}
</li>

<style>
  .name {
    display: grid;
    min-width: 0;
  }

  .name .row {
    min-width: 0;
  }

  .health {
    display: grid;
    justify-items: start;
  }

  .name:hover strong {
    color: var(--accent);
  }
</style>
