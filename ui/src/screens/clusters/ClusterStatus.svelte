<script lang="ts">
  import StatusWord from "../../components/StatusWord.svelte";
  import type { ClusterView } from "../../lib/bindings";
  import { fastNow } from "../../lib/clock";
  import { capitalised } from "../../lib/format";
  import { runningOperation } from "./actions";

  const { cluster }: { cluster: ClusterView } = $props();

  const text = $derived.by(() => {
    const operation = runningOperation(cluster);
    if (!operation) return undefined;
    const elapsed = Math.max(0, Math.floor((fastNow() - Date.parse(operation.startedAt)) / 1000));
    return `${capitalised(cluster.status)} · ${elapsed} s`;
  });
</script>

<StatusWord status={cluster.status} {text} />
