<!-- Edits a setting that takes a text. An empty one stands for its default. -->
<script lang="ts">
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type Setting } from "../../lib/bindings";
  import { Submission } from "../../state/submission.svelte";

  const { setting, isNested = false }: { setting: Setting; isNested?: boolean } = $props();
  const stored = $derived(setting.text ?? "");
  let text = $derived(stored);
  const saving = new Submission(() => commands.changeSetting(setting.name, text));

  function save(event: SubmitEvent): void {
    event.preventDefault();
    void saving.send();
  }
</script>

<form class="stack tight" autocomplete="off" spellcheck="false" autocapitalize="off" onsubmit={save}>
  {#if isNested}<h3 class="muted small">{setting.title}</h3>{:else}<h2>{setting.title}</h2>{/if}
  <div class="row">
    <input name={setting.name} aria-label={setting.title} placeholder={setting.choices[0]?.meaning} aria-invalid={saving.error !== null} bind:value={text} />
    <button class="button" disabled={text.trim() === stored && !saving.error}>Save</button>
  </div>
  {#if saving.error}<ErrorMessage error={saving.error} />{/if}
  {#if setting.note}<p class="muted small wrap">{setting.note}</p>{/if}
</form>

<style>
  .row {
    max-width: 560px;
  }
</style>
