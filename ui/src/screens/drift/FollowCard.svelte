<!-- Lets a cluster follow a spec file, and sets auto-apply. -->
<script lang="ts">
  import { commands, type AutoApply, type ClusterView } from "../../lib/bindings";
  import { attempt } from "../../state/toasts.svelte";

  const { cluster }: { cluster: ClusterView } = $props();

  const { name, following } = $derived(cluster);
  const set = (state: AutoApply): Promise<void> => attempt(() => commands.setAutoApply(name, state));
</script>

<section class="card padded stack tight" aria-label="Spec file">
  <div class="row">
    <div class="grow wrap">
      <h2>{following ? "It follows a spec file" : "Follow a spec file"}</h2>
      <p class="muted small">{following?.path ?? "When the file, or one that it names, changes, Skerry makes a plan for you to approve."}</p>
    </div>
    {#if following}
      <button class="button" onclick={() => attempt(() => commands.unfollow(name))}>Stop following</button>
    {:else}
      <button class="button" onclick={() => attempt(() => commands.follow(name))}>Choose file…</button>
    {/if}
  </div>
  {#if following}
    <div class="row">
      <label class="row grow">
        <input type="checkbox" bind:checked={() => following.autoApply !== "off", (on) => void set(on ? "on" : "off")} />
        <span><span>Auto-apply</span> <span class="muted small">except what removes something, loses data or is billed</span></span>
      </label>
      {#if following.autoApply !== "off"}
        <button class="button" onclick={() => set(following.autoApply === "on" ? "paused" : "on")}>
          {following.autoApply === "on" ? "Pause" : "Resume"}
        </button>
      {/if}
    </div>
  {/if}
</section>
