<!-- Shows one cluster, in tabs. -->
<script lang="ts">
  import { Tabs } from "bits-ui";
  import { untrack } from "svelte";
  import Menu from "../../components/controls/Menu.svelte";
  import EmptyState from "../../components/feedback/EmptyState.svelte";
  import AddonList from "../../forms/addons/AddonList.svelte";
  import { commands, type Edit, type Fix, type Overview } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import { toast } from "../../state/toasts.svelte";
  import AccessTab from "../access/AccessTab.svelte";
  import AddonsTab from "../addons/AddonsTab.svelte";
  import AutoApplyChip from "../drift/AutoApplyChip.svelte";
  import FollowCard from "../drift/FollowCard.svelte";
  import { Editor } from "../editor/editor.svelte";
  import OptionsTab from "../editor/OptionsTab.svelte";
  import PlanPanel from "../editor/PlanPanel.svelte";
  import PoolsTab from "../editor/PoolsTab.svelte";
  import YamlTab from "../editor/YamlTab.svelte";
  import OperationList from "../history/OperationList.svelte";
  import WatchedImages from "../images/WatchedImages.svelte";
  import { hasKubeconfig, kubeconfigItems,  lifecycleItems, runningOperation, setRunning } from "../lifecycle/actions";
  import ClusterStatus from "../lifecycle/ClusterStatus.svelte";
  import NextAction from "../lifecycle/NextAction.svelte";
  import TimeLeft from "../lifecycle/TimeLeft.svelte";
  import SnapshotCard from "../snapshots/SnapshotCard.svelte";
  import FailingPods from "../workloads/FailingPods.svelte";
  import WorkloadsTab from "../workloads/WorkloadsTab.svelte";
  import OverviewTab from "./OverviewTab.svelte";
  import StatusBar from "./StatusBar.svelte";
  import { EDITOR_TABS, firstTab, tabsOf, type Tab } from "./tabs";

  const { overview, name, initialEdit, initialTab }: { overview: Overview; name: string; initialEdit?: Edit; initialTab?: Tab } = $props();

  const cluster = $derived(overview.clusters.find((cluster) => cluster.name === name));
  const running = $derived(cluster ? runningOperation(cluster) : null);
  const tabs = $derived(tabsOf(cluster));
  let tab: Tab = $state(untrack(() => initialTab ?? firstTab(initialEdit)));
  const isEditing = $derived(EDITOR_TABS.includes(tab));
  const editor = new Editor(
    () => cluster,
    () => isEditing,
    untrack(() => initialEdit),
  );
  $effect(() => {
    app.editedCluster = cluster && editor.hasUnappliedEdits ? name : null;
    return () => (app.editedCluster = null);
  });

  /** Shows the plan for a fix in the editor. Edits that are waiting there are shown instead of being replaced. */
  async function planFix(fix: Fix): Promise<void> {
    if (editor.hasUnappliedEdits) toast("Apply or discard these changes first.");
    else editor.form = await commands.draftWithFix(name, fix);
    tab = fix.action === "enable-load-balancers" ? "Ports and more" : "Node pools";
  }
</script>

<header class="screen-head">
  <button class="muted back" onclick={() => app.navigate({ screen: "clusters" })}>Clusters /</button>
  <h1 class="clip">{name}</h1>
  {#if cluster}
    <ClusterStatus {cluster} />
    <FailingPods {cluster} onclick={() => (tab = "Workloads")} />
    <AutoApplyChip {cluster} />
    <span class="muted grow clip">{[cluster.madeBy ? `Made by ${cluster.madeBy}` : cluster.runsOn, cluster.release, cluster.billing && "billed"].filter(Boolean).join(" · ")}</span>
    {#if cluster.expiresAt}<TimeLeft {cluster} />{/if}
    <NextAction {cluster}>
      {#if cluster.status === "ready" && cluster.canStop}
        <button class="button" onclick={() => setRunning(name, false)}>Stop</button>
      {/if}
    </NextAction>
    <Menu label="Kubeconfig" showsLabel items={kubeconfigItems(cluster)} />
    <Menu label="More for {name}" items={lifecycleItems(cluster)} />
  {/if}
</header>

{#if cluster}
  <Tabs.Root bind:value={tab} class="stack">
    <Tabs.List class="tabs">
      {#each tabs as title (title)}<Tabs.Trigger value={title}>{title}</Tabs.Trigger>{/each}
    </Tabs.List>
    <Tabs.Content value={tab} class="stack" tabindex={-1}>
      {#if tab === "Overview"}
        <OverviewTab {cluster} />
        {#if cluster.hasSnapshots}<SnapshotCard {cluster} />{/if}
        {#if hasKubeconfig(cluster) && !cluster.madeBy}<FollowCard {cluster} />{/if}
        <WatchedImages {name} />
      {:else if tab === "Workloads"}
        <WorkloadsTab {cluster} onplan={planFix} />
      {:else if tab === "Access"}
        <AccessTab {cluster} />
      {:else if tab === "History"}
        <OperationList cluster={name} />
      {:else}
        <div class="editor">
          <div class="stack">
            <div inert={running !== null}>
              {#if tab === "Add-ons"}
                {#if editor.form && editor.fitsForm}<AddonList bind:addons={editor.form.addons} problems={editor.problems.invalid} />{/if}
              {:else if tab === "YAML"}
                <YamlTab {editor} />
              {:else if tab === "Node pools"}
                <PoolsTab {editor} {cluster} />
              {:else}
                <OptionsTab {editor} {cluster} />
              {/if}
            </div>
            {#if tab === "Add-ons"}<AddonsTab {cluster} {editor} />{/if}
          </div>
          <PlanPanel {editor} {running} />
        </div>
      {/if}
    </Tabs.Content>
  </Tabs.Root>
  <StatusBar {cluster} />
{:else}
  <EmptyState title="This cluster is gone" text="What was done to it is kept below." />
  <OperationList cluster={name} />
{/if}

<style>
  .editor {
    display: grid;
    grid-template-columns: minmax(0, 1fr) clamp(270px, 34%, 360px);
    align-items: start;
    gap: 20px;
  }

  [inert] {
    opacity: 0.7;
  }

  .back {
    flex: none;
  }

  .back:hover {
    color: var(--accent);
  }
</style>
