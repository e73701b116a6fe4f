// Defines what can be done to a cluster, for every place that shows one.

import type { MenuItem } from "../../components/controls/Menu.svelte";
import { commands, type Ability, type ClusterView, type KubeconfigPart, type Operation } from "../../lib/bindings";
import { toApiError } from "../../lib/errors";
import { isInBrowser } from "../../lib/transport";
import { app } from "../../state/app.svelte";
import { attempt, showNotes, toast } from "../../state/toasts.svelte";
import { askToSave } from "../snapshots/actions";

export interface ClusterItem extends MenuItem {
  /** The label in the palette, where the cluster’s name follows it. */
  paletteLabel: string;
}

const COPIED: Record<KubeconfigPart, string> = {
  content: "Copied the kubeconfig.",
  path: "Copied the kubeconfig’s path.",
  command: "Copied. Paste it into a terminal, then run kubectl.",
};

export function runningOperation(cluster: ClusterView): Operation | null {
  return cluster.operation?.status === "running" ? cluster.operation : null;
}

export function copyKubeconfig(name: string, part: KubeconfigPart): Promise<void> {
  return attempt(() => commands.copyKubeconfig(name, part), COPIED[part]);
}

export function merge(name: string, switchContext: boolean): Promise<void> {
  return attempt(async () => showNotes((await commands.merge(name, switchContext)).notes));
}

/** Returns the menu items for the cluster’s kubeconfig. */
export function kubeconfigItems(cluster: ClusterView): ClusterItem[] {
  const { name } = cluster;
  const save = async (): Promise<void> => {
    const path = await commands.saveKubeconfig(name);
    if (path) toast(`Saved ${path}.`);
  };
  if (!hasKubeconfig(cluster)) return [];
  return [
    ...(app.access?.currentCluster === name ? [] : [{ label: "Switch kubectl to it", paletteLabel: "Switch kubectl to", run: () => merge(name, true) }]),
    { label: "Copy shell command", paletteLabel: "Copy the shell command for", run: () => copyKubeconfig(name, "command") },
    { label: "Copy kubeconfig path", paletteLabel: "Copy the kubeconfig path of", run: () => copyKubeconfig(name, "path") },
    { label: "Copy kubeconfig", paletteLabel: "Copy the kubeconfig of", run: () => copyKubeconfig(name, "content") },
    { label: "Save kubeconfig as…", paletteLabel: "Save the kubeconfig of", run: () => attempt(save) },
    ...(isInBrowser ? [] : [{ label: "Reveal kubeconfig in folder", paletteLabel: "Reveal the kubeconfig of", run: () => attempt(() => commands.revealKubeconfig(name)) }]),
  ];
}

/** Returns whether the cluster has a kubeconfig. That of one on a hub is only fetched when it is first used. */
export function hasKubeconfig({ kubeconfig, nameOnHub, version }: ClusterView): boolean {
  return kubeconfig !== null || (nameOnHub !== null && version !== null);
}

export function askToDelete(name: string): void {
  app.openDialog({ kind: "delete", name });
}

export function askForLifetime(name: string): void {
  app.openDialog({ kind: "lifetime", name });
}

function askToDisown(name: string): void {
  const text = "It keeps running, and is still billed. Skerry takes its labels off, and withdraws its kubeconfig.";
  app.openDialog({ kind: "confirm", verb: "Disown", name, text, onconfirm: () => commands.disown(name) });
}

export function cancel(name: string): Promise<void> {
  return attempt(() => commands.cancel(name));
}

export function setRunning(name: string, running: boolean): Promise<void> {
  return attempt(() => commands.setRunning(name, running));
}

export function saveLogs(name: string): Promise<void> {
  return attempt(async () => showNotes(await commands.saveLogs(name)));
}

/** Returns the menu items that copy the cluster’s spec. One without a record, such as kind’s, has no spec. */
function copyItems({ name, createdAt }: ClusterView): ClusterItem[] {
  const duplicate = async (): Promise<void> => app.openDialog({ kind: "create", original: name, ...(await commands.duplicateDraft(name)) });
  const save = async (): Promise<void> => app.openDialog({ kind: "template", replacing: null, ...(await commands.templateDraft(name)) });
  if (!createdAt) return [];
  return [
    { label: "Duplicate…", paletteLabel: "Duplicate", run: () => attempt(duplicate) },
    { label: "Save as template…", paletteLabel: "Save a template of", run: () => attempt(save) },
  ];
}

