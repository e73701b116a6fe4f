<!-- Lists and searches the operations of all clusters. -->
<script lang="ts">
  import OperationList from "./OperationList.svelte";

  const { open }: { open?: number } = $props();
  let search = $state("");
</script>

<header class="screen-head">
  <h1 class="grow">History</h1>
  <div><input type="search" aria-label="Search history" placeholder="Search history" bind:value={search} /></div>
</header>
<OperationList {search} {open} />

<style>
  div {
    width: 260px;
  }
</style>
