// Lists the screens. To add one, name it in `SCREENS`, and show it in `App.svelte`.

import type { Edit } from "../lib/bindings";

/** The screens that the sidebar and the palette offer, in their order, each with the key of its shortcut. */
export const SCREENS = [
  { screen: "clusters", title: "Clusters", key: "1" },
  { screen: "ready-pools", title: "Ready pools", key: "2" },
  { screen: "templates", title: "Templates", key: "3" },
  { screen: "snapshots", title: "Snapshots", key: "9" },
  { screen: "connections", title: "Connections", key: "4" },
  { screen: "history", title: "History", key: "5" },
  { screen: "doctor", title: "Doctor", key: "6" },
  { screen: "settings", title: "Settings", key: "7" },
  { screen: "manual", title: "Manual", key: "8" },
] as const;

/** Where the user is. The history can open on an operation, and a cluster's screen on an edit that is not applied yet. */
export type Route =
  | { screen: Exclude<(typeof SCREENS)[number]["screen"], "history" | "manual"> }
  | { screen: "manual"; page?: string; section?: string }
  | { screen: "history"; open?: number }
  | { screen: "cluster"; name: string; edit?: Edit; tab?: "Workloads" };
