<!-- Shows one ready pool and the state of its clusters. -->
<script lang="ts">
  import Menu from "../../components/controls/Menu.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import StatusLabel from "../../components/feedback/StatusLabel.svelte";
  import Steps from "../../components/feedback/Steps.svelte";
  import { commands, type MemberState, type Operation, type ReadyPoolView } from "../../lib/bindings";
  import { slowNow } from "../../lib/clock";
  import { counted, gibibytes } from "../../lib/format";
  import { Query } from "../../state/query.svelte";
  import { askToDelete, claim, edit } from "./actions";

  const { pool, isDetailed = false }: { pool: ReadyPoolView; isDetailed?: boolean } = $props();

  const STATE_LABELS: Record<MemberState, string> = {
    ready: "ready",
    building: "building",
    stale: "to be replaced",
    leaving: "being deleted",
    claimed: "claimed",
  };
  const { name, size, maxSize, spec, ready, members, trouble } = $derived(pool);
  const memory = new Query(() => [ready, slowNow()], () => commands.memoryHeld(name));
  const summary = $derived(
    Object.entries(STATE_LABELS)
      .map(([state, word]) => [members.filter((member) => member.state === state).length, word] as const)
      .filter(([count, word]) => count > 0 || word === STATE_LABELS.ready)
      .map(([count, word]) => `${count} ${word}`)
      .join(", "),
  );
  const terms = $derived([
    `Keeps ${counted(size, "cluster")}${maxSize ? `, ${maxSize} at most in all` : ""}`,
    spec.connection,
    spec.release,
    spec.docker.snapshot && `copies of the snapshot ${spec.docker.snapshot}`,
    ...spec.nodePools.map((nodes) => `${counted(nodes.count, "node")} in ${nodes.name}`),
    spec.ttl ? `deleted ${spec.ttl} after the claim` : "kept once claimed",
  ]);
  const builds = $derived(members.flatMap(({ state, operation }) => (state === "building" && operation ? [operation] : [])));
  const items = $derived([
    { label: "Edit…", run: () => edit(name) },
    { label: "Delete…", run: () => askToDelete(name), isDangerous: true },
  ]);

  function progress({ cluster, steps }: Operation): string {
    const index = steps.findIndex(({ status }) => status === "running");
    const step = steps[index];
    return step ? `${cluster} · ${step.name} (step ${index + 1} of ${steps.length})` : cluster;
  }
</script>

<section class="card padded stack tight" aria-label="Ready pool {name}">
  <div class="row">
    <h2 class="grow clip">{isDetailed ? name : `Ready pool “${name}”`}</h2>
    {#if memory.data}<span class="muted small">{gibibytes(memory.data)} GiB held</span>{/if}
    {#if isDetailed}
      <button class="button" aria-label="Claim from {name}" title={ready === 0 ? "No cluster is ready yet." : undefined} disabled={ready === 0} onclick={() => claim(name)}>Claim</button>
      <Menu label="More for {name}" {items} />
    {/if}
  </div>
  <p class="row">
    <span class="squares" aria-hidden="true">
      {#each { length: size }, index (index)}<span class={{ full: index < ready }}></span>{/each}
    </span>
    {summary}
  </p>
  {#if isDetailed}<p class="muted small">{terms.filter(Boolean).join(" · ")}</p>{/if}
  {#each builds as operation (operation.id)}
    <p class="small clip"><StatusLabel status="running" text={isDetailed ? `Building ${operation.cluster}` : progress(operation)} /></p>
    {#if isDetailed}<Steps {operation} />{/if}
  {/each}
  {#if trouble}<ErrorMessage error={trouble} tone="warn" />{/if}
</section>

<style>
  .squares {
    display: flex;
    flex-wrap: wrap;
    gap: 3px;
  }

  .squares span {
    width: 11px;
    height: 11px;
    border: 1px dashed var(--accent);
    border-radius: 3px;
  }

  .squares .full {
    border: 0;
    background: var(--good);
  }
</style>
