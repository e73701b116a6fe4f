<script lang="ts">
  import Modal from "../../components/Modal.svelte";
  import Problems from "../../components/Problems.svelte";
  import Trouble from "../../components/Trouble.svelte";
  import { app } from "../../lib/app.svelte";
  import type { Error as Failure } from "../../lib/bindings";

  const { failure }: { failure: Failure } = $props();

  const close = (): void => void (app.question = null);
</script>

<Modal title="This spec cannot be read" wide onsubmit={close} onclose={close}>
  {#if failure.problems.length > 0}<Problems problems={failure.problems} />{:else}<Trouble trouble={failure} />{/if}
  {#snippet footer()}<button class="button primary" data-first>Close</button>{/snippet}
</Modal>
