<!-- Lists what runs in a cluster. It watches only while it can be seen. -->
<script lang="ts">
  import { tick } from "svelte";
  import { SvelteMap } from "svelte/reactivity";
  import { Virtualizer } from "virtua/svelte";
  import EmptyState from "../../components/feedback/EmptyState.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type ClusterView, type ClusterWorkloads, type Error as ApiError, type Fix } from "../../lib/bindings";
  import { copyKubeconfig } from "../lifecycle/actions";
  import { hasKubeconfig } from "../lifecycle/actions";
  import { setWorkloads, type Detail } from "./context";
  import DetailPanel from "./DetailPanel.svelte";
  import NamespaceRow from "./NamespaceRow.svelte";
  import PodRow from "./PodRow.svelte";
  import { findPod, rowsOf } from "./rows";
  import ServiceRow from "./ServiceRow.svelte";
  import { subscribe } from "./subscribe";
  import WorkloadRow from "./WorkloadRow.svelte";

  const { cluster, onplan }: { cluster: ClusterView; onplan: (fix: Fix) => Promise<void> } = $props();

  const ROW_HEIGHT = 41;

  let workloads: ClusterWorkloads | null = $state.raw(null);
  let error: ApiError | null = $state.raw(null);
  let visibility = $state(document.visibilityState);
  let filter = $state("");
  let detail: Detail | null = $state.raw(null);
  let opener: Element | null = null;
  const isOpen = new SvelteMap<string, boolean>();

  const name = $derived(cluster.name);
  const runs = $derived(hasKubeconfig(cluster) && !["stopped", "stopping", "deleting", "missing"].includes(cluster.status));
  const rows = $derived(workloads ? rowsOf(workloads, { filter, isOpen }) : []);
  const isUnused = $derived.by(() => workloads?.namespaces.every(({ isSystem }) => isSystem));

  $effect(() => {
    if (!runs || visibility === "hidden") return;
    return subscribe(
      { open: () => commands.watchWorkloads(name), next: commands.nextWorkloads, close: commands.unwatchWorkloads },
      {
        onitem: (item) => {
          workloads = item;
          error = null;
        },
        onerror: (failure) => (error = failure),
      },
    );
  });

  setWorkloads({
    get cluster() {
      return cluster;
    },
    show: (shown) => {
      opener = document.activeElement;
      detail = shown;
    },
    plan: (fix) => onplan(fix),
  });

  async function closeDetail(): Promise<void> {
    detail = null;
    await tick();
    if (opener instanceof HTMLElement) opener.focus();
  }
</script>

<svelte:document bind:visibilityState={visibility} />

{#if !runs}
  <EmptyState title="{name} is not running" text="Its workloads show here while it runs." />
{:else if !workloads}
  <EmptyState title={error?.message ?? "Looking at its workloads…"} text={error?.remedy} />
{:else}
  <div class="layers">
    <!-- The list stays beneath a log, so that it is still scrolled to the same place afterwards. -->
    <div class={["stack tight", { covered: detail }]} inert={detail !== null}>
      {#if error}<ErrorMessage {error} tone="warn" boxed>This is how it was before that.</ErrorMessage>{/if}
      {#if isUnused}
        <p class="card padded row">
          <span class="grow"><strong>Nothing of yours runs here yet.</strong> <span class="muted">What you deploy shows up at once.</span></span>
          <button class="button" onclick={() => copyKubeconfig(name, "command")}>Use in shell</button>
        </p>
      {:else}
        <input class="filter" type="search" aria-label="Filter by name" placeholder="Filter by name" spellcheck="false" bind:value={filter} />
      {/if}
      <div class={["card surround", { stale: error }]}>
        <section class="list" aria-label="Workloads">
          <Virtualizer data={rows} getKey={({ key }) => key} itemSize={ROW_HEIGHT} as="ul" item="li">
            {#snippet children(row)}
              {#if row.is === "namespace"}
                <NamespaceRow {...row} ontoggle={() => isOpen.set(row.key, !row.isOpen)} />
              {:else if row.is === "workload"}
                <WorkloadRow {...row} ontoggle={() => isOpen.set(row.key, !row.isOpen)} />
              {:else if row.is === "pod"}
                <PodRow {...row} />
              {:else}
                <ServiceRow {...row} />
              {/if}
            {/snippet}
          </Virtualizer>
          {#if rows.length === 0}<p class="muted none">{filter ? "Nothing has that in its name." : "The cluster has no pods."}</p>{/if}
        </section>
      </div>
    </div>
    {#if detail}
      {#key detail}<DetailPanel {detail} pod={findPod(workloads, detail.object)} isVisible={visibility === "visible"} onclose={closeDetail} />{/key}
    {/if}
  </div>
{/if}

<style>
  /* It fills what the screen’s head, tabs and padding leave of the window. */
  .layers {
    display: grid;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    height: max(300px, 100 * var(--vh) - 146px);
  }

  .layers > :global(*) {
    grid-area: 1 / 1;
  }

  .covered {
    visibility: hidden;
  }

  input.filter {
    flex: none;
    max-width: 260px;
  }

  /* The padding keeps the list clear of the round corners. Clipping to those triples a frame’s time without a GPU. */
  .surround {
    display: flex;
    min-height: 0;
    padding: 4px;
  }

  .list {
    container-type: inline-size;
    flex: 1;
    overflow-y: auto;
  }

  /* The first row needs no line above it. */
  .list :global(ul) {
    margin-top: -1px;
  }

  .none {
    padding: 12px 16px;
  }
</style>
