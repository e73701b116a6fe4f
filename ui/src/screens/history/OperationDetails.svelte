<!-- Shows one operation's steps, error and logs. -->
<script lang="ts">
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
    {#if operation.error.log.length > 0}<pre class="log">{operation.error.log.join("\n")}</pre>{/if}
  {/if}
  {#if logs.error}<ErrorMessage error={logs.error} />{/if}
  {#each logs.data ?? [] as { source, text }, index (index)}
    <details>
      <summary class="muted small">Log · {source}</summary>
      <pre class="log">{text}</pre>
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

  details pre {
    margin-top: 4px;
  }
</style>
