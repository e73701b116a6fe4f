<!-- The Docker options of one pool, or of the control plane. -->
<script lang="ts">
  import type { NodeDraft, Problem } from "../../lib/bindings";
  import { problemsAt } from "../../lib/failure";
  import { isStated, LISTS } from "./fields";
  import Fold from "./Fold.svelte";
  import LinesInput from "./LinesInput.svelte";

  interface Props {
    title: string;
    options: NodeDraft;
    path: string;
    problems: Problem[];
    /** A pool has its labels beside its size. */
    hasLabels?: boolean;
  }

  let { title, options = $bindable(), path, problems, hasLabels = false }: Props = $props();

  const FIELDS = { ...LISTS, labels: { label: "Labels", placeholder: "key=value" } };
  const keys: (keyof NodeDraft)[] = $derived(["ports", ...(hasLabels ? ["labels" as const] : []), "mounts", "kubeadmPatches"]);
</script>

<Fold {title} isInUse={isStated(options)}>
  {#each keys as key (key)}
    <LinesInput name="node-{key}" {...FIELDS[key]} bind:entries={options[key]} isFaulty={problemsAt(problems, `${path}.${key}`).length > 0} />
  {/each}
</Fold>
