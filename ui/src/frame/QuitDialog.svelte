<!-- Asks what to do about running operations when the user quits. -->
<script lang="ts">
  import Modal from "../components/controls/Modal.svelte";
  import { commands } from "../lib/bindings";
  import { app } from "../state/app.svelte";

  const { clusters }: { clusters: string[] } = $props();
  let isLeaving = $state(false);

  function leave(cancelWork: boolean): void {
    isLeaving = true;
    void commands.quitWhenIdle(cancelWork);
  }

  function stay(): void {
    void commands.stay();
    app.closeDialog();
  }
</script>

<Modal title="Quit while work is under way?" onsubmit={() => leave(false)} onclose={stay}>
  <p class="wrap">
    Skerry is still working on <strong>{clusters.join(", ")}</strong>.
    {isLeaving ? "It quits as soon as that has ended." : "It can finish first, or cancel and clean up."}
  </p>
  {#snippet footer()}
    <button type="button" class="button" onclick={stay}>Stay open</button>
    <button type="button" class="button" onclick={() => leave(true)}>Cancel work and quit</button>
    <button class="button primary" data-first disabled={isLeaving}>Quit when done</button>
  {/snippet}
</Modal>
