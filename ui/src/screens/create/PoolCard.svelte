<script lang="ts">
  import Minus from "@lucide/svelte/icons/minus";
  import Plus from "@lucide/svelte/icons/plus";
  import X from "@lucide/svelte/icons/x";
  import type { Snippet } from "svelte";
  import Field from "../../components/Field.svelte";
  import Problems from "../../components/Problems.svelte";
  import type { PoolDraft, Problem } from "../../lib/bindings";
  import { problemsAt } from "../../lib/failure";

  interface Props {
    pool: PoolDraft;
    /** The pool's path in the spec. */
    path: string;
    problems: Problem[];
    onremove: () => void;
    /** The pool as it runs now, if it does. */
    was?: PoolDraft;
    children?: Snippet;
  }

  let { pool = $bindable(), path, problems, onremove, was, children }: Props = $props();

  const isFaulty = (field: string): boolean => problemsAt(problems, `${path}.${field}`).length > 0;
  const isChanged = (field: keyof PoolDraft): boolean => was !== undefined && String(was[field]) !== String(pool[field]);
  const titled = (label: string, field: "count" | "cores" | "memory"): string =>
    isChanged(field) ? `${label.replace(" each", "")}, was ${was?.[field] || "no limit"}` : label;
  const step = (by: number): void => void (pool.count = String(Math.max(0, (parseInt(pool.count) || 0) + by)));
</script>

{#snippet size(field: "cores" | "memory", label: string)}
  <Field label={titled(label, field)}>
    <input
      name={field}
      class={{ changed: isChanged(field) }}
      bind:value={pool[field]}
      placeholder="no limit"
      aria-invalid={isFaulty(field)}
    />
  </Field>
{/snippet}

{#snippet list(field: "labels" | "taints", label: string, placeholder: string)}
  <Field {label}>
    <input
      name={field}
      class={{ changed: isChanged(field) }}
      bind:value={() => pool[field].join(","), (typed) => (pool[field] = typed.split(","))}
      {placeholder}
      aria-invalid={isFaulty(field)}
    />
  </Field>
{/snippet}

<fieldset class="card padded stack tight" aria-label="Pool {pool.name}">
  {#if was}<h2>{pool.name}</h2>{/if}
  <div class="sizes">
    {#if !was}
      <Field label="Pool"><input name="name" bind:value={pool.name} aria-invalid={isFaulty("name")} /></Field>
    {/if}
    <div class="stepper">
      <Field label={titled("Nodes", "count")}>
        <input
          name="count"
          class={{ changed: isChanged("count") }}
          inputmode="numeric"
          bind:value={pool.count}
          aria-invalid={isFaulty("count")}
        />
      </Field>
      <button type="button" class="icon-button" aria-label="Fewer nodes" onclick={() => step(-1)}>
        <Minus size={13} />
      </button>
      <button type="button" class="icon-button" aria-label="More nodes" onclick={() => step(1)}>
        <Plus size={13} />
      </button>
    </div>
    {@render size("cores", "Cores each")}
    {@render size("memory", "Memory each")}
  </div>
  <div class="marks">
    {@render list("labels", "Labels", "key=value, …")}
    {@render list("taints", "Taints", "key=value:NoSchedule, …")}
  </div>
  <Problems problems={problems.filter((problem) => problem.field.startsWith(`${path}.`))} />
  {@render children?.()}
  <button type="button" class="icon-button remove" aria-label="Remove pool {pool.name}" onclick={onremove}>
    <X size={14} />
  </button>
</fieldset>

<style>
  fieldset {
    position: relative;
    min-width: 0;
    margin: 0;
  }

  .sizes,
  .marks {
    display: grid;
    grid-auto-columns: minmax(0, 1fr);
    grid-auto-flow: column;
    gap: 12px;
  }

  .remove {
    position: absolute;
    top: 4px;
    right: 4px;
  }

  .stepper {
    position: relative;
  }

  .stepper input {
    padding: 0 30px;
    text-align: center;
  }

  .stepper button {
    position: absolute;
    bottom: 2px;
    left: 2px;
  }

  .stepper button + button {
    right: 2px;
    left: auto;
  }
</style>
