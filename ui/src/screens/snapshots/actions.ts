// Defines what can be done to a snapshot, for every place that shows one.

import type { MenuItem } from "../../components/controls/Menu.svelte";
import { commands, type Ability, type SnapshotView } from "../../lib/bindings";
import { diskSize } from "../../lib/bytes";
import { app } from "../../state/app.svelte";
import { attempt, showNotes } from "../../state/toasts.svelte";

export interface SnapshotItem extends MenuItem {
  /** The label in the palette, where the snapshot’s name follows it. */
  paletteLabel: string;
}

/** Returns the names of the clusters that can be saved, or restored, now. */
export function clustersThatCan(ability: Ability): string[] {
  return app.overview?.clusters.filter(({ can }) => can.includes(ability)).map(({ name }) => name) ?? [];
}

export function askToSave(name: string): Promise<void> {
  return attempt(async () => app.openDialog({ kind: "save-snapshot", name, snapshot: await commands.proposedSnapshotName(name) }));
}

/** Creates a copy at once. If the engine wants its plan approved, or has a problem with it, the form shows that. */
export function copy(snapshot: string): Promise<void> {
  return attempt(async () => {
    const draft = await commands.snapshotDraft(snapshot);
    await commands.createCluster(draft, null, false).then(
      () => app.navigate({ screen: "clusters" }),
      () => app.openDialog({ kind: "create", draft }),
    );
  });
}

export function askToImport(): Promise<void> {
  return attempt(async () => {
    const review = await commands.chooseImport();
    if (review) app.openDialog({ kind: "import-snapshot", review });
  });
}

function askToDelete({ name, bytes, usedBy }: SnapshotView): void {
  const users = new Intl.ListFormat("en-GB").format(usedBy);
  const text = [
    bytes > 0 && `That frees ${diskSize(bytes)}.`,
    "Clusters that were made from it stay as they are.",
    users && `Without it, ${users} can make no more clusters.`,
  ];
  const onconfirm = async (): Promise<void> => showNotes(await commands.deleteSnapshot(name));
  app.openDialog({ kind: "confirm", verb: "Delete", name: `the snapshot ${name}`, text: text.filter(Boolean).join(" "), onconfirm });
}

/** Returns the menu items for the snapshot. A damaged one can only be deleted. */
export function snapshotItems(snapshot: SnapshotView): SnapshotItem[] {
  const { name } = snapshot;
  const deletion = { label: "Delete…", paletteLabel: "Delete the snapshot", run: () => askToDelete(snapshot), isDangerous: true };
  if (snapshot.error) return [deletion];
  const createCluster = async (): Promise<void> => app.openDialog({ kind: "create", draft: await commands.snapshotDraft(name) });
  const saveTemplate = async (): Promise<void> => app.openDialog({ kind: "template", replacing: null, draft: { ...(await commands.snapshotDraft(name)), name } });
  const startPool = async (): Promise<void> => app.openDialog({ kind: "ready-pool", ...(await commands.snapshotPoolDraft(name)) });
  const restore = (): void => app.openDialog({ kind: "restore-snapshot", snapshot: name });
  return [
    { label: "Create cluster…", paletteLabel: "New cluster from the snapshot", run: () => attempt(createCluster) },
    ...(clustersThatCan("restore-snapshot").length > 0 ? [{ label: "Restore a cluster…", paletteLabel: "Restore the snapshot", run: restore }] : []),
    { label: "Save as template…", paletteLabel: "Save a template of the snapshot", run: () => attempt(saveTemplate) },
    { label: "Start a ready pool…", paletteLabel: "New ready pool from the snapshot", run: () => attempt(startPool) },
    { label: "Export…", paletteLabel: "Export the snapshot", run: () => app.openDialog({ kind: "export-snapshot", snapshot }) },
    deletion,
  ];
}
