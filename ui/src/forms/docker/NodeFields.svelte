<!-- Edits the Docker options of one pool, or of the control plane. -->
<script lang="ts">
  import Collapsible from "../../components/controls/Collapsible.svelte";
  import LinesInput from "../../components/controls/LinesInput.svelte";
  import type { NodeDraft, Problem } from "../../lib/bindings";
  import { problemsAt } from "../../lib/errors";
  import { isSet, LIST_FIELDS } from "./fields";

  interface Props {
    title: string;
    options: NodeDraft;
    path: string;
    problems: Problem[];
    /** Whether to offer labels. A pool has its labels beside its size instead. */
    hasLabels?: boolean;
  }

  let { title, options = $bindable(), path, problems, hasLabels = false }: Props = $props();

  const FIELDS = { ...LIST_FIELDS, labels: { label: "Labels", placeholder: "key=value" } };
  const keys: (keyof NodeDraft)[] = $derived(["ports", ...(hasLabels ? ["labels" as const] : []), "mounts", "kubeadmPatches"]);
</script>

<Collapsible {title} isInUse={isSet(options)}>
  {#each keys as key (key)}
    <LinesInput name="node-{key}" {...FIELDS[key]} bind:entries={options[key]} isInvalid={problemsAt(problems, `${path}.${key}`).length > 0} />
  {/each}
</Collapsible>
