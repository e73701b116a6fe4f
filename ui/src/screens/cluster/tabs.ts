// Decides which tabs a cluster's screen has.

import type { ClusterView, Edit } from "../../lib/bindings";

export type Tab = "Overview" | "Workloads" | "Node pools" | "Ports and more" | "Add-ons" | "Access" | "History" | "YAML";

/** The tabs that edit the spec, and show its plan beside it. */
export const EDITOR_TABS: Tab[] = ["Node pools", "Ports and more", "Add-ons", "YAML"];

/** Returns the cluster's tabs. One that another tool made, or that has no record, has no spec to edit. */
export function tabsOf(cluster: ClusterView | undefined): Tab[] {
  if (cluster?.madeBy) return ["Overview", "Workloads", "Access"];
  if (cluster?.status === "unrecorded") return ["Overview", "History"];
  const dockerTabs: Tab[] = cluster?.isManaged || cluster?.nameOnHub ? [] : ["Ports and more"];
  return ["Overview", "Workloads", "Node pools", ...dockerTabs, "Add-ons", "Access", "History", "YAML"];
}

/** Returns the tab on which the screen opens: the one that shows the edit, if it is given one. */
export function firstTab(edit: Edit | undefined): Tab {
  if (!edit) return "Overview";
  return edit.form ? "Node pools" : "YAML";
}
