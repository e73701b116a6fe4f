<!-- Edits a list as text, with one entry on each line, or for patches with `---` between the entries. -->
<script lang="ts">
  import { commands } from "../../lib/bindings";
  import Field from "./Field.svelte";

  interface Props {
    name: string;
    label: string;
    placeholder: string;
    entries: string[];
    isInvalid: boolean;
    areDocuments?: boolean;
    /** Makes an entry of a path that the user has chosen. */
    fromPath?: (path: string) => string;
    takesFolders?: boolean;
  }

  let { name, label, placeholder, entries = $bindable(), isInvalid, areDocuments = false, fromPath, takesFolders = false }: Props = $props();

  const MAX_ROWS = 10;
  const separator = $derived(areDocuments ? "\n---\n" : "\n");
  const text = $derived(entries.join(separator));
  const rows = $derived(Math.min(MAX_ROWS, Math.max(text.split("\n").length, placeholder.split("\n").length)));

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
      aria-invalid={isInvalid}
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
