<!-- Edits a cluster's spec as YAML. -->
<script lang="ts">
  import { commands } from "../../lib/bindings";
  import { attempt, showNotes, toast } from "../../state/toasts.svelte";
  import type { Editor } from "./editor.svelte";
  import type { YamlView } from "./yaml-view";

  const { editor }: { editor: Editor } = $props();
  let view: YamlView | null = $state.raw(null);

  function mount(parent: HTMLElement): () => void {
    const loading = import("./yaml-view").then(({ YamlView }) => (view = new YamlView(parent, (text) => editor.setText(text))));
    return () => void loading.then((loaded) => loaded.destroy());
  }

  $effect(() => view?.setText(editor.text));
  $effect(() => view?.setProblems(editor.review.data?.problems ?? []));

  async function open(): Promise<void> {
    const opened = await commands.openSpec();
    if (!opened) return;
    showNotes(opened.notes);
    await editor.setText(opened.text);
  }

  async function save(): Promise<void> {
    const path = await commands.saveSpec(editor.name, editor.text);
    if (path) toast(`Saved ${path}.`);
  }
</script>

<div class="stack tight">
  <div class="card" {@attach mount}></div>
  <div class="row">
    <button class="button" onclick={() => attempt(open)}>Open…</button>
    <button class="button" onclick={() => attempt(save)}>Save…</button>
    <span class="muted small">The form edits this same spec, and <code>skerry apply</code> reads it.</span>
  </div>
</div>
