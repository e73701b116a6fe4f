<!-- Asks for a path on the computer where Skerry runs or, if only the content matters, for an upload. -->
<script lang="ts">
  import Field from "../../components/controls/Field.svelte";
  import Modal from "../../components/controls/Modal.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import Meter from "../../components/feedback/Meter.svelte";
  import { toApiError } from "../../lib/errors";
  import { gibibytes } from "../../lib/format";
  import type { FileQuestion, SendAnswer } from "../../lib/http/calls";
  import { Submission } from "../../state/submission.svelte";

  const { question, send, onclose }: { question: FileQuestion; send: SendAnswer; onclose: () => void } = $props();

  let path = $state("");
  let picker: HTMLInputElement | undefined = $state();
  let answer: string | File = $state.raw("");
  let sentBytes = $state(0);

  const submission = new Submission(async () => {
    const maxBytes = question.upload?.maxBytes ?? 0;
    if (answer instanceof File && answer.size > maxBytes) {
      const remedy = "Copy it to where Skerry runs, and type its path.";
      throw { ...toApiError(`${answer.name} is larger than the ${gibibytes(maxBytes)} GiB that an upload may have.`), remedy };
    }
    sentBytes = 0;
    await send(answer, (bytes) => (sentBytes = bytes));
    onclose();
  });

  function submit(chosen: string | File | undefined): void {
    if (!chosen || submission.isSending) return;
    answer = chosen;
    void submission.send();
  }

  function upload({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    submit(currentTarget.files?.[0]);
    // Otherwise the same file could not be chosen again after a failure.
    currentTarget.value = "";
  }
</script>

<Modal title={question.title} onsubmit={() => submit(path)} {onclose}>
  <Field label="Path on the computer where Skerry runs">
    <input name="path" data-first placeholder={question.isFolder ? "~/project" : "~/project/file"} bind:value={path} />
  </Field>
  {#if question.upload}
    {const accept = $derived(question.upload.extensions.map((extension) => `.${extension}`).join())}
    <input type="file" hidden {accept} bind:this={picker} onchange={upload} />
    <div class="row">
      <button type="button" class="button" disabled={submission.isSending} onclick={() => picker?.click()}>Upload a file…</button>
      <span class="muted small clip" role="status">
        {submission.isSending && answer instanceof File ? `Uploading ${answer.name}…` : "From the computer that shows this page."}
      </span>
    </div>
    {#if submission.isSending && answer instanceof File}<Meter value={sentBytes} of={answer.size} label="Uploaded" />{/if}
  {/if}
  {#if submission.error}<ErrorMessage error={submission.error} boxed />{/if}
  {#snippet footer()}
    <button type="button" class="button" onclick={onclose}>Cancel</button>
    <button class="button primary" disabled={!path.trim() || submission.isSending}>Choose</button>
  {/snippet}
</Modal>
