<!-- Chooses one of a setting's values. -->
<script lang="ts">
  import { commands, type Setting } from "../../lib/bindings";
  import { attempt } from "../../state/toasts.svelte";

  const { setting }: { setting: Setting } = $props();
  const { name, title, value, choices, note } = $derived(setting);

  // The radio button follows what is stored, not the click: a change can fail, or be undone before the window hears of it.
  function choose(click: Event, chosen: string): void {
    click.preventDefault();
    void attempt(() => commands.changeSetting(name, chosen));
  }
</script>

<div class="stack tight" role="radiogroup" aria-label={title}>
  <h2>{title}</h2>
  {#each choices as choice (choice.value)}
    <label class="row">
      <input type="radio" {name} checked={choice.value === value} onclick={(click) => choose(click, choice.value)} />
      {choice.meaning}
    </label>
  {/each}
  {#if note}<p class="muted small wrap">{note}</p>{/if}
</div>
