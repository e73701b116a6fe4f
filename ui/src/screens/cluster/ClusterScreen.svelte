<script lang="ts">
  import { Tabs } from "bits-ui";
  import Blank from "../../components/Blank.svelte";
  import Menu from "../../components/Menu.svelte";
  import Steps from "../../components/Steps.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import type { Overview } from "../../lib/bindings";
  import { askToDelete, kubeconfigItems, runningOperation } from "../clusters/actions";
  import ClusterStatus from "../clusters/ClusterStatus.svelte";
  import NextAction from "../clusters/NextAction.svelte";
  import OperationList from "../history/OperationList.svelte";
  import OverviewTab from "./OverviewTab.svelte";

  const { overview, name }: { overview: Overview; name: string } = $props();

  const TABS = ["Overview", "History"];
  let tab = $state("Overview");
  const cluster = $derived(overview.clusters.find((cluster) => cluster.name === name));
  const running = $derived(cluster && runningOperation(cluster));
</script>

<header class="screen-head">
  <button class="muted back" onclick={() => (app.route = { screen: "clusters" })}>Clusters /</button>
  <h1 class="clip">{name}</h1>
  {#if cluster}
    <ClusterStatus {cluster} />
    <span class="muted grow clip">{[cluster.runsOn, cluster.release].filter(Boolean).join(" · ")}</span>
    <NextAction {cluster} />
    <Menu label="Kubeconfig" worded items={kubeconfigItems(cluster)} />
    <Menu
      label="More for {name}"
      items={running ? [] : [{ label: "Delete…", run: () => askToDelete(name), isDangerous: true }]}
    />
  {/if}
</header>

{#if cluster}
  <Tabs.Root bind:value={tab} class="stack">
    <Tabs.List class="tabs">
      {#each TABS as title (title)}<Tabs.Trigger value={title}>{title}</Tabs.Trigger>{/each}
    </Tabs.List>
    {#if running}
      <section class="card padded"><Steps operation={running} /></section>
    {:else if cluster.trouble}
      <Trouble trouble={cluster.trouble} tone="warn" boxed />
    {/if}
    <Tabs.Content value={tab} class="stack" tabindex={-1}>
      {#if tab === "Overview"}
        <OverviewTab {cluster} />
      {:else}
        <OperationList cluster={name} />
      {/if}
    </Tabs.Content>
  </Tabs.Root>
{:else}
  <Blank title="This cluster is gone" text="What was done to it is kept below." />
  <OperationList cluster={name} />
{/if}

<style>
  .back {
    flex: none;
  }

  .back:hover {
    color: var(--accent);
  }
</style>
