<!-- Edits one add-on. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import { untrack } from "svelte";
  import Collapsible from "../../components/controls/Collapsible.svelte";
  import Field from "../../components/controls/Field.svelte";
  import LinesInput from "../../components/controls/LinesInput.svelte";
  import { commands, type AddonDraft, type Problem } from "../../lib/bindings";

  interface Props {
    addon: AddonDraft;
    /** The problems of this add-on alone. */
    problems: Problem[];
    isNew: boolean;
    onremove: () => void;
  }

  let { addon = $bindable(), problems, isNew, onremove }: Props = $props();

  const KINDS = { manifests: "Manifests", inline: "Inline manifests", kustomize: "Kustomize", helm: "Helm chart", secret: "Generated secret", ingress: "Ingress controller" };
  const INLINE_EXAMPLE = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop";
  const isInvalid = (key: string): boolean => problems.some(({ field }) => field.replace(/\[\d+\]$/, "").endsWith(`.${key}`));

  async function chooseFolder(key: "chart" | "kustomize"): Promise<void> {
    const path = await commands.choosePath(true);
    if (!path) return;
    addon[key] = path;
    // A chart in a folder comes from no repository.
    if (key === "chart") {
      addon.repo = "";
      addon.version = "";
    }
  }

  function focusIfNew(card: HTMLElement): void {
    if (untrack(() => isNew)) card.querySelector("input")?.focus();
  }

  const unchanged = (path: string): string => path;
</script>

{#snippet text(key: "name" | "namespace" | "timeout" | "kustomize" | "chart" | "repo" | "version" | "release" | "secretName" | "image" | "port", label: string, placeholder: string)}
  <Field {label}><input name="addon-{key}" bind:value={addon[key]} {placeholder} aria-invalid={isInvalid(key)} /></Field>
{/snippet}

{#snippet folder(key: "chart" | "kustomize", label: string, placeholder: string)}
  <div class="folder">
    {@render text(key, label, placeholder)}
    <button type="button" class="link small" onclick={() => chooseFolder(key)}>Choose folder…</button>
  </div>
{/snippet}

<div class="addon stack tight" {@attach focusIfNew}>
  <Collapsible title="{addon.name || 'New add-on'} · {addon.kind === 'ingress' ? 'Traefik, which serves Ingresses at *.localhost' : addon.kind}" isInUse={isNew || problems.length > 0}>
    {@render text("name", "Name", "")}
    <Field label="Kind">
      <select name="addon-kind" bind:value={addon.kind}>
        {#each Object.entries(KINDS) as [value, title] (value)}<option {value}>{title}</option>{/each}
      </select>
    </Field>
    {#if addon.kind === "kustomize"}
      {@render folder("kustomize", "Folder or URL", "~/shop/overlays/dev")}
    {:else if addon.kind === "inline"}
      <LinesInput
        name="addon-inline"
        label="Manifests, with --- between them"
        placeholder={INLINE_EXAMPLE}
        areDocuments
        bind:entries={() => [addon.inline], (entries) => (addon.inline = entries.join("\n---\n"))}
        isInvalid={isInvalid("inline")}
      />
    {:else if addon.kind === "helm"}
      {@render folder("chart", "Chart", "~/shop/chart, a name in the repository, or oci://…")}
      {@render text("repo", "Repository", "https://…")}
      {@render text("version", "Version", "the newest")}
      {@render text("release", "Release", addon.name)}
      <LinesInput name="addon-valuesFiles" label="Values files" placeholder="~/shop/values.yaml" bind:entries={addon.valuesFiles} isInvalid={isInvalid("valuesFiles")} fromPath={unchanged} />
      <LinesInput
        name="addon-values"
        label="Values"
        placeholder="key: value"
        areDocuments
        bind:entries={() => [addon.values], (entries) => (addon.values = entries.join("\n---\n"))}
        isInvalid={isInvalid("values")}
      />
    {:else if addon.kind === "secret"}
      <LinesInput name="addon-generate" label="Keys to generate, as key=password, rsa, ssh or tls" placeholder="admin=password" bind:entries={addon.generate} isInvalid={isInvalid("generate")} />
      <LinesInput name="addon-compose" label="Keys composed from the generated ones" placeholder="login=admin:&#36;&#123;admin}" bind:entries={addon.compose} isInvalid={isInvalid("compose")} />
      {@render text("secretName", "The Secret’s name", addon.name)}
    {:else if addon.kind === "ingress"}
      {@render text("port", "Port of this computer", "a free one")}
      {@render text("image", "Image of Traefik", "the public one")}
    {:else}
      <LinesInput
        name="addon-manifests"
        label="Files, folders and URLs"
        placeholder="~/shop/manifests"
        bind:entries={addon.manifests}
        isInvalid={isInvalid("manifests")}
        fromPath={unchanged}
        takesFolders
      />
    {/if}
    {@render text("namespace", "Namespace", "default")}
    <Field label="Depends on">
      <input
        name="addon-dependsOn"
        bind:value={() => addon.dependsOn.join(","), (typed) => (addon.dependsOn = typed ? typed.split(",") : [])}
        placeholder="other add-ons, …"
        aria-invalid={isInvalid("dependsOn")}
      />
    </Field>
    {@render text("timeout", "Timeout", "5m")}
    <label class="row once">
      <input type="checkbox" bind:checked={() => /^(true|yes|on)$/i.test(addon.once), (on) => (addon.once = on ? "true" : "")} />
      Install once, and never update or remove
    </label>
  </Collapsible>
  <button type="button" class="icon-button" aria-label="Remove the add-on {addon.name}" onclick={onremove}><X size={14} /></button>
</div>

<style>
  .addon {
    position: relative;
    padding: 8px 16px;
  }

  .folder {
    position: relative;
    grid-column: 1 / -1;
  }

  .folder .link {
    position: absolute;
    top: 0;
    right: 0;
  }

  .once {
    align-self: end;
    height: 32px;
  }

  .icon-button {
    position: absolute;
    top: 3px;
    right: 4px;
  }
</style>
