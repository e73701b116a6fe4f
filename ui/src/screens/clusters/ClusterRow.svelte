<script lang="ts">
  import Menu, { type MenuItem } from "../../components/Menu.svelte";
  import Steps from "../../components/Steps.svelte";
  import { app } from "../../lib/app.svelte";
  import type { ClusterView } from "../../lib/bindings";
  import { labelTexts } from "../../lib/format";
  import Attention from "../oversight/Attention.svelte";
  import AutoApplyChip from "../oversight/AutoApplyChip.svelte";
  import { copyKubeconfig, kubeconfigItems, lifeItems, runningOperation } from "./actions";
  import ClusterStatus from "./ClusterStatus.svelte";
  import ClusterTrouble from "./ClusterTrouble.svelte";
  import NextAction from "./NextAction.svelte";
  import NodeSquares from "./NodeSquares.svelte";
  import TimeLeft from "./TimeLeft.svelte";

  const { cluster }: { cluster: ClusterView } = $props();

  const running = $derived(runningOperation(cluster));
  const open = (): void => void (app.route = { screen: "cluster", name: cluster.name });
  const items: MenuItem[] = $derived([
    { label: "Open", run: open },
    ...kubeconfigItems(cluster),
    ...lifeItems(cluster),
  ]);
  const remark = $derived(
    cluster.madeBy ? `Made by ${cluster.madeBy}` : (cluster.billing ?? (labelTexts(cluster.labels).join(", ") || cluster.context)),
  );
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
    <ClusterStatus {cluster} />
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
    <div class="beneath"><ClusterTrouble {cluster} /></div>
  {:else if cluster.drift.length > 0 || cluster.following?.pending || cluster.following?.trouble}
    <div class="beneath"><Attention {cluster} /></div>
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

  .name:hover strong {
    color: var(--accent);
  }
</style>
