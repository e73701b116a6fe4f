// Places a dependency graph: a column for each layer, with curves from what is needed to what needs it.

export interface Vertex {
  name: string;
  layer: number;
  dependsOn: string[];
}

export interface Layout {
  /** The top left corner of each, in the order in which they were given. */
  places: { x: number; y: number }[];
  /** SVG paths. */
  edges: string[];
  width: number;
  height: number;
}

export const BOX = { width: 148, height: 50 };
const GAP = { x: 36, y: 12 };

export function layOut(vertices: Vertex[]): Layout {
  const places = vertices.map(({ layer }, index) => ({
    x: layer * (BOX.width + GAP.x),
    y: vertices.slice(0, index).filter((other) => other.layer === layer).length * (BOX.height + GAP.y),
  }));
  const edge = (need: string, to: { x: number; y: number }): string[] => {
    const from = places[vertices.findIndex(({ name }) => name === need)];
    if (!from) return [];
    const [startX, startY, endY] = [from.x + BOX.width, from.y + BOX.height / 2, to.y + BOX.height / 2];
    // One that skips a layer runs in the gap beneath its row, not behind a box.
    const lane = to.x - startX > GAP.x ? from.y + BOX.height + GAP.y / 2 : null;
    const half = GAP.x / 2;
    const bend = (x: number, y: number, nextY: number): string => `C${x + half} ${y} ${x + half} ${nextY} ${x + GAP.x} ${nextY}`;
    const path = lane === null ? bend(startX, startY, endY) : `${bend(startX, startY, lane)}H${to.x - GAP.x}${bend(to.x - GAP.x, lane, endY)}`;
    return [`M${startX} ${startY}${path}`];
  };
  return {
    places,
    edges: places.flatMap((to, index) => vertices[index]?.dependsOn.flatMap((need) => edge(need, to)) ?? []),
    width: Math.max(0, ...places.map(({ x }) => x + BOX.width)),
    height: Math.max(0, ...places.map(({ y }) => y + BOX.height + GAP.y)),
  };
}
