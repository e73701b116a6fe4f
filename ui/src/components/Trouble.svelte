<!-- A cause and its remedy. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Prose from "./Prose.svelte";

  interface Props {
    trouble: { message: string; remedy: string | null };
    tone?: "bad" | "warn";
    boxed?: boolean;
    children?: Snippet;
  }

  const { trouble, tone = "bad", boxed = false, children }: Props = $props();
</script>

<p class={["trouble wrap", { boxed, small: !boxed }]} data-tone={tone} role={boxed ? "alert" : undefined}>
  <span class={tone}><Prose text={trouble.message} /></span>
  <span class={{ muted: !boxed }}><Prose text={trouble.remedy ?? ""} /></span>
  {@render children?.()}
</p>

<style>
  .boxed {
    padding: 10px 14px;
    border-radius: 8px;
    background: var(--bad-soft);
  }

  .boxed[data-tone="warn"] {
    background: var(--warn-soft);
  }
</style>
