<!-- Shows the settings, the user's contexts, and the exports of all clusters. -->
<script lang="ts">
  import Collapsible from "../../components/controls/Collapsible.svelte";
  import EmptyState from "../../components/feedback/EmptyState.svelte";
  import type { Setting } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import ContextList from "../access/ContextList.svelte";
  import ExportList from "../access/ExportList.svelte";
  import DiskCard from "../disk/DiskCard.svelte";
  import AppearanceCard from "./AppearanceCard.svelte";
  import ChoiceSetting from "./ChoiceSetting.svelte";
  import TextSetting from "./TextSetting.svelte";

  const isAppearance = ({ name }: Setting): boolean => name === "theme" || name === "zoom";
  const isPullThrough = ({ name }: Setting): boolean => name.startsWith("pull-through-");
</script>

<header class="screen-head">
  <h1 class="grow">Settings</h1>
  <button class="button" onclick={() => app.openDialog({ kind: "about" })}>About Skerry</button>
</header>

{#if app.access}
  {const { settings, exports } = $derived(app.access)}
  <AppearanceCard settings={settings.filter(isAppearance)} />
  {#each settings.filter((setting) => setting.text !== null && !isPullThrough(setting)) as setting (setting.name)}
    <div class="card padded"><TextSetting {setting} /></div>
  {/each}
  {#each settings.filter((setting) => setting.text === null && !isAppearance(setting)) as setting (setting.name)}
    <div class="card padded stack tight">
      <ChoiceSetting {setting} />
      {#if isPullThrough(setting)}
        {const details = $derived(settings.filter((other) => isPullThrough(other) && other.text !== null))}
        <Collapsible title="Registries and image" isInUse={details.some(({ text }) => text !== "")}>
          {#each details as detail (detail.name)}<TextSetting setting={detail} isNested />{/each}
        </Collapsible>
      {/if}
    </div>
  {/each}
  <ContextList access={app.access} />
  <ExportList {exports} namesClusters />
  <DiskCard />
{:else}
  <EmptyState title="Reading your kubeconfig…" />
{/if}
