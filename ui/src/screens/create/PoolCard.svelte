<script lang="ts">
  import Minus from "@lucide/svelte/icons/minus";
  import Plus from "@lucide/svelte/icons/plus";
  import X from "@lucide/svelte/icons/x";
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
  }

  let { pool = $bindable(), path, problems, onremove }: Props = $props();

  const isFaulty = (field: string): boolean => problemsAt(problems, `${path}.${field}`).length > 0;
  const step = (by: number): void => void (pool.count = String(Math.max(0, (parseInt(pool.count) || 0) + by)));
</script>

{#snippet text(field: "name" | "cores" | "memory", label: string, placeholder: string)}
  <Field {label}><input name={field} bind:value={pool[field]} {placeholder} aria-invalid={isFaulty(field)} /></Field>
{/snippet}

{#snippet list(field: "labels" | "taints", label: string, placeholder: string)}
  <Field {label}>
    <input
      name={field}
      bind:value={() => pool[field].join(","), (typed) => (pool[field] = typed.split(","))}
      {placeholder}
      aria-invalid={isFaulty(field)}
    />
  </Field>
{/snippet}

<fieldset class="card padded stack tight" aria-label="Pool {pool.name}">
  <div class="sizes">
    {@render text("name", "Pool", "")}
    <div class="stepper">
      <Field label="Nodes">
        <input name="count" inputmode="numeric" bind:value={pool.count} aria-invalid={isFaulty("count")} />
      </Field>
      <button type="button" class="icon-button" aria-label="Fewer nodes" onclick={() => step(-1)}>
        <Minus size={13} />
      </button>
      <button type="button" class="icon-button" aria-label="More nodes" onclick={() => step(1)}>
        <Plus size={13} />
      </button>
    </div>
    {@render text("cores", "Cores each", "no limit")}
    {@render text("memory", "Memory each", "no limit")}
  </div>
  <div class="marks">
    {@render list("labels", "Labels", "key=value, …")}
    {@render list("taints", "Taints", "key=value:NoSchedule, …")}
  </div>
  <Problems problems={problems.filter((problem) => problem.field.startsWith(`${path}.`))} />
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
    grid-template-columns: repeat(4, minmax(0, 1fr));
    gap: 12px;
  }

  .marks {
    grid-template-columns: repeat(2, minmax(0, 1fr));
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
