// Lays out a dependency graph: a column for each layer, with a curve from each dependency to what needs it.

export interface Vertex {
  name: string;
  layer: number;
  dependsOn: string[];
}

export interface Layout {
  /** The top left corner of each vertex, in the order in which they were given. */
  positions: { x: number; y: number }[];
  /** The SVG path of each dependency. */
  edges: string[];
  width: number;
  height: number;
}

export const BOX = { width: 148, height: 50 };
const GAP = { x: 36, y: 12 };

/** Returns where each vertex and each edge is drawn, in pixels. */
export function layOut(vertices: Vertex[]): Layout {
  const positions = vertices.map(({ layer }, index) => ({
    x: layer * (BOX.width + GAP.x),
    y: vertices.slice(0, index).filter((other) => other.layer === layer).length * (BOX.height + GAP.y),
  }));
  const edge = (dependency: string, to: { x: number; y: number }): string[] => {
    const from = positions[vertices.findIndex(({ name }) => name === dependency)];
    if (!from) return [];
    const startX = from.x + BOX.width;
    const startY = from.y + BOX.height / 2;
    const endY = to.y + BOX.height / 2;
    // An edge that skips a layer runs in the gap beneath its row, not behind a box.
    const lane = to.x - startX > GAP.x ? from.y + BOX.height + GAP.y / 2 : null;
    const half = GAP.x / 2;
    const bend = (x: number, y: number, nextY: number): string => `C${x + half} ${y} ${x + half} ${nextY} ${x + GAP.x} ${nextY}`;
    const path = lane === null ? bend(startX, startY, endY) : `${bend(startX, startY, lane)}H${to.x - GAP.x}${bend(to.x - GAP.x, lane, endY)}`;
    return [`M${startX} ${startY}${path}`];
  };
  return {
    positions,
    edges: positions.flatMap((to, index) => vertices[index]?.dependsOn.flatMap((dependency) => edge(dependency, to)) ?? []),
    width: Math.max(0, ...positions.map(({ x }) => x + BOX.width)),
    height: Math.max(0, ...positions.map(({ y }) => y + BOX.height + GAP.y)),
  };
}
