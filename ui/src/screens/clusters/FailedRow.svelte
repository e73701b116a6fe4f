<!-- A create that failed and left nothing behind. -->
<script lang="ts">
  import Menu from "../../components/Menu.svelte";
  import StatusWord from "../../components/StatusWord.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import { commands, type Operation } from "../../lib/bindings";
  import { slowNow } from "../../lib/clock";
  import { ago } from "../../lib/format";
  import { attempt } from "../../lib/toasts.svelte";
  import { retry, saveLogs } from "./actions";

  const { operation }: { operation: Operation } = $props();

  async function edit(): Promise<void> {
    app.question = { about: "create", draft: await commands.draftOfOperation(operation.id) };
  }

  const items = [
    { label: "Edit and retry…", run: () => attempt(edit) },
    { label: "Save logs…", run: () => saveLogs(operation.cluster) },
    { label: "Dismiss", run: () => attempt(() => commands.dismiss(operation.id)) },
  ];
</script>

<li data-cluster={operation.cluster}>
  <div class="columns">
    <strong class="clip">{operation.cluster}</strong>
    <StatusWord status="failed" />
    <span class="muted optional">–</span>
    <span class="muted optional">–</span>
    <span class="muted">none</span>
    <span class="muted small">failed {ago(operation.startedAt, slowNow())}</span>
    <span class="row actions">
      <button class="button" onclick={() => retry(operation)}>Retry</button>
      <Menu label="More for {operation.cluster}" {items} />
    </span>
  </div>
  {#if operation.error}
    <div class="beneath">
      <Trouble trouble={operation.error}>
        <span class="muted">Nothing was left behind.</span>
        <button class="link" onclick={() => (app.route = { screen: "history", open: operation.id })}>Show logs</button>
        {#if operation.error.offersKubeadm}
          · <button class="link" onclick={() => retry(operation, "kubeadm")}>Retry with kubeadm</button>
        {/if}
      </Trouble>
    </div>
  {/if}
</li>
