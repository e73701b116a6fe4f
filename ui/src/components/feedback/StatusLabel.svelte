<!-- Shows a status as an icon and a word. -->
<script lang="ts">
  import type { AddonState, Level, NodeState, OperationStatus, Status } from "../../lib/bindings";
  import { capitalised } from "../../lib/format";
  import StatusIcon, { type Shape } from "./StatusIcon.svelte";

  type AnyStatus = Status | NodeState | OperationStatus | Level | AddonState;

  const { status, text }: { status: AnyStatus; text?: string } = $props();

  const WORKING: [Shape, string] = ["half", "accent"];
  const WAITING: [Shape, string] = ["ring", "accent"];
  const WARNING: [Shape, string] = ["triangle", "warn"];
  const BROKEN: [Shape, string] = ["cross", "bad"];
  const APPEARANCES: Record<AnyStatus, [Shape, string]> = {
    ready: ["full", "good"],
    healthy: ["full", "good"],
    pending: ["ring", "muted"],
    unknown: ["ring", "muted"],
    installing: WORKING,
    blocked: WARNING,
    ok: ["tick", "good"],
    succeeded: ["tick", "good"],
    stopped: ["ring", "muted"],
    cancelled: ["ring", "muted"],
    creating: WORKING,
    updating: WORKING,
    starting: WORKING,
    stopping: WORKING,
    deleting: WORKING,
    running: WORKING,
    "waiting-for-network": WAITING,
    "no-network": WAITING,
    degraded: WARNING,
    "not-ready": WARNING,
    unreachable: WARNING,
    unrecorded: WARNING,
    warning: WARNING,
    failed: BROKEN,
    interrupted: BROKEN,
    missing: BROKEN,
    error: BROKEN,
  };
  const [shape, tone] = $derived(APPEARANCES[status]);
</script>

<span class="status figures {tone}"><StatusIcon {shape} />{text ?? capitalised(status)}</span>

<style>
  .status {
    display: inline-flex;
    align-items: center;
    gap: 5px;
  }
</style>
