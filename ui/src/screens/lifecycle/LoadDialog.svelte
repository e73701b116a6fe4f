<!-- Loads local images or an archive into a cluster. -->
<script lang="ts">
  import Field from "../../components/controls/Field.svelte";
  import Modal from "../../components/controls/Modal.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import { Query } from "../../state/query.svelte";
  import { Submission } from "../../state/submission.svelte";
  import { toast } from "../../state/toasts.svelte";

  const { name }: { name: string } = $props();

  const images = new Query(() => null, commands.localImages);
  let search = $state("");
  let chosen: string[] = $state.raw([]);
  const found = $derived((images.data ?? []).filter((image) => image.includes(search.trim())));
  // If the search matches only one image, it counts as chosen, so that Enter is enough.
  const wanted = $derived(chosen.length === 0 && search.trim() && found.length === 1 ? found : chosen);

  const close = (): void => app.closeDialog();
  function conclude(isNeeded: boolean | null): void {
    if (isNeeded === false) toast(`Every node of ${name} has that already.`);
    if (isNeeded !== null) close();
  }
  const imageLoad = new Submission(() => commands.loadImages(name, wanted).then(conclude));
  const archiveLoad = new Submission(() => commands.loadArchive(name).then(conclude));
  const isSending = $derived(imageLoad.isSending || archiveLoad.isSending);
  const error = $derived(imageLoad.error ?? archiveLoad.error ?? images.error);

  function setChosen(image: string, isChosen: boolean): void {
    chosen = [...chosen.filter((other) => other !== image), ...(isChosen ? [image] : [])];
  }
</script>

<Modal title="Load images into {name}" onsubmit={imageLoad.send} onclose={close}>
  <Field label="Docker’s images, newest first"><input name="image" data-first bind:value={search} placeholder="Search" /></Field>
  <ul class="card">
    {#each found as image (image)}
      <li>
        <label class="row" title={image}>
          <input type="checkbox" bind:checked={() => wanted.includes(image), (isChosen) => setChosen(image, isChosen)} />
          <span class="clip">{image}</span>
        </label>
      </li>
    {:else}
      <li class="muted">{images.isPending ? "Asking Docker…" : search ? "No image matches." : "Docker has no image to load. Build or pull one."}</li>
    {/each}
  </ul>
  <p class="muted small">Pods use a loaded image unless their <code>imagePullPolicy</code> is Always, as it is for the tag latest.</p>
  {#if error}<ErrorMessage {error} boxed />{/if}
  {#snippet footer()}
    <button type="button" class="button" disabled={isSending} onclick={archiveLoad.send}>From an archive…</button>
    <span class="grow"></span>
    <button type="button" class="button" onclick={close}>Cancel</button>
    <button class="button primary" disabled={isSending || wanted.length === 0}>{wanted.length === 0 ? "Choose an image" : "Load"}</button>
  {/snippet}
</Modal>

<style>
  ul {
    flex: none;
    height: 180px;
    overflow-y: auto;
    padding: 4px 0;
  }

  li {
    padding: 4px 12px;
  }
</style>
