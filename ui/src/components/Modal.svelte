<!-- A form in a dialog: Enter submits it, Escape closes it. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { showModal } from "../lib/modal";

  interface Props {
    title: string;
    wide?: boolean;
    onsubmit: () => void;
    onclose: () => void;
    children: Snippet;
    footer: Snippet;
  }

  const { title, wide = false, onsubmit, onclose, children, footer }: Props = $props();
  const titleId = $props.id();

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    onsubmit();
  }
</script>

<dialog class={["card", { wide }]} aria-labelledby={titleId} {onclose} {@attach showModal}>
  <form onsubmit={submit} autocomplete="off" spellcheck="false" autocapitalize="off">
    <h2 id={titleId} class="wrap">{title}</h2>
    <div class="body stack">{@render children()}</div>
    <footer class="row">{@render footer()}</footer>
  </form>
</dialog>

<style>
  dialog {
    width: 460px;
    max-height: none;
    /* Pinned at the top, so that it does not jump as its content grows. */
    margin-top: 8vh;
    padding: 0;
  }

  dialog.wide {
    width: 660px;
  }

  form {
    display: flex;
    flex-direction: column;
    max-height: 86vh;
  }

  h2 {
    padding: 18px 20px 10px;
    font-size: 16px;
  }

  .body {
    overflow-y: auto;
    padding: 4px 20px 18px;
  }

  footer {
    justify-content: flex-end;
    padding: 12px 20px;
    border-top: 1px solid var(--line);
  }
</style>
