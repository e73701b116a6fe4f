<!-- Draws the add-ons with their dependencies. -->
<script lang="ts">
  import StatusLabel from "../../components/feedback/StatusLabel.svelte";
  import type { AddonView } from "../../lib/bindings";
  import { BOX, layOut } from "./layout";

  const { addons }: { addons: AddonView[] } = $props();

  const { positions, edges, width, height } = $derived(layOut(addons));
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard has to be able to scroll it) -->
<div class="scroller" role="group" aria-label="Dependencies" tabindex="0">
  <div class="graph" style:width="{width}px" style:height="{height}px">
    <svg {width} {height} aria-hidden="true">
      {#each edges as d, index (index)}<path {d} />{/each}
    </svg>
    <ul aria-label="Add-ons, each after those that it depends on">
      {#each addons as { name, kind, once, state, dependsOn }, index (name)}
        <li
          style:translate="{positions[index]?.x}px {positions[index]?.y}px"
          style:width="{BOX.width}px"
          style:height="{BOX.height}px"
          title={dependsOn.length > 0 ? `${name}, after ${dependsOn.join(", ")}` : name}
        >
          <strong class="clip">{name}</strong>
          <span class="row small"><StatusLabel status={state} /><span class="muted clip">{once ? "once" : kind}</span></span>
        </li>
      {/each}
    </ul>
  </div>
</div>

<style>
  .scroller {
    overflow-x: auto;
  }

  .graph {
    position: relative;
  }

  path {
    fill: none;
    stroke: var(--muted);
    opacity: 0.6;
  }

  li {
    position: absolute;
    top: 0;
    display: grid;
    align-content: center;
    padding: 0 10px;
    border: 1px solid var(--line);
    border-radius: 8px;
    background: var(--card);
  }

  .row {
    min-width: 0;
  }
</style>
