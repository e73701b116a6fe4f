// Lists everything that the palette offers, and runs the keyboard shortcuts among it.

import type { MenuItem } from "../../components/controls/Menu.svelte";
import { commands, type ClusterView } from "../../lib/bindings";
import { shortcutOf } from "../../lib/shortcuts";
import { isInBrowser } from "../../lib/transport";
import { kubeconfigItems, lifecycleItems, openSpec } from "../../screens/lifecycle/actions";
import { claim, edit, startFromTemplate } from "../../screens/ready-pools/actions";
import { askToImport, snapshotItems } from "../../screens/snapshots/actions";
import { app } from "../../state/app.svelte";
import { ACTUAL_SIZE, setZoom, stepZoom } from "../../state/appearance.svelte";
import { SCREENS } from "../../state/routes";
import { attempt } from "../../state/toasts.svelte";

export interface Entry extends MenuItem {
  /** The cluster, template, snapshot, pool or context that it acts on. */
  subject?: string;
  /** The key of its keyboard shortcut. */
  key?: string;
}

const PALETTE_KEY = "k";

const FIRST_ENTRIES: Entry[] = [
  { label: "New cluster…", key: "n", run: () => app.newCluster() },
  { label: "Open spec…", key: "o", run: openSpec },
];

/** These change no input, so their shortcuts also work while a form is open. */
const ZOOM_ENTRIES: Entry[] = [
  { label: "Zoom in", key: "+", run: () => stepZoom(1) },
  { label: "Zoom out", key: "-", run: () => stepZoom(-1) },
  { label: "Zoom to actual size", key: "0", run: () => setZoom(ACTUAL_SIZE) },
];

const WINDOW_ENTRIES: Entry[] = [
  { label: "Close window", key: "w", run: commands.closeWindow },
  { label: "Quit", key: "q", run: commands.quit },
];

const LAST_ENTRIES: Entry[] = [
  ...SCREENS.map(({ screen, title, key }) => ({ label: `Go to ${title}`, key, run: () => app.navigate({ screen }) })),
  { label: "New ready pool…", run: () => edit() },
  { label: "Import a snapshot…", run: askToImport },
  { label: "Add connection…", run: () => app.openDialog({ kind: "connection", editing: null }) },
  ...ZOOM_ENTRIES,
  { label: "About Skerry", run: () => app.openDialog({ kind: "about" }) },
  ...(isInBrowser ? [] : WINDOW_ENTRIES),
];

function actionsOn(cluster: ClusterView): Entry[] {
  const items = [...kubeconfigItems(cluster), ...lifecycleItems(cluster)];
  return items.map((item) => ({ ...item, label: item.paletteLabel, subject: cluster.name }));
}

/** Returns the entries. Each cluster’s actions are only offered in a search, since they would bury the rest. */
export function entries(isSearching: boolean): Entry[] {
  const { clusters = [], templates = [], readyPools = [], snapshots = [] } = app.overview ?? {};
  const others = app.access?.contexts.filter(({ name, flaw }) => !flaw && name !== app.access?.currentContext) ?? [];
  const themes = app.setting("theme")?.choices ?? [];
  const details: Entry[] = [
    ...clusters.flatMap(actionsOn),
    ...snapshots.flatMap((snapshot) => snapshotItems(snapshot).map((item) => ({ ...item, label: item.paletteLabel, subject: snapshot.name }))),
    ...templates.map(({ name }) => ({ label: "New ready pool from", subject: name, run: () => startFromTemplate(name) })),
    ...themes.map(({ value, meaning }) => ({ label: "Theme:", subject: meaning, run: () => attempt(() => commands.changeSetting("theme", value)) })),
    { label: "Set the node image…", run: () => app.navigate({ screen: "settings" }) },
    ...others.map(({ name }) => ({ label: "Switch context to", subject: name, run: () => attempt(() => commands.switchContext(name)) })),
  ];
  return [
    ...FIRST_ENTRIES,
    ...clusters.map(({ name }) => ({ label: "Open", subject: name, run: () => app.navigate({ screen: "cluster", name }) })),
    ...readyPools.filter(({ ready }) => ready > 0).map(({ name }) => ({ label: "Claim from", subject: name, run: () => claim(name) })),
    ...templates.map(({ name }) => ({ label: "New cluster from", subject: name, run: () => app.newCluster(name) })),
    ...LAST_ENTRIES,
    ...(isSearching ? details : []),
  ];
}

export function openPalette(): void {
  app.openDialog({ kind: "palette" });
}

/** Runs the shortcut that was pressed, unless a form is open, whose input it would throw away. */
export function runShortcut(event: KeyboardEvent): void {
  const key = shortcutOf(event);
  const zoom = ZOOM_ENTRIES.find((entry) => entry.key === key);
  if (zoom) {
    event.preventDefault();
    zoom.run();
    return;
  }
  const run = key === PALETTE_KEY ? openPalette : [...FIRST_ENTRIES, ...LAST_ENTRIES].find((entry) => entry.key === key)?.run;
  if (!run || event.defaultPrevented || (app.topDialog?.kind !== "palette" && document.querySelector("dialog[open]"))) return;
  event.preventDefault();
  const closesPalette = key === PALETTE_KEY && app.topDialog !== null;
  app.closeDialog();
  if (!closesPalette) run();
}
