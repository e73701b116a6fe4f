<!-- Shows whether this computer can run a cluster. -->
<script lang="ts">
  import EmptyState from "../../components/feedback/EmptyState.svelte";
  import FormattedText from "../../components/feedback/FormattedText.svelte";
  import StatusLabel from "../../components/feedback/StatusLabel.svelte";
  import { capitalised } from "../../lib/format";
  import { app } from "../../state/app.svelte";
  import { Submission } from "../../state/submission.svelte";

  const check = new Submission(() => app.diagnose());
  void check.send();
</script>

<header class="screen-head">
  <h1 class="grow">Doctor</h1>
  <button class="button" disabled={check.isSending} onclick={check.send}>Check again</button>
</header>

{#if app.diagnosis}
  <ul class="card divided" aria-label="Findings">
    {#each app.diagnosis.findings as { check, level, message, remedy } (check)}
      <li>
        <strong>{capitalised(check)}</strong>
        <span><StatusLabel status={level} text={level === "ok" ? "OK" : undefined} /></span>
        <div class="wrap">
          <p><FormattedText text={message} /></p>
          {#if remedy}<p class="muted"><FormattedText text={remedy} /></p>{/if}
        </div>
      </li>
    {/each}
  </ul>
  <p class="muted small">Checked for a three-node cluster. Each new cluster is checked again for its own size.</p>
{:else}
  <EmptyState title="Checking…" />
{/if}

<style>
  li {
    display: grid;
    grid-template-columns: 90px 90px minmax(0, 1fr);
    gap: 12px;
    padding: 12px 16px;
  }
</style>
