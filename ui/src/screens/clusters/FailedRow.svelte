<!-- Shows a create that failed and left nothing behind. -->
<script lang="ts">
  import Menu from "../../components/controls/Menu.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import StatusLabel from "../../components/feedback/StatusLabel.svelte";
  import { commands, type Operation } from "../../lib/bindings";
  import { slowNow } from "../../lib/clock";
  import { ago } from "../../lib/format";
  import { app } from "../../state/app.svelte";
  import { attempt } from "../../state/toasts.svelte";
  import { retry, saveLogs } from "../lifecycle/actions";

  const { operation }: { operation: Operation } = $props();

  async function edit(): Promise<void> {
    app.openDialog({ kind: "create", draft: await commands.draftOfOperation(operation.id) });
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
    <StatusLabel status="failed" />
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
      <ErrorMessage error={operation.error}>
        <span class="muted">Nothing was left behind.</span>
        <button class="link" onclick={() => app.navigate({ screen: "history", open: operation.id })}>Show logs</button>
        {#if operation.error.offersKubeadm}
          · <button class="link" onclick={() => retry(operation, "kubeadm")}>Retry with kubeadm</button>
        {/if}
      </ErrorMessage>
    </div>
  {/if}
</li>
