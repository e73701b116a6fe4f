// Decides which fields a form shows. The engine says what a connection offers, and this file gives each field its label.

import { commands, type Capabilities, type Draft, type Field, type Offer, type PoolField } from "../../lib/bindings";
import { app } from "../../state/app.svelte";
import { Query, TYPING_DEBOUNCE_MS } from "../../state/query.svelte";

export const FIELD_LABELS: Record<Field, string> = {
  location: "Location",
  resourceGroup: "Resource group",
  clusterCidr: "Pod range",
  surgeNode: "Spare node in upgrades",
  image: "Node image",
  createTimeout: "Timeout for creating",
  updateTimeout: "Timeout for a change",
  deleteTimeout: "Timeout for deleting",
  drainTimeout: "Timeout for draining a node",
};

export const POOL_FIELD_LABELS: Record<PoolField, string> = {
  count: "Nodes",
  cores: "Cores each",
  memory: "Memory each",
  machineType: "Machine type",
  storage: "Storage each",
  storageType: "Storage type",
  mode: "Mode",
  minCount: "Autoscale from",
  maxCount: "Autoscale up to",
  minNodes: "Autoscaled from",
  maxNodes: "Autoscaled up to",
  labels: "Labels",
  taints: "Taints",
};

/** Returns the fields that are offered, and any other that holds a value, so that it can be cleared. */
export function visibleFields<F extends string>(labels: Record<F, string>, offers: Offer<F>[], isSet: (field: F) => boolean): F[] {
  const isOffered = (field: F): boolean => offers.some((offer) => offer.field === field && offer.isShown);
  return (Object.keys(labels) as F[]).filter((field) => isOffered(field) || isSet(field));
}

/** Keeps track of what a draft's connection offers. */
export class Offers {
  /** The last answer. It outlasts a failure on the same connection, so that a half-typed value does not take the form away. */
  current: Capabilities | null = $state.raw(null);

  constructor(draft: () => Draft | null) {
    const connection = $derived(draft()?.connection);
    const basis = $derived(JSON.stringify([connection, draft()?.release, draft()?.location, app.overview?.outages.length]));
    const ask = async (): Promise<Capabilities | null> => {
      const snapshot = $state.snapshot(draft());
      return snapshot && commands.capabilities(snapshot);
    };
    const query = new Query(() => basis, ask, TYPING_DEBOUNCE_MS);
    $effect(() => {
      void connection;
      this.current = null;
    });
    $effect(() => {
      if (query.data) this.current = query.data;
    });
  }
}
