<!-- Edits one field, with the default, the choices and the bounds that its connection offers. -->
<script lang="ts">
  import Field from "../../components/controls/Field.svelte";
  import type { Offer } from "../../lib/bindings";

  interface Props {
    name: string;
    label: string;
    value: string;
    offer: Offer<string> | undefined;
    isInvalid: boolean;
    /** The value that the cluster has now, if it exists. */
    was?: string;
  }

  let { name, label, value = $bindable(), offer, isInvalid, was }: Props = $props();

  const listId = $props.id();
  const isChanged = $derived(was !== undefined && was !== value);
  const isLocked = $derived(offer?.isFixed === true && was === value);
  const title = $derived(isChanged ? `${label.replace(" each", "")}, was ${was || offer?.default || "not set"}` : label);
  const hint = $derived(isLocked ? "This cannot change. Add another pool instead." : offer?.bounds?.text);
</script>

<Field label={title}>
  {#if offer?.choices.length}
    <select {name} class={{ changed: isChanged }} bind:value title={hint} disabled={isLocked} aria-invalid={isInvalid}>
      <option value="">{was ? "as it is" : `(${offer.default})`}</option>
      {#each new Set([...offer.choices, value].filter(Boolean)) as choice (choice)}<option>{choice}</option>{/each}
    </select>
  {:else}
    <input
      {name}
      class={{ changed: isChanged }}
      bind:value
      placeholder={offer?.default}
      title={hint}
      disabled={isLocked}
      list={offer?.suggestions.length ? listId : undefined}
      aria-invalid={isInvalid}
    />
    <datalist id={listId}>
      {#each offer?.suggestions ?? [] as suggestion (suggestion)}<option value={suggestion}></option>{/each}
    </datalist>
  {/if}
</Field>
