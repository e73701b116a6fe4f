<!-- Shows a value as a share of a total. -->
<script lang="ts">
  const { value, of, label, warns = false }: { value: number; of: number; label: string; warns?: boolean } = $props();

  const percent = $derived(Math.round(Math.min(100, (value / Math.max(of, 1)) * 100)));
</script>

<div class="meter" role="meter" aria-label={label} aria-valuenow={percent} title={label}>
  <div class={{ over: warns || value > of }} style:width="{percent}%"></div>
</div>

<style>
  .meter {
    height: 5px;
    border-radius: 3px;
    background: var(--track);
  }

  .meter div {
    min-width: 5px;
    height: 100%;
    border-radius: inherit;
    background: var(--accent);
  }

  .meter .over {
    background: var(--warn);
  }
</style>
