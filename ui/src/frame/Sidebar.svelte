<!-- Lists the screens, and shows the current context and the state of Docker. -->
<script lang="ts">
  import icon from "../../../icons/icon.svg";
  import Meter from "../components/feedback/Meter.svelte";
  import StatusIcon from "../components/feedback/StatusIcon.svelte";
  import { gibibytes } from "../lib/format";
  import { shortcutText } from "../lib/shortcuts";
  import { app } from "../state/app.svelte";
  import { SCREENS } from "../state/routes";

  const { onsearch }: { onsearch: () => void } = $props();

  const current = $derived(app.route.screen === "cluster" ? "clusters" : app.route.screen);
  const failedChecks = $derived(app.diagnosis?.findings.filter((finding) => finding.level !== "ok").length ?? 0);
  const counts: Record<string, number | undefined> = $derived({
    clusters: app.overview?.clusters.length,
    "ready-pools": app.overview?.readyPools.reduce((sum, { ready }) => sum + ready, 0),
    snapshots: app.overview?.snapshots.length,
    doctor: failedChecks,
    settings: app.access?.exports.filter(({ state }) => state === "left-behind").length,
  });
</script>

<aside>
  <p class="row brand"><img src={icon} alt="" width="22" height="22" />Skerry</p>
  <nav class="grow" aria-label="Screens">
    {#each SCREENS as { screen, title } (screen)}
      <button aria-current={screen === current ? "page" : undefined} onclick={() => app.navigate({ screen })}>
        {title}
        {#if counts[screen]}<span class={{ warn: screen === "doctor" || screen === "settings" }}>{counts[screen]}</span>{/if}
      </button>
    {/each}
  </nav>
  <button class="row search muted" onclick={onsearch}><span class="grow">Commands</span><kbd>{shortcutText("k")}</kbd></button>
  {#if app.access}
    {const { trouble, currentContext } = $derived(app.access)}
    <button class="context small" title={currentContext} onclick={() => app.openDialog({ kind: "contexts" })}>
      <span class="muted">Current context</span>
      <strong class={["clip", { bad: trouble }]}>{trouble ? "Cannot be read" : (currentContext ?? "None")}</strong>
    </button>
  {/if}
  {#if app.diagnosis}
    {const { engine, memory } = $derived(app.diagnosis)}
    <div class="engine small muted">
      <p class="row">
        <span class="row {engine ? 'good' : 'bad'}"><StatusIcon shape={engine ? "full" : "cross"} /></span>
        {engine ?? "Docker is not available"}
      </p>
      {#if memory}
        <Meter value={memory.usedBytes} of={memory.totalBytes} label="Memory in use" />
        <p>{gibibytes(memory.usedBytes)} of {gibibytes(memory.totalBytes)} GiB in use</p>
      {/if}
    </div>
  {/if}
</aside>

<style>
  aside {
    display: flex;
    flex-direction: column;
    overflow-y: auto;
    padding: 16px 10px 22px;
    border-right: 1px solid var(--line);
    background: var(--side);
  }

  .brand {
    padding: 0 8px 16px;
    font-size: 15px;
    font-weight: 700;
  }

  nav button {
    display: flex;
    justify-content: space-between;
    width: 100%;
    margin-bottom: 2px;
    padding: 6px 10px;
    border-radius: 7px;
    color: var(--muted);
  }

  nav button:hover {
    color: var(--text);
  }

  nav button[aria-current] {
    background: var(--accent-soft);
    color: var(--accent);
    font-weight: 600;
  }

  .search {
    padding: 6px 10px;
    border-radius: 7px;
  }

  .context {
    display: grid;
    margin-bottom: 10px;
    padding: 6px 10px;
    border-radius: 7px;
  }

  .search:hover, .context:hover {
    background: var(--track);
  }

  .engine {
    display: grid;
    gap: 6px;
    padding: 0 10px;
  }

  .engine .row {
    gap: 5px;
  }
</style>
