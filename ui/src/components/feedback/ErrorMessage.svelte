<!-- Shows an error or a warning, with its remedy. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import FormattedText from "./FormattedText.svelte";

  interface Props {
    error: { message: string; remedy: string | null };
    tone?: "bad" | "warn";
    boxed?: boolean;
    children?: Snippet;
  }

  const { error, tone = "bad", boxed = false, children }: Props = $props();
</script>

<p class={["trouble wrap", { boxed, small: !boxed }]} data-tone={tone} role={boxed ? "alert" : undefined}>
  <span class={tone}><FormattedText text={error.message} /></span>
  <span class={{ muted: !boxed }}><FormattedText text={error.remedy ?? ""} /></span>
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
