/** Places a graph's blocks in layers, and gives each edge a lane of its own past them. */

import type { Edge } from "../src/answers";

const LAYER_GAP = 48;
const GAP = 18;
const SWEEPS = 4;

export interface Size {
  width: number;
  height: number;
}

export interface Point {
  x: number;
  y: number;
}

/** A block, or the place where an edge crosses a layer. */
interface Slot extends Size {
  layer: number;
  centre: number;
  above: Slot[];
  below: Slot[];
}

export interface Layout extends Size {
  corners: Point[];
  /** For each edge, its path for SVG and the point where it leaves its block. */
  routes: { path: string; start: Point }[];
}

export function layOut(sizes: Size[], edges: Edge[]): Layout {
  const layers: Slot[][] = [];
  const add = (layer: number, size: Size): Slot => {
    const slot = { ...size, layer, centre: 0, above: [], below: [] };
    layers[layer] = [...(layers[layer] ?? []), slot];
    return slot;
  };
  const depths = depthsOf(sizes.length, edges);
  const blocks = sizes.map((size, index) => add(depths[index] ?? 0, size));
  const wires = edges.map(({ start, end, leadsBack }) => {
    const [from, to] = [blocks[start], blocks[end]] as [Slot, Slot];
    // An edge that leads back passes its own two blocks as well.
    const [first, last] = leadsBack ? [to.layer, from.layer] : [from.layer + 1, to.layer - 1];
    const lane = Array.from({ length: Math.max(last - first + 1, 0) }, (_, step) =>
      add(first + step, { width: 0, height: 0 }),
    );
    link(leadsBack ? lane : [from, ...lane, to]);
    if (leadsBack) {
      lane[0]?.above.push(to); // It keeps to the side of its loop.
    }
    return { from, to, lane: leadsBack ? lane.reverse() : lane, leadsBack };
  });
  const width = arrange(layers);

  const heights = layers.map((layer) => Math.max(...layer.map(({ height }) => height)));
  const tops = [LAYER_GAP / 2];
  for (const [layer, height] of heights.entries()) {
    tops.push((tops[layer] ?? 0) + height + LAYER_GAP);
  }
  const top = ({ layer }: Slot) => tops[layer] ?? 0;
  const bottom = (slot: Slot) => top(slot) + (heights[slot.layer] ?? 0);

  type Wire = (typeof wires)[number];
  /** Spreads a block's wires along its side, in the order of where they head. */
  const port = (wire: Wire, end: "from" | "to"): number => {
    const heading = ({ from, to, lane }: Wire) =>
      (end === "from" ? (lane[0] ?? to) : (lane.at(-1) ?? from)).centre;
    const own = wires.filter((each) => each[end] === wire[end]);
    const place = own.sort((a, b) => heading(a) - heading(b)).indexOf(wire) + 1;
    return wire[end].centre + wire[end].width * (place / (own.length + 1) - 0.5);
  };

  const routes = wires.map((wire) => {
    const { from, to, lane, leadsBack } = wire;
    const start = { x: port(wire, "from"), y: top(from) + from.height };
    const pen = new Pen(start);
    pen.runTo(bottom(from));
    for (const slot of lane) {
      pen.bendTo(slot.centre, leadsBack ? bottom(slot) : top(slot), leadsBack ? -1 : 1);
      pen.runTo(leadsBack ? top(slot) : bottom(slot));
    }
    pen.bendTo(port(wire, "to"), top(to), 1);
    return { path: pen.path, start };
  });
  const corners = blocks.map((slot) => ({ x: slot.centre - slot.width / 2, y: top(slot) }));
  return { width, height: tops.at(-1) ?? 0, corners, routes };
}

/** Draws a path that meets each layer upright. */
class Pen {
  path: string;
  private heading = 1; // Downwards, or -1 for upwards.

  constructor(private at: Point) {
    this.path = `M${at.x},${at.y}`;
  }

  runTo(y: number): void {
    this.at = { x: this.at.x, y };
    this.path += `V${y}`;
  }

  bendTo(x: number, y: number, heading: number): void {
    const reach = LAYER_GAP * 0.6;
    const leaving = `${this.at.x},${this.at.y + this.heading * reach}`;
    this.path += `C${leaving} ${x},${y - heading * reach} ${x},${y}`;
    this.at = { x, y };
    this.heading = heading;
  }
}

/** The longest way to each block, over the edges that do not lead back. */
function depthsOf(count: number, edges: Edge[]): number[] {
  const depths = new Array<number>(count).fill(0);
  for (let hasChanged = true; hasChanged; ) {
    hasChanged = false;
    for (const { start, end, leadsBack } of edges) {
      const depth = (depths[start] ?? 0) + 1;
      if (!leadsBack && depth > (depths[end] ?? 0)) {
        depths[end] = depth;
        hasChanged = true;
      }
    }
  }
  return depths;
}

function link(chain: Slot[]): void {
  for (const [index, lower] of chain.entries()) {
    const upper = chain[index - 1];
    if (upper) {
      upper.below.push(lower);
      lower.above.push(upper);
    }
  }
}

/** Sweeps down and up, moving each slot towards its neighbours. Returns the width taken. */
function arrange(layers: Slot[][]): number {
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    const isDown = sweep % 2 === 0;
    for (const layer of isDown ? layers : [...layers].reverse()) {
      for (const slot of layer) {
        const neighbours = isDown ? slot.above : slot.below;
        // Blocks line up with each other, and lanes give way.
        const blocks = neighbours.filter(({ width }) => width);
        const pulls = (blocks.length ? blocks : neighbours).map(({ centre }) => centre);
        slot.centre = mean(pulls) ?? slot.centre;
      }
      spread(layer.sort((a, b) => Math.round(a.centre - b.centre) || b.width - a.width));
    }
  }
  const slots = layers.flat();
  const left = slots.reduce((least, s) => Math.min(least, s.centre - s.width / 2), 0) - GAP;
  for (const slot of slots) {
    slot.centre -= left;
  }
  return slots.reduce((most, s) => Math.max(most, s.centre + s.width / 2), 0) + GAP;
}

/** Parts the slots that overlap, and leaves the blocks among them where they were on average. */
function spread(layer: Slot[]): void {
  let edge = Number.NEGATIVE_INFINITY;
  const pushes: number[] = [];
  for (const slot of layer) {
    const centre = Math.max(slot.centre, edge + slot.width / 2);
    pushes.push(...(slot.width ? [centre - slot.centre] : []));
    slot.centre = centre;
    edge = centre + slot.width / 2 + GAP;
  }
  const push = mean(pushes) ?? 0;
  for (const slot of layer) {
    slot.centre -= push;
  }
}

function mean(numbers: number[]): number | undefined {
  return numbers.length ? numbers.reduce((a, b) => a + b) / numbers.length : undefined;
}
