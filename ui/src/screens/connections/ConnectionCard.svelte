<script lang="ts">
  import Menu, { type MenuItem } from "../../components/Menu.svelte";
  import StatusWord from "../../components/StatusWord.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import { commands, type Connection } from "../../lib/bindings";
  import { counted } from "../../lib/format";
  import { Submission } from "../../lib/submission.svelte";
  import { toast } from "../../lib/toasts.svelte";
  import Registries from "./Registries.svelte";
  import Strangers from "./Strangers.svelte";

  const { connection }: { connection: Connection } = $props();

  const { name, title, source, isSaved, isManaged } = $derived(connection);
  const clusters = $derived(app.overview?.clusters.filter((cluster) => cluster.connection === name).length ?? 0);
  let verdict: string | null = $state(null);
  let showsStrangers = $state(false);
  const test = new Submission(async () => {
    verdict = null;
    verdict = await commands.testConnection(name);
  });
  const trouble = $derived(connection.trouble ?? test.failure);

  async function remove(): Promise<void> {
    const warning = await commands.removeConnection(name);
    if (warning) toast(warning);
    await app.refreshConnections();
  }

  function askToRemove(): void {
    app.question = { about: "confirm", verb: "Remove", name, text: "Its secret is erased. The account stays as it is.", act: remove };
  }

  const items: MenuItem[] = $derived([
    { label: "New cluster here…", run: () => app.newCluster(null, name) },
    { label: isSaved ? "Edit…" : "Save a copy…", run: () => void (app.question = { about: "connection", editing: connection }) },
    ...(isSaved ? [{ label: "Remove…", run: askToRemove, isDangerous: true }] : []),
  ]);
</script>

<section class="card divided" aria-label="Connection {name}">
  <div class="summary stack tight">
    <div class="row">
      <div class="grow wrap">
        <h2>{name}</h2>
        <p class="muted small">
          {title} · {counted(clusters, "cluster")} · {isManaged ? `credentials from ${source}` : `on ${source}`}
        </p>
      </div>
      {#if isManaged && !connection.trouble}
        <button class="button" aria-expanded={showsStrangers} onclick={() => (showsStrangers = !showsStrangers)}>Other clusters</button>
      {/if}
      <button class="button" aria-label="Test {name}" disabled={test.isSending} onclick={test.send}>
        {test.isSending ? "Testing…" : "Test"}
      </button>
      {#if isManaged}<Menu label="More for {name}" {items} />{/if}
    </div>
    {#if trouble}
      <Trouble {trouble} boxed />
    {:else if verdict}
      <p role="status"><StatusWord status="ok" text={verdict} /></p>
    {/if}
  </div>
  {#if !isManaged}<Registries />{/if}
  {#if showsStrangers}<Strangers connection={name} />{/if}
</section>

<style>
  .summary {
    padding: 12px 16px;
  }
</style>
