<!-- Says what an exported snapshot gives away, and writes it to a file. -->
<script lang="ts">
  import Modal from "../../components/controls/Modal.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import Notes from "../../components/feedback/Notes.svelte";
  import { commands, SNAPSHOT_SECRETS_NOTICE, type SnapshotView } from "../../lib/bindings";
  import { diskSize } from "../../lib/bytes";
  import { app } from "../../state/app.svelte";
  import { showNotes } from "../../state/toasts.svelte";
  import { Transfer } from "./transfer.svelte";
  import TransferProgress from "./TransferProgress.svelte";

  const { snapshot }: { snapshot: SnapshotView } = $props();

  const close = (): void => app.closeDialogOf("export-snapshot");
  const transfer = new Transfer(() => snapshot.name, commands.exportSnapshot, (exported) => {
    if (!exported) return;
    close();
    showNotes([`Saved ${exported.path} (${diskSize(exported.bytes)}).`]);
  });
</script>

<Modal title="Export {snapshot.name}" onsubmit={transfer.send} onclose={close}>
  <p>You get one file, for another computer or a CI cache. Before it is compressed, the snapshot takes {diskSize(snapshot.bytes)}.</p>
  <Notes notes={[SNAPSHOT_SECRETS_NOTICE]} />
  {#if transfer.isSending}<TransferProgress snapshot={snapshot.name} label="Exporting" />{/if}
  {#if transfer.error}<ErrorMessage error={transfer.error} boxed />{/if}
  {#snippet footer()}
    <button type="button" class="button" onclick={close}>Cancel</button>
    <button class="button primary" data-first disabled={transfer.isSending}>Export</button>
  {/snippet}
</Modal>
