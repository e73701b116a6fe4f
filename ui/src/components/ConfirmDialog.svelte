<script lang="ts">
  import { app } from "../lib/app.svelte";
  import { Submission } from "../lib/submission.svelte";
  import Modal from "./Modal.svelte";
  import Trouble from "./Trouble.svelte";

  const { verb, name, text, act }: { verb: string; name: string; text: string; act: () => Promise<unknown> } = $props();

  const close = (): void => void (app.question = null);
  const submission = new Submission(() => act().then(close));
</script>

<Modal title="{verb} {name}?" onsubmit={submission.send} onclose={close}>
  <p>{text}</p>
  {#if submission.failure}<Trouble trouble={submission.failure} boxed />{/if}
  {#snippet footer()}
    <button type="button" class="button" data-first onclick={close}>Keep it</button>
    <button class="button danger" disabled={submission.isSending}>{verb}</button>
  {/snippet}
</Modal>
