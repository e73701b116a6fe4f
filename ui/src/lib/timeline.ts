import type { Step } from "./bindings";

/** One step's place on the time axis. */
export interface Bar {
  step: Step;
  /** How long the step took. It is null for a step that has not begun, or whose end nobody saw. */
  durationMs: number | null;
  leftPercent: number;
  widthPercent: number;
}

/** Places the steps on one time axis. While some are to come, it leaves room for a typical run. */
export function timeline(steps: Step[], elapsedMs: number, typicalMs: number): Bar[] {
  const duration = (step: Step): number | null =>
    step.status === "running" ? Math.max(0, elapsedMs - (step.startMs ?? 0)) : step.durationMs;
  const end = Math.max(1, ...steps.map((step) => (step.startMs ?? 0) + (duration(step) ?? 0)));
  const isUnfinished = steps.some((step) => step.status === "pending" || step.status === "running");
  const axis = isUnfinished ? Math.max(end * 1.1, typicalMs) : end;
  return steps.map((step) => ({
    step,
    durationMs: duration(step),
    leftPercent: step.percent === null ? ((step.startMs ?? 0) / axis) * 100 : 0,
    widthPercent: step.percent ?? ((duration(step) ?? 0) / axis) * 100,
  }));
}

/** Returns the middle value, or the upper of the two in the middle, or null if there are none. */
export function median(values: number[]): number | null {
  return values.toSorted((one, other) => one - other)[Math.floor(values.length / 2)] ?? null;
}
