<!-- Shows what a snapshot's file holds, and imports it. -->
<script lang="ts">
  import { untrack } from "svelte";
  import Field from "../../components/controls/Field.svelte";
  import Modal from "../../components/controls/Modal.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import HostAccess from "../../components/plan/HostAccess.svelte";
  import { commands, type ImportReview } from "../../lib/bindings";
  import { diskSize } from "../../lib/bytes";
  import { dateAndTime } from "../../lib/format";
  import { content } from "../../lib/snapshots";
  import { app } from "../../state/app.svelte";
  import { Query, TYPING_DEBOUNCE_MS } from "../../state/query.svelte";
  import { toast } from "../../state/toasts.svelte";
  import { Transfer } from "./transfer.svelte";
  import TransferProgress from "./TransferProgress.svelte";

  const { initial }: { initial: ImportReview } = $props();

  const { snapshot, checksum } = untrack(() => initial);
  let typed = $state(snapshot.name);
  const name = $derived(typed.trim());
  const review = new Query(() => name, (asked) => commands.reviewImport(checksum, asked), TYPING_DEBOUNCE_MS);
  const blocker = $derived(review.error ?? (review.data ?? initial).blocker);

  const close = (): void => app.closeDialogOf("import-snapshot");
  const transfer = new Transfer(() => name, (chosen) => commands.importSnapshot(checksum, chosen), () => {
    toast(`Imported ${name}.`);
    close();
  });
  const error = $derived(blocker ?? transfer.error);
  $effect(() => () => void commands.forgetImport(checksum));
</script>

<Modal title="Import a snapshot" wide onsubmit={transfer.send} onclose={close}>
  <div class="stack tight">
    <Field label="Name">
      <input name="snapshot" data-first bind:value={typed} readonly={transfer.isSending} oninput={() => (transfer.error = null)} />
    </Field>
    <p class="muted small wrap">{content(snapshot)} · {diskSize(snapshot.bytes)}{snapshot.createdAt ? ` · saved ${dateAndTime(snapshot.createdAt)}` : ""}</p>
  </div>
  <HostAccess lines={snapshot.hostAccess} />
  {#if transfer.isSending}<TransferProgress snapshot={name} label="Importing" />{/if}
  {#if error}<ErrorMessage {error} boxed />{/if}
  {#snippet footer()}
    <p class="grow muted small">Nothing runs until you create or restore a cluster from it.</p>
    <button type="button" class="button" onclick={close}>Cancel</button>
    <button class="button primary" disabled={transfer.isSending || (blocker !== null && !review.isPending)}>Import</button>
  {/snippet}
</Modal>
