<!-- Lays out the window: the sidebar, the current screen, and the dialogs and toasts above them. -->
<script lang="ts">
  import EmptyState from "./components/feedback/EmptyState.svelte";
  import Dialogs from "./frame/Dialogs.svelte";
  import { openPalette, runShortcut } from "./frame/palette/entries";
  import Sidebar from "./frame/Sidebar.svelte";
  import Toast from "./frame/Toast.svelte";
  import ClusterScreen from "./screens/cluster/ClusterScreen.svelte";
  import ClustersScreen from "./screens/clusters/ClustersScreen.svelte";
  import ConnectionsScreen from "./screens/connections/ConnectionsScreen.svelte";
  import DoctorScreen from "./screens/doctor/DoctorScreen.svelte";
  import HistoryScreen from "./screens/history/HistoryScreen.svelte";
  import ReadyPoolsScreen from "./screens/ready-pools/ReadyPoolsScreen.svelte";
  import SettingsScreen from "./screens/settings/SettingsScreen.svelte";
  import SnapshotsScreen from "./screens/snapshots/SnapshotsScreen.svelte";
  import TemplatesScreen from "./screens/templates/TemplatesScreen.svelte";
  import { app } from "./state/app.svelte";
  import { followAppearance } from "./state/appearance.svelte";

  void app.connect();
  followAppearance();

  // What the doctor finds changes when work ends, and when Docker comes or goes.
  const diagnosisTrigger = $derived(`${app.overview?.endedOperations} ${app.overview?.outages.length}`);
  $effect(() => {
    void diagnosisTrigger;
    void app.diagnose();
  });

  function startAtTop(main: HTMLElement): void {
    void app.route;
    main.scrollTop = 0;
  }
</script>

<svelte:window onfocus={() => app.diagnose()} onkeydown={runShortcut} />

<div class="frame">
  <Sidebar onsearch={openPalette} />
  <main class="stack" {@attach startAtTop}>
    {#if app.route.screen === "doctor"}
      <DoctorScreen />
    {:else if app.route.screen === "manual"}
      {const { page, section } = $derived(app.route)}
      {#await import("./screens/manual/ManualScreen.svelte") then { default: ManualScreen }}<ManualScreen {page} {section} />{/await}
    {:else if app.fatalError}
      <EmptyState title={app.fatalError.message} text="{app.fatalError.remedy ?? ''} Then open Skerry again." />
    {:else if !app.overview}
      <EmptyState title="Looking for clusters…" />
    {:else if app.route.screen === "cluster"}
      {#key app.route}<ClusterScreen overview={app.overview} name={app.route.name} initialEdit={app.route.edit} initialTab={app.route.tab} />{/key}
    {:else if app.route.screen === "history"}
      <HistoryScreen open={app.route.open} />
    {:else if app.route.screen === "ready-pools"}
      <ReadyPoolsScreen pools={app.overview.readyPools} />
    {:else if app.route.screen === "connections"}
      <ConnectionsScreen />
    {:else if app.route.screen === "settings"}
      <SettingsScreen />
    {:else if app.route.screen === "snapshots"}
      <SnapshotsScreen snapshots={app.overview.snapshots} />
    {:else if app.route.screen === "templates"}
      <TemplatesScreen templates={app.overview.templates} />
    {:else}
      <ClustersScreen overview={app.overview} />
    {/if}
  </main>
</div>

<Dialogs />
<Toast />

<style>
  .frame {
    display: grid;
    grid-template-columns: clamp(168px, 16%, 200px) minmax(0, 1fr);
    /* Screens ask this for their width, since a media query knows nothing of the page's zoom. */
    container: frame / inline-size;
    height: calc(100 * var(--vh));
  }

  main {
    overflow-y: auto;
    padding: 20px 28px 28px;
    /* An element that gets the focus scrolls clear of a cluster’s status bar. */
    scroll-padding-bottom: calc(25 * var(--vh));
  }

  main > :global(*) {
    flex: none;
  }
</style>
