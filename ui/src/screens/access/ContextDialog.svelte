<!-- Lets the user switch the current context from any screen. -->
<script lang="ts">
  import Modal from "../../components/controls/Modal.svelte";
  import { app } from "../../state/app.svelte";
  import ContextList from "./ContextList.svelte";

  const close = (): void => app.closeDialog();
</script>

<Modal title="Switch the current context" wide onsubmit={close} onclose={close}>
  {#if app.access}<ContextList access={app.access} onswitch={close} />{/if}
  {#snippet footer()}<button class="button" data-first>Close</button>{/snippet}
</Modal>
