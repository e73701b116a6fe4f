<script lang="ts">
  import Steps from "../../components/Steps.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { commands, type Operation } from "../../lib/bindings";
  import { Query } from "../../lib/query.svelte";

  const { operation }: { operation: Operation } = $props();

  const logs = new Query(
    () => operation,
    ({ id }) => commands.logs(id),
  );
</script>

<div class="details stack tight">
  <Steps {operation} />
  {#if operation.error && operation.status !== "cancelled"}
    <Trouble trouble={operation.error} />
    {#if operation.error.log.length > 0}<pre class="log">{operation.error.log.join("\n")}</pre>{/if}
  {/if}
  {#if logs.failure}<Trouble trouble={logs.failure} />{/if}
  {#each logs.answer ?? [] as { source, text }, index (index)}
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
