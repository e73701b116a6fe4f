<!-- Says why a spec file cannot be opened. -->
<script lang="ts">
  import Modal from "../../components/controls/Modal.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import Problems from "../../components/feedback/Problems.svelte";
  import type { Error as ApiError } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";

  const { error }: { error: ApiError } = $props();

  const close = (): void => app.closeDialog();
</script>

<Modal title="This spec cannot be read" wide onsubmit={close} onclose={close}>
  {#if error.problems.length > 0}<Problems problems={error.problems} />{:else}<ErrorMessage {error} />{/if}
  {#snippet footer()}<button class="button primary" data-first>Close</button>{/snippet}
</Modal>
