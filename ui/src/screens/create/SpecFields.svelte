<!-- The fields of a spec, for a cluster and for a template alike. -->
<script lang="ts">
  import Field from "../../components/Field.svelte";
  import Problems from "../../components/Problems.svelte";
  import { app } from "../../lib/app.svelte";
  import { commands, type Draft, type Problem } from "../../lib/bindings";
  import { problemsAt } from "../../lib/failure";
  import { Query } from "../../lib/query.svelte";
  import PoolList from "./PoolList.svelte";

  interface Props {
    draft: Draft;
    problems: Problem[];
    /** Labels belong to a cluster, not to its spec, so a template has none. */
    hasLabels?: boolean;
  }

  let { draft = $bindable(), problems, hasLabels = false }: Props = $props();

  const outages = $derived(app.overview?.outages.length);
  const capabilities = new Query(() => outages, commands.capabilities);
  const offers = $derived(capabilities.answer);

  // One list holds releases and images, since an image brings its own release.
  const IMAGE = "image ";
  const choice = $derived(draft.image ? IMAGE + draft.image : draft.release);
  const isOffered = $derived(
    choice === "" ||
      offers?.releases.some(({ release }) => release === choice) ||
      offers?.images.some(({ reference }) => reference === draft.image),
  );

  function choose(value: string): void {
    [draft.release, draft.image] = value.startsWith(IMAGE) ? ["", value.slice(IMAGE.length)] : [value, ""];
  }
</script>

<div class="stack tight">
  <div class="identity">
    <Field label="Name">
      <input
        name="cluster-name"
        data-first
        bind:value={draft.name}
        aria-invalid={problemsAt(problems, "metadata.name").length > 0}
      />
    </Field>
    <Field label="Kubernetes release">
      <select name="release" bind:value={() => choice, choose}>
        <option value="">Newest{offers?.defaultRelease ? ` that runs here (${offers.defaultRelease})` : ""}</option>
        {#if !isOffered}<option value={choice}>{draft.image || draft.release}</option>{/if}
        {#each offers?.releases ?? [] as { release, obstacle } (release)}
          <option value={release} disabled={obstacle !== null}>{release}{obstacle ? ` – ${obstacle}` : ""}</option>
        {/each}
        {#if offers?.images.length}
          <optgroup label="Local node images">
            {#each offers.images as { reference } (reference)}
              <option value={IMAGE + reference}>{reference.split("@")[0]}</option>
            {/each}
          </optgroup>
        {/if}
      </select>
    </Field>
  </div>
  <Problems problems={problems.filter((problem) => !problem.field.startsWith("spec.nodePools"))} />
</div>
<PoolList bind:pools={draft.nodePools} {problems} />
<details>
  <summary class="muted">More options</summary>
  <div class="identity">
    <Field label="Node image"><input name="image" bind:value={draft.image} placeholder="the release’s" /></Field>
    <Field label="Give up the create after"><input name="timeout" bind:value={draft.createTimeout} placeholder="15m" /></Field>
    <Field label="Wait for a disruption budget">
      <input name="drain-timeout" bind:value={draft.drainTimeout} placeholder="1m" />
    </Field>
    {#if hasLabels}
      <Field label="Cluster labels">
        <input
          name="cluster-labels"
          bind:value={() => draft.labels.join(","), (typed) => (draft.labels = typed.split(","))}
          placeholder="key=value, …"
        />
      </Field>
    {/if}
  </div>
</details>

<style>
  .identity {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: 12px;
  }

  summary {
    width: fit-content;
    cursor: pointer;
  }

  details .identity {
    margin-top: 8px;
  }
</style>
