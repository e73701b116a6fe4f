// What can be done to a cluster, wherever it is shown.

import type { MenuItem } from "../../components/Menu.svelte";
import { app } from "../../lib/app.svelte";
import { commands, type ClusterView, type KubeconfigPart, type Operation } from "../../lib/bindings";
import { attempt, toast } from "../../lib/toasts.svelte";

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

export function kubeconfigItems({ name, kubeconfig }: ClusterView): MenuItem[] {
  const save = async (): Promise<void> => {
    const path = await commands.saveKubeconfig(name);
    if (path) toast(`Saved ${path}.`);
  };
  if (!kubeconfig) return [];
  return [
    { label: "Copy shell command", run: () => copyKubeconfig(name, "command") },
    { label: "Copy kubeconfig path", run: () => copyKubeconfig(name, "path") },
    { label: "Copy kubeconfig", run: () => copyKubeconfig(name, "content") },
    { label: "Save kubeconfig as…", run: () => attempt(save) },
    { label: "Reveal kubeconfig in folder", run: () => attempt(() => commands.revealKubeconfig(name)) },
  ];
}

export function askToDelete(name: string): void {
  app.question = { about: "delete", name };
}

export function cancel(name: string): Promise<void> {
  return attempt(() => commands.cancel(name));
}

export function retry(operation: Operation): Promise<void> {
  return attempt(async () => commands.createCluster(await commands.draftOfOperation(operation.id)));
}
