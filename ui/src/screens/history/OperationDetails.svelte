<!-- Shows one operation's steps, error and logs. -->
<script lang="ts">
  import LogBlock from "../../components/controls/LogBlock.svelte";
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import Steps from "../../components/feedback/Steps.svelte";
  import { commands, type Operation } from "../../lib/bindings";
  import { Query } from "../../state/query.svelte";

  const { operation }: { operation: Operation } = $props();

  const logs = new Query(
    () => operation,
    ({ id }) => commands.logs(id),
  );
</script>

<div class="details stack tight">
  <Steps {operation} />
  {#if operation.error && operation.status !== "cancelled"}
    <ErrorMessage error={operation.error} />
    {#if operation.error.log.length > 0}<LogBlock text={operation.error.log.join("\n")} />{/if}
  {/if}
  {#if logs.error}<ErrorMessage error={logs.error} />{/if}
  {#each logs.data ?? [] as { source, text }, index (index)}
    <details>
      <summary class="muted small">Log · {source}</summary>
      <LogBlock {text} />
    </details>
  {/each}
</div>

<style>
  .details {
    padding: 0 16px 16px 40px;
  }

  summary {
    width: fit-content;
    cursor: pointer;
  }

  details :global(pre) {
    margin-top: 4px;
  }
</style>
