<!-- Asks for consent to lose data. The consent holds for one plan, like the approval itself. -->
<script lang="ts">
  let { plan, consented = $bindable() }: { plan: string; consented: string | null } = $props();
</script>

<label class="row bad">
  <input type="checkbox" bind:checked={() => consented === plan, (given) => (consented = given ? plan : null)} />
  I accept that this data is lost
</label>
