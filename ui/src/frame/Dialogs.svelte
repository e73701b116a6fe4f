<!-- Shows the open dialogs, with the topmost last. -->
<script lang="ts">
  import ContextDialog from "../screens/access/ContextDialog.svelte";
  import GitOpsExportDialog from "../screens/addons/GitOpsExportDialog.svelte";
  import AdoptDialog from "../screens/connections/AdoptDialog.svelte";
  import ConnectionDialog from "../screens/connections/ConnectionDialog.svelte";
  import CreateDialog from "../screens/create/CreateDialog.svelte";
  import ReviewDialog from "../screens/drift/ReviewDialog.svelte";
  import DeleteDialog from "../screens/lifecycle/DeleteDialog.svelte";
  import LifetimeDialog from "../screens/lifecycle/LifetimeDialog.svelte";
  import LoadDialog from "../screens/lifecycle/LoadDialog.svelte";
  import UnreadableSpecDialog from "../screens/lifecycle/UnreadableSpecDialog.svelte";
  import ReadyPoolDialog from "../screens/ready-pools/ReadyPoolDialog.svelte";
  import ExportDialog from "../screens/snapshots/ExportDialog.svelte";
  import ImportDialog from "../screens/snapshots/ImportDialog.svelte";
  import RestoreDialog from "../screens/snapshots/RestoreDialog.svelte";
  import SaveDialog from "../screens/snapshots/SaveDialog.svelte";
  import TemplateDialog from "../screens/templates/TemplateDialog.svelte";
  import { app } from "../state/app.svelte";
  import AboutDialog from "./AboutDialog.svelte";
  import ConfirmDialog from "./ConfirmDialog.svelte";
  import Palette from "./palette/Palette.svelte";
  import QuitDialog from "./QuitDialog.svelte";
</script>

{#each app.dialogs as dialog (dialog)}
  {#if dialog.kind === "create"}
    <CreateDialog initial={dialog.draft} notes={dialog.notes} template={dialog.template} original={dialog.original} />
  {:else if dialog.kind === "review"}
    <ReviewDialog name={dialog.name} initial={dialog.remedy} />
  {:else if dialog.kind === "gitops-export"}
    <GitOpsExportDialog name={dialog.name} plan={dialog.plan} />
  {:else if dialog.kind === "load"}
    <LoadDialog name={dialog.name} />
  {:else if dialog.kind === "delete"}
    <DeleteDialog name={dialog.name} />
  {:else if dialog.kind === "lifetime"}
    <LifetimeDialog name={dialog.name} />
  {:else if dialog.kind === "ready-pool"}
    <ReadyPoolDialog initial={dialog.draft} notes={dialog.notes} />
  {:else if dialog.kind === "template"}
    <TemplateDialog initial={dialog.draft} replacing={dialog.replacing} notes={dialog.notes} />
  {:else if dialog.kind === "save-snapshot"}
    <SaveDialog name={dialog.name} proposed={dialog.snapshot} />
  {:else if dialog.kind === "restore-snapshot"}
    <RestoreDialog name={dialog.name} snapshot={dialog.snapshot} />
  {:else if dialog.kind === "export-snapshot"}
    <ExportDialog snapshot={dialog.snapshot} />
  {:else if dialog.kind === "import-snapshot"}
    <ImportDialog initial={dialog.review} />
  {:else if dialog.kind === "connection"}
    <ConnectionDialog editing={dialog.editing} />
  {:else if dialog.kind === "adopt"}
    <AdoptDialog {...dialog} />
  {:else if dialog.kind === "confirm"}
    <ConfirmDialog {...dialog} />
  {:else if dialog.kind === "contexts"}
    <ContextDialog />
  {:else if dialog.kind === "about"}
    <AboutDialog />
  {:else if dialog.kind === "palette"}
    <Palette />
  {:else if dialog.kind === "unreadable-spec"}
    <UnreadableSpecDialog error={dialog.error} />
  {:else}
    <QuitDialog clusters={dialog.clusters} />
  {/if}
{/each}
