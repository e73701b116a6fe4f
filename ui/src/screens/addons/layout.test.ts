import { expect, test } from "vitest";
import { BOX, layOut } from "./layout";

test("each add-on stands right of what it needs, and no two overlap", () => {
  const { positions, edges, width } = layOut([
    { name: "crds", layer: 0, dependsOn: [] },
    { name: "keys", layer: 0, dependsOn: [] },
    { name: "app", layer: 1, dependsOn: ["crds", "keys"] },
  ]);
  expect(positions[1].y).toBeGreaterThan(positions[0].y + BOX.height);
  expect(positions[2].x).toBeGreaterThan(positions[0].x + BOX.width);
  expect([edges.length, width]).toEqual([2, positions[2].x + BOX.width]);
});
