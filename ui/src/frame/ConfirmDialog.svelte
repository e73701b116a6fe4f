<!-- Asks the user to confirm an action that cannot be undone, and runs it. -->
<script lang="ts">
  import Modal from "../components/controls/Modal.svelte";
  import ErrorMessage from "../components/feedback/ErrorMessage.svelte";
  import { app } from "../state/app.svelte";
  import { Submission } from "../state/submission.svelte";

  interface Props {
    verb: string;
    name: string;
    text: string;
    /** The label of the button that declines. */
    cancelLabel?: string;
    onconfirm: () => Promise<unknown>;
  }

  const { verb, name, text, cancelLabel = "Keep it", onconfirm }: Props = $props();

  const close = (): void => app.closeDialog();
  const submission = new Submission(() => onconfirm().then(close));
</script>

<Modal title="{verb} {name}?" onsubmit={submission.send} onclose={close}>
  <p>{text}</p>
  {#if submission.error}<ErrorMessage error={submission.error} boxed />{/if}
  {#snippet footer()}
    <button type="button" class="button" data-first onclick={close}>{cancelLabel}</button>
    <button class="button danger" disabled={submission.isSending}>{verb}</button>
  {/snippet}
</Modal>
