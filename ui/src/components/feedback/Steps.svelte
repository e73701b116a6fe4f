<!-- Shows an operation's steps on a time axis. -->
<script lang="ts">
  import type { Operation, StepStatus } from "../../lib/bindings";
  import { fastNow } from "../../lib/clock";
  import { seconds } from "../../lib/format";
  import { median, timeline } from "../../lib/timeline";
  import { app } from "../../state/app.svelte";
  import FormattedText from "./FormattedText.svelte";
  import StatusIcon, { type Shape } from "./StatusIcon.svelte";

  const { operation }: { operation: Operation } = $props();

  const SHAPES: Record<StepStatus, Shape> = { pending: "ring", running: "half", done: "tick", stopped: "cross", unknown: "ring" };
  const elapsedMs = $derived(operation.status === "running" ? fastNow() - Date.parse(operation.startedAt) : 0);
  const connection = $derived(app.overview?.clusters.find(({ name }) => name === operation.cluster)?.connection);
  const creates = $derived(app.overview?.waits.find((waits) => waits.connection === connection && !waits.areClaims));
  const typicalMs = $derived((operation.kind === "create" && median(creates?.timesMs ?? [])) || 10_000);
</script>

<div class="stack tight small">
  <ol class="steps">
    {#each timeline(operation.steps, elapsedMs, typicalMs) as bar, index (index)}
      {const { name, detail, status } = $derived(bar.step)}
      <li data-status={status}>
        <span class={["row name", { muted: status === "pending" }]}>
          <StatusIcon shape={SHAPES[status]} />
          <span class="clip" title={detail}>{name}{#if detail}<span class="muted">&nbsp;· {detail}</span>{/if}</span>
        </span>
        <span class="track">
          {#if status !== "pending"}
            <span style:left="min({bar.leftPercent}%, 100% - 5px)" style:width="{bar.widthPercent}%"></span>
          {/if}
        </span>
        <span class="muted figures time">{bar.durationMs === null ? "" : seconds(bar.durationMs)}</span>
      </li>
    {/each}
  </ol>
  {#each operation.notices as notice, index (index)}
    <p class="muted wrap"><FormattedText text={notice} /></p>
  {/each}
</div>

<style>
  li {
    display: grid;
    grid-template-columns: minmax(0, clamp(270px, 55%, 400px)) minmax(80px, 1fr) 64px;
    align-items: center;
    gap: 12px;
    height: 23px;
  }

  .name {
    gap: 6px;
  }

  .time {
    text-align: right;
  }

  .track {
    position: relative;
    height: 5px;
    border-radius: 3px;
    background: var(--track);
  }

  .track span {
    position: absolute;
    min-width: 5px;
    height: 100%;
    border-radius: inherit;
    background: var(--good);
  }

  [data-status="running"] .track span {
    background: var(--accent);
  }

  [data-status="stopped"] .track span {
    background: var(--bad);
  }
</style>