/** Returns the menu items for what the engine says can be done to the cluster now. */
export function lifecycleItems(cluster: ClusterView): ClusterItem[] {
  const { name } = cluster;
  const saveTerraform = async (): Promise<void> => {
    const path = await commands.saveTerraform(name);
    if (path) toast(`Saved ${path}.`);
  };
  const items: Record<Ability, ClusterItem> = {
    "load-images": { label: "Load images…", paletteLabel: "Load images into", run: () => app.openDialog({ kind: "load", name }) },
    "save-snapshot": { label: "Save a snapshot…", paletteLabel: "Save a snapshot of", run: () => askToSave(name) },
    "restore-snapshot": { label: "Restore a snapshot…", paletteLabel: "Restore a snapshot into", run: () => app.openDialog({ kind: "restore-snapshot", name }) },
    "check-drift": { label: "Check for drift…", paletteLabel: "Check for drift in", run: () => app.review(name, "restore") },
    "save-logs": { label: "Save logs…", paletteLabel: "Save the logs of", run: () => saveLogs(name) },
    "set-lifetime": { label: "Lifetime…", paletteLabel: "Change the lifetime of", run: () => askForLifetime(name) },
    start: { label: "Start", paletteLabel: "Start", run: () => setRunning(name, true) },
    stop: { label: "Stop", paletteLabel: "Stop", run: () => setRunning(name, false) },
    "save-terraform": { label: "Save as Terraform…", paletteLabel: "Save Terraform for", run: () => attempt(saveTerraform) },
    disown: { label: "Disown…", paletteLabel: "Disown", run: () => askToDisown(name) },
    cancel: { label: "Cancel", paletteLabel: "Cancel the work on", run: () => cancel(name) },
    delete: { label: "Delete…", paletteLabel: "Delete", run: () => askToDelete(name), isDangerous: true },
  };
  const hasSnapshots = Boolean(app.overview?.snapshots.length);
  const able = cluster.can.filter((ability) => hasSnapshots || ability !== "restore-snapshot").map((ability) => items[ability]);
  return [...able.filter((item) => !item.isDangerous), ...copyItems(cluster), ...able.filter((item) => item.isDangerous)];
}

/** Creates a cluster again from the spec of a failed create, with another bootstrap if one is given. */
export function retry(operation: Operation, bootstrap?: "kubeadm"): Promise<void> {
  return attempt(async () => {
    const draft = await commands.draftOfOperation(operation.id);
    draft.docker.bootstrap = bootstrap ?? draft.docker.bootstrap;
    await commands.createCluster(draft, null, false).catch((error: unknown) => {
      if (toApiError(error).code !== "needs-approval") throw error;
      app.openDialog({ kind: "create", draft });
    });
  });
}

/** Opens the cluster’s editor on the spec that the operation was given. */
export function editSpecOf({ id, cluster }: Operation): Promise<void> {
  return attempt(async () => {
    app.navigate({ screen: "cluster", name: cluster, edit: { form: await commands.draftOfOperation(id) } });
  });
}

/** Returns the one action that a cluster’s state calls for, if any. */
export function nextAction({ name, status, operation, kubeconfig, madeBy }: ClusterView): MenuItem | null {
  if (status === "unreachable" || madeBy) return null;
  if (operation && operation.kind !== "load" && operation.kind !== "save" && !operation.dismissed && (operation.status === "interrupted" || status === "failed")) {
    if (operation.kind === "delete") return { label: "Delete…", run: () => askToDelete(name) };
    if (!kubeconfig && status === "failed") return { label: "Retry", run: () => retry(operation) };
    return { label: "Resume…", run: () => app.review(name, "resume") };
  }
  // A restore stays unfinished, however its operation has ended.
  if (status === "interrupted") return { label: "Resume…", run: () => app.review(name, "resume") };
  if (status === "stopped") return { label: "Start", run: () => setRunning(name, true) };
  if (status === "degraded" || status === "missing") return { label: "Repair…", run: () => app.review(name, "repair") };
  return null;
}

/** Asks for a spec file. One for a cluster that exists opens in its editor, and any other opens the form for a new one. */
export async function openSpec(): Promise<void> {
  try {
    const opened = await commands.openSpec();
    if (!opened) return;
    const { text, notes } = opened;
    const draft = await commands.readSpec(text);
    const name = draft.name.trim();
    if (draft.stock) {
      app.openDialog({ kind: "ready-pool", draft });
    } else if (app.overview?.clusters.some((cluster) => cluster.name === name && hasKubeconfig(cluster) && !cluster.madeBy)) {
      showNotes(notes);
      app.navigate({ screen: "cluster", name, edit: { text } });
    } else {
      app.openDialog({ kind: "create", draft: { ...draft, name: name || (await commands.quickDraft(null)).name }, notes });
    }
  } catch (error) {
    app.openDialog({ kind: "unreadable-spec", error: toApiError(error) });
  }
}
