<!-- Draws a status as a shape, so that colour is never the only sign. -->
<script module lang="ts">
  export type Shape = "full" | "half" | "ring" | "triangle" | "cross" | "tick";
</script>

<script lang="ts">
  const { shape }: { shape: Shape } = $props();
</script>

<svg class={{ turning: shape === "half" }} viewBox="0 0 12 12" aria-hidden="true">
  {#if shape === "full"}
    <circle cx="6" cy="6" r="4.2" fill="currentColor" />
  {:else if shape === "triangle"}
    <path d="M6 2l4.4 8H1.6z" fill="currentColor" />
  {:else if shape === "cross"}
    <path d="M2.5 2.5l7 7m0-7l-7 7" />
  {:else if shape === "tick"}
    <path d="M2 6.5l2.7 2.7L10 3.2" />
  {:else}
    <circle cx="6" cy="6" r="4.2" />
    {#if shape === "half"}<path d="M6 1.8a4.2 4.2 0 0 0 0 8.4z" fill="currentColor" />{/if}
  {/if}
</svg>

<style>
  svg {
    flex: none;
    width: 12px;
    height: 12px;
    fill: none;
    stroke: currentColor;
    stroke-width: 1.4;
    stroke-linecap: round;
    stroke-linejoin: round;
  }

  /* It turns in steps, since smooth motion would take a core from the cluster where there is no GPU. */
  .turning {
    animation: turn 2s steps(4) infinite;
  }

  @keyframes turn {
    to {
      rotate: 1turn;
    }
  }
</style>
