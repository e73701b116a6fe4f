<!-- A list, typed with one entry to a line, or for patches with `---` between the entries. -->
<script lang="ts">
  import Field from "../../components/Field.svelte";
  import { commands } from "../../lib/bindings";

  interface Props {
    name: string;
    label: string;
    placeholder: string;
    entries: string[];
    isFaulty: boolean;
    areDocuments?: boolean;
    /** Makes an entry of a path that the user has chosen. */
    fromPath?: (path: string) => string;
    takesFolders?: boolean;
  }

  let { name, label, placeholder, entries = $bindable(), isFaulty, areDocuments = false, fromPath, takesFolders = false }: Props = $props();

  const MOST_ROWS = 10;
  const separator = $derived(areDocuments ? "\n---\n" : "\n");
  const text = $derived(entries.join(separator));
  const rows = $derived(Math.min(MOST_ROWS, Math.max(text.split("\n").length, placeholder.split("\n").length)));

  async function choose(isFolder: boolean): Promise<void> {
    const path = await commands.choosePath(isFolder);
    if (path && fromPath) entries = [...entries.filter(Boolean), fromPath(path)];
  }
</script>

<div class={["lines", { "full-width": areDocuments || fromPath }]}>
  <Field {label}>
    <textarea
      {name}
      {rows}
      {placeholder}
      spellcheck="false"
      aria-invalid={isFaulty}
      bind:value={() => text, (typed) => (entries = typed === "" ? [] : typed.split(separator))}
    ></textarea>
  </Field>
  {#if fromPath}
    <span class="row small choices">
      {#if takesFolders}<button type="button" class="link" onclick={() => choose(true)}>Add folder…</button>{/if}
      <button type="button" class="link" onclick={() => choose(false)}>Add file…</button>
    </span>
  {/if}
</div>

<style>
  .lines {
    position: relative;
  }

  .full-width {
    grid-column: 1 / -1;
  }

  .choices {
    position: absolute;
    top: 0;
    right: 0;
    gap: 12px;
  }
</style>
