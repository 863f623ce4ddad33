import { clamp } from "../dom";
import type { Axis, Cell, Grid } from "./state";

export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface Geometry {
  width: number;
  height: number;
  plot: Box;
  /** The single cut-points, which are repeated in a strip below a triangle. */
  strip: Box | null;
  legend: Box;
}

/** Within this many pixels to the right of a triangle's diagonal, the pointer selects a single cut-point. */
const SNAP_DISTANCE = 10;

/** Place the plot, the strip and the legend within the given width, in CSS pixels. */
export function layOut(grid: Grid, width: number): Geometry {
  const longest = Math.max(...grid.y.labels.map((label) => label.length));
  const left = clamp(28 + 6.3 * longest, 48, 104);
  const side = Math.max(width - left - 16, 40);
  const isTriangle = grid.shape === "triangle";
  const plot = { left, top: 8, width: side, height: isTriangle ? side : side * 0.9 };
  const strip = isTriangle ? { left, top: plot.top + side + 7, width: side, height: 18 } : null;
  const lowest = strip ?? plot;
  const legend = { left, top: lowest.top + lowest.height + 58, width: side, height: 8 };
  return { width, height: legend.top + 26, plot, strip, legend };
}

/** Return the index of an id along an axis, interpolated if the id is not shown itself. */
export function positionOf(axis: Axis, id: number): number {
  const next = axis.ids.findIndex((shown) => shown >= id);
  if (next <= 0) return next === 0 ? 0 : axis.ids.length - 1;
  const [before = 0, after = 0] = axis.ids.slice(next - 1, next + 1);
  return next - (after - id) / (after - before);
}

export function centreOf(grid: Grid, plot: Box, cell: Cell): [number, number] {
  return [
    plot.left + ((positionOf(grid.x, cell[0]) + 0.5) / grid.x.ids.length) * plot.width,
    plot.top + (1 - (positionOf(grid.y, cell[1]) + 0.5) / grid.y.ids.length) * plot.height,
  ];
}

function contains(box: Box, x: number, y: number, margin: number): boolean {
  return Math.max(box.left - x, x - box.left - box.width, box.top - y, y - box.top - box.height) <= margin;
}

export function isOnStrip({ strip }: Geometry, x: number, y: number): boolean {
  return strip !== null && contains(strip, x, y, 4);
}

/** Return the cell under the pointer. During a drag, return the nearest cell of the area where the drag began. */
export function cellAt(grid: Grid, geometry: Geometry, x: number, y: number, drag?: "strip" | "plot"): Cell | null {
  const { plot } = geometry;
  const across = (x - plot.left) / plot.width;
  const up = 1 - (y - plot.top) / plot.height;
  const idAt = (axis: Axis, fraction: number) =>
    axis.ids[clamp(Math.floor(fraction * axis.ids.length), 0, axis.ids.length - 1)] ?? 0;
  const cell: Cell = [idAt(grid.x, across), idAt(grid.y, up)];
  if (drag ? drag === "strip" : isOnStrip(geometry, x, y)) return [cell[0], cell[0]];
  if (!drag && !contains(plot, x, y, 2)) return null;
  if (grid.shape === "rectangle" || cell[0] <= cell[1]) return cell;
  if (!drag && (across - up) * plot.width > SNAP_DISTANCE) return null;
  const nearest = idAt(grid.x, (across + up) / 2);
  return [nearest, nearest];
}

const ARROWS: Record<string, Cell> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/**
 * Return the cell that an arrow key moves to, or null for another key. A step is one cut-point, and a long step is a
 * twentieth of the axis. A single cut-point stays single when it moves sideways.
 */
export function cellAfterKey(grid: Grid, [a, b]: Cell, key: string, isLong: boolean): Cell | null {
  const arrow = ARROWS[key];
  if (!arrow) return null;
  const move = (axis: Axis, id: number, by: number) => {
    const [first = 0, last = 0] = [axis.ids[0], axis.ids.at(-1)];
    return clamp(id + by * (isLong ? Math.ceil((last - first + 1) / 20) : 1), first, last);
  };
  const [x, y] = [move(grid.x, a, arrow[0]), move(grid.y, b, arrow[1])];
  if (grid.shape === "rectangle") return [x, y];
  if (arrow[0] === 0) return [Math.min(x, y), y];
  return a === b ? [x, x] : [Math.min(x, y), y];
}
