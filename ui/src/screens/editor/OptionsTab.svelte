<!-- Edits a cluster's Docker options. -->
<script lang="ts">
  import Links from "../../components/controls/Links.svelte";
  import EmptyState from "../../components/feedback/EmptyState.svelte";
  import DockerFields from "../../forms/docker/DockerFields.svelte";
  import type { ClusterView } from "../../lib/bindings";
  import type { Editor } from "./editor.svelte";

  const { editor, cluster }: { editor: Editor; cluster: ClusterView } = $props();
</script>

{#if !editor.fitsForm}
  <EmptyState title="The YAML has a problem" text="Mend it on the YAML tab, or discard your changes." />
{:else if editor.form}
  <div class="stack">
    <section class="card padded"><DockerFields bind:options={editor.form.docker} problems={editor.problems.invalid} startsOpen /></section>
    <Links links={cluster.links} />
  </div>
{:else}
  <EmptyState title="Loading…" />
{/if}
