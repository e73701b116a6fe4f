import { expect, test } from "vitest";
import { timeline } from "./timeline";

const step = (status, startMs, durationMs, percent = null) => ({ status, startMs, durationMs, percent });
const positions = (bars) => bars.map((bar) => [Math.round(bar.leftPercent), Math.round(bar.widthPercent)]);

test("a finished operation fills the axis", () => {
  const bars = timeline([step("done", 0, 1000), step("done", 1000, 3000)], 99_000, 20_000);
  expect(positions(bars)).toEqual([[0, 25], [25, 75]]);
});

test("a running step grows within a typical run", () => {
  const bars = timeline([step("running", 1000, null), step("pending", null, null)], 3000, 10_000);
  expect(positions(bars)).toEqual([[10, 20], [0, 0]]);
});

test("a download shows its own progress", () => {
  expect(positions(timeline([step("running", 500, null, 40)], 60_000, 10_000))).toEqual([[0, 40]]);
});
