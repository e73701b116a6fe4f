// Describes and orders snapshots, for the forms and the screens alike.

import type { SnapshotView } from "./bindings";
import { diskSize } from "./bytes";
import { ago, counted } from "./format";

/** Returns the snapshots that can be used, with the newest first. */
export function usable(snapshots: SnapshotView[] = []): SnapshotView[] {
  return snapshots.filter(({ error }) => !error).sort((one, other) => Date.parse(other.createdAt ?? "") - Date.parse(one.createdAt ?? ""));
}

/** Says what a snapshot holds, such as “Of shop · 2 nodes · v1.34.3”. */
export function content({ cluster, nodeCount, version }: SnapshotView): string {
  return `Of ${cluster} · ${counted(nodeCount, "node")} · ${version}`;
}

/** Names a snapshot in a list of choices. */
export function choiceLabel({ name, cluster, bytes, createdAt }: SnapshotView, now: number): string {
  return `${name} (${[`of ${cluster}`, createdAt && ago(createdAt, now), diskSize(bytes)].filter(Boolean).join(", ")})`;
}
