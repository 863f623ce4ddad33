import { element } from "../dom";
import { type Box, centreOf, type Geometry, positionOf } from "./geometry";
import { type Cell, type Grid, type Readout, sameCell } from "./state";

/** A ring with guides to the axes, or a frame around a rectangle's cell. It moves by transform, so nothing is redrawn. */
export class Cursor {
  private readonly guides = element("div", "xt-guides");
  private readonly corner = element("div", "xt-corner");
  private readonly ring = element("div", "xt-ring");
  private readonly tick = element("div", "xt-tick");
  readonly element: HTMLElement;

  constructor(className: string) {
    this.element = element("div", `xt-cursor ${className}`);
    this.guides.append(this.corner);
    this.element.append(this.guides, this.tick, this.ring);
  }

  fit(grid: Grid, { plot, strip }: Geometry): void {
    const pixels = (box: Partial<Box>) => Object.entries(box).map(([side, length]) => `${side}:${length}px`);
    const cell = { width: plot.width / grid.x.ids.length, height: plot.height / grid.y.ids.length };
    this.element.classList.toggle("xt-frame", !strip);
    this.guides.style.cssText = pixels(plot).join(";");
    this.ring.style.cssText = strip ? "" : pixels(cell).join(";");
    this.tick.style.cssText = strip ? pixels({ top: strip.top, height: strip.height }).join(";") : "";
  }

  show(grid: Grid, { plot }: Geometry, cell: Cell | null): void {
    this.element.style.opacity = cell ? "1" : "0";
    if (!cell) return;
    const [x, y] = centreOf(grid, plot, cell);
    this.ring.style.transform = `translate(${x}px, ${y}px) translate(-50%, -50%)`;
    this.corner.style.transform = `translate(${x - plot.left}px, ${y - plot.top}px)`;
    this.tick.style.transform = `translateX(${x}px)`;
    this.tick.style.opacity = cell[0] === cell[1] ? "1" : "0";
  }
}

/** Describe a cell. For a cut-point between the shown ones, return null until its `exact` readout arrives. */
export function readoutText(grid: Grid, cell: Cell, exact: Readout | null): string | null {
  if (exact && sameCell(exact.cell, cell)) return cutpointsText(grid, exact);
  const [column, row] = [positionOf(grid.x, cell[0]), positionOf(grid.y, cell[1])];
  if (!Number.isInteger(column) || !Number.isInteger(row)) return null;
  const index = row * grid.x.ids.length + column;
  const value = grid.values.getFloat32(4 * index, true);
  if (grid.shape === "rectangle") {
    const genes = grid.counts[index] ?? 0;
    return `${genes.toLocaleString("en")} ${genes === 1 ? "gene" : "genes"} · ${valueText(grid, value)}`;
  }
  const positions = column === row ? [column] : [column, row];
  const ends = [...positions, grid.counts.length - 1].map((position) => grid.counts[position] ?? 0);
  const sizes = ends.map((end, group) => end - (ends[group - 1] ?? 0));
  return cutpointsText(grid, {
    cell,
    labels: positions.map((position) => grid.x.labels[position] ?? ""),
    sizes,
    value,
  });
}

function cutpointsText(grid: Grid, { labels, sizes, value }: Readout): string {
  const patients = sizes.map((size) => size.toLocaleString("en")).join(" / ");
  return `${labels.join(" and ")} · ${patients} patients · ${valueText(grid, value)}`;
}

function valueText(grid: Grid, value: number): string {
  return `${grid.value_name} ${Number(value.toPrecision(3))}`;
}
