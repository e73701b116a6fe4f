// Names and adds up the things that Skerry holds on disk.

import type { DiskItem, DiskItemKind } from "../../lib/bindings";

export const KIND_TITLES: Record<DiskItemKind, string> = {
  cluster: "Cluster",
  "node-image": "Node image",
  "image-cache": "Image cache",
  "pull-through-cache": "Pull-through cache",
  registry: "Registry",
  files: "Files",
  snapshot: "Snapshot",
};

export function heldBytes(items: DiskItem[]): number {
  return items.reduce((sum, { bytes }) => sum + (bytes ?? 0), 0);
}

export function freedBytes(items: DiskItem[]): number {
  return items.reduce((sum, item) => sum + item.freedBytes, 0);
}
