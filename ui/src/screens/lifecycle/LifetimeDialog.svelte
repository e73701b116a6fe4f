<!-- Sets, extends or removes a cluster's lifetime. -->
<script lang="ts">
  import Field from "../../components/controls/Field.svelte";
  import Modal from "../../components/controls/Modal.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type Extension } from "../../lib/bindings";
  import { dateAndTime } from "../../lib/format";
  import { app } from "../../state/app.svelte";
  import { Submission } from "../../state/submission.svelte";

  const { name }: { name: string } = $props();

  const cluster = $derived(app.overview?.clusters.find((cluster) => cluster.name === name));
  const end = $derived(cluster?.expiresAt);
  let duration = $state("1h");
  let extension: Extension = "forever";
  const close = (): void => app.closeDialog();
  const submission = new Submission(() => commands.extend(name, extension).then(close));

  function send(chosen: Extension): void {
    extension = chosen;
    void submission.send();
  }
</script>

<Modal title="Lifetime of {name}" onsubmit={() => send(end ? { by: duration } : { "from-now": duration })} onclose={close}>
  <p>{end ? `It is deleted, with its data, on ${dateAndTime(end)}.` : "It is kept until you delete it."}</p>
  <Field label={end ? "Extend by" : "Delete it after"}><input name="duration" data-first bind:value={duration} /></Field>
  {#if cluster?.isManaged && !cluster.nameOnHub}<p class="muted small">Deleting {name} on time needs this computer awake and online.</p>{/if}
  {#if submission.error}<ErrorMessage error={submission.error} boxed />{/if}
  {#snippet footer()}
    {#if end}<button type="button" class="button" onclick={() => send("forever")}>Keep it for good</button>{/if}
    <span class="grow"></span>
    <button type="button" class="button" onclick={close}>Cancel</button>
    <button class="button primary" disabled={submission.isSending}>{end ? "Extend" : "Set lifetime"}</button>
  {/snippet}
</Modal>
