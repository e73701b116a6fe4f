<!-- Shows what the clusters of someone else's snapshot would run, mount and open on this computer. -->
<script lang="ts">
  const { lines }: { lines: string[] } = $props();
</script>

<section class="wrap" aria-label="What it would use on this computer">
  <p class="warn">Use it only if you trust where it came from: its nodes get full rights on this computer. It asks for:</p>
  <ul class="small">
    {#each lines as line, index (index)}<li>{line}</li>{/each}
  </ul>
</section>

<style>
  section {
    padding: 10px 14px;
    border-radius: 8px;
    background: var(--warn-soft);
  }

  ul {
    margin-top: 4px;
    padding-left: 16px;
    list-style: disc;
  }
</style>
