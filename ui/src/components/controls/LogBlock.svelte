<!-- Shows lines of a log, and scrolls when there are many. -->
<script lang="ts">
  let { text }: { text: string } = $props();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard has to be able to scroll it) -->
<pre class="log" role="group" aria-label="Log" tabindex="0">{text}</pre>
