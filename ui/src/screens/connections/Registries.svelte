<script lang="ts">
  import StatusWord from "../../components/StatusWord.svelte";
  import { app } from "../../lib/app.svelte";
  import { commands } from "../../lib/bindings";
  import { Query } from "../../lib/query.svelte";

  const ended = $derived(app.overview?.endedOperations);
  // That Docker does not answer shows elsewhere.
  const registries = new Query(() => ended, commands.registries);

  function askToDelete(port: number): void {
    const text = "The images in it go for good. A cluster that pulls from it gets an empty one at its next start or change.";
    const act = (): Promise<void> => commands.deleteRegistry(port).then(() => registries.refresh());
    app.question = { about: "confirm", verb: "Delete", name: `the registry at localhost:${port}`, text, act };
  }
</script>

{#each registries.answer ?? [] as { port, image, isRunning } (port)}
  <div class="line">
    <div class="grow wrap">
      <strong>Local registry at localhost:{port}</strong>
      <p class="muted small">{image} · stays when its clusters go</p>
    </div>
    <StatusWord status={isRunning ? "ready" : "stopped"} text={isRunning ? "Running" : undefined} />
    <button class="button" aria-label="Delete the registry at localhost:{port}" onclick={() => askToDelete(port)}>Delete…</button>
  </div>
{/each}
