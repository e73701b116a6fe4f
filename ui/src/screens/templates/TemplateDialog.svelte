<script lang="ts">
  import { untrack } from "svelte";
  import Modal from "../../components/Modal.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import { commands, type Draft } from "../../lib/bindings";
  import { Query, TYPING_PAUSE_MS } from "../../lib/query.svelte";
  import { Submission } from "../../lib/submission.svelte";
  import SpecFields from "../create/SpecFields.svelte";

  const { initial, replacing }: { initial: Draft; replacing: string | null } = $props();
  let draft: Draft = $state(untrack(() => initial));

  const check = new Query(
    () => $state.snapshot(draft),
    (asked) => commands.checkTemplate(asked, replacing),
    TYPING_PAUSE_MS,
  );
  const close = (): void => void (app.question = null);
  const submission = new Submission(async () => {
    await commands.saveTemplate($state.snapshot(draft), replacing);
    close();
  });
</script>

<Modal title={replacing ? "Edit template" : "New template"} wide onsubmit={submission.send} onclose={close}>
  <SpecFields bind:draft problems={check.failure?.problems ?? []} />
  {#if submission.failure?.problems.length === 0}<Trouble trouble={submission.failure} boxed />{/if}
  {#snippet footer()}
    <button type="button" class="button" onclick={close}>Cancel</button>
    <button class="button primary" disabled={check.failure !== null && !check.isPending}>Save template</button>
  {/snippet}
</Modal>
