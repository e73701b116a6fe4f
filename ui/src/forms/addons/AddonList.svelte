<!-- Edits the add-ons of a spec, and offers those of the catalogue. -->
<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import Field from "../../components/controls/Field.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type AddonDraft, type CatalogueEntry, type Problem, type Question } from "../../lib/bindings";
  import { Query } from "../../state/query.svelte";
  import { Submission } from "../../state/submission.svelte";
  import AddonCard from "./AddonCard.svelte";

  let { addons = $bindable(), problems }: { addons: AddonDraft[]; problems: Problem[] } = $props();

  const catalogue = new Query(() => null, commands.catalogue);
  let chosen: CatalogueEntry | null = $state.raw(null);
  let answers: Record<string, string> = $state({});
  let addedByHand: AddonDraft[] = $state.raw([]);

  const adding = new Submission(async () => {
    if (!chosen) return;
    const added = await commands.fromCatalogue(chosen.id, $state.snapshot(answers));
    addons.push(...added.filter(({ name }) => addons.every((other) => other.name !== name)));
    chosen = null;
  });

  /** Returns all the entry's questions if one of them has to be answered. Otherwise its card has fields for them. */
  function openQuestions({ questions = [] }: CatalogueEntry): Question[] {
    return questions.some((question) => question.default === null) ? questions : [];
  }

  function choose(entry: CatalogueEntry): void {
    chosen = entry;
    answers = {};
    adding.error = null;
    if (openQuestions(entry).length === 0) void adding.send();
  }

  function addOwn(): void {
    const chartFields = { chart: "", repo: "", version: "", release: "", valuesFiles: [], values: "" };
    const secretFields = { secretName: "", generate: [], compose: [] };
    addons.push({ name: "", kind: "manifests", dependsOn: [], once: "", timeout: "", namespace: "", manifests: [], inline: "", kustomize: "", ...chartFields, ...secretFields, image: "", port: "" });
    addedByHand = [...addedByHand, ...addons.slice(-1)];
  }

  // Enter adds the chosen add-on, instead of submitting the dialog around this list.
  function onkeydown(event: KeyboardEvent): void {
    if (event.key !== "Enter") return;
    event.preventDefault();
    void adding.send();
  }
</script>

<div class="stack tight">
  {#if addons.length > 0}
    <div class="card divided">
      {#each addons as addon, index (addon)}
        <AddonCard
          bind:addon={() => addon, (edited) => (addons[index] = edited)}
          problems={problems.filter(({ field }) => field.startsWith(`spec.addons[${index}]`))}
          isNew={addedByHand.includes(addon)}
          onremove={() => addons.splice(index, 1)}
        />
      {/each}
    </div>
  {/if}
  <div class="row offers">
    <button type="button" class="button" onclick={addOwn}><Plus size={14} />Add add-on</button>
    {#each catalogue.data ?? [] as entry (entry.id)}
      <button type="button" class="chip" title={entry.summary} onclick={() => choose(entry)}>+ {entry.title}</button>
    {/each}
  </div>
  {#if chosen && openQuestions(chosen).length > 0}
    <div class="card padded stack tight">
      <p><strong>{chosen.title}.</strong> {chosen.summary}</p>
      {#each openQuestions(chosen) as { name, label, example } (name)}
        <Field {label}><input name="answer-{name}" bind:value={answers[name]} placeholder={example} {onkeydown} /></Field>
      {/each}
      {#if adding.error}<ErrorMessage error={adding.error} />{/if}
      <div class="row">
        <button type="button" class="button" onclick={adding.send}>Add {chosen.title}</button>
        <button type="button" class="link" onclick={() => (chosen = null)}>Never mind</button>
      </div>
    </div>
  {/if}
</div>

<style>
  .offers {
    flex-wrap: wrap;
  }
</style>
