// Lists the dialogs. To add one, name it in `Dialog`, and show it in `frame/Dialogs.svelte`.

import type { Connection, Draft, Error as ApiError, GitOpsExport, ImportReview, Remedy, SnapshotView, UnmanagedCluster } from "../lib/bindings";

/** A dialog that is open, with what it is about. */
export type Dialog =
  | { kind: "create"; draft: Draft; notes?: string[]; template?: string; original?: string }
  | { kind: "load"; name: string }
  | { kind: "review"; name: string; remedy: Remedy }
  | { kind: "gitops-export"; name: string; plan: GitOpsExport }
  | { kind: "delete"; name: string }
  | { kind: "lifetime"; name: string }
  | { kind: "ready-pool"; draft: Draft; notes?: string[] }
  | { kind: "template"; draft: Draft; replacing: string | null; notes?: string[] }
  | { kind: "save-snapshot"; name: string; snapshot: string }
  | { kind: "restore-snapshot"; name?: string; snapshot?: string }
  | { kind: "export-snapshot"; snapshot: SnapshotView }
  | { kind: "import-snapshot"; review: ImportReview }
  | { kind: "connection"; editing: Connection | null }
  | { kind: "adopt"; connection: string; cluster: UnmanagedCluster }
  | { kind: "confirm"; verb: string; name: string; text: string; cancelLabel?: string; onconfirm: () => Promise<unknown> }
  | { kind: "unreadable-spec"; error: ApiError }
  | { kind: "contexts" }
  | { kind: "about" }
  | { kind: "palette" }
  | { kind: "quit"; clusters: string[] };
