import { centreOf, type Geometry, placeOf } from "./geometry";
import type { Cell, Grid } from "./state";

/** White on black, which shows on any colour. */
function strokeTwice(context: CanvasRenderingContext2D, width: number): void {
  for (const [colour, extra] of [
    ["black", 2],
    ["white", 0],
  ] as const) {
    context.strokeStyle = colour;
    context.lineWidth = width + extra;
    context.stroke();
  }
}

export function drawCursor(
  context: CanvasRenderingContext2D,
  grid: Grid,
  { plot, strip }: Geometry,
  cell: Cell,
  isPinned: boolean,
): void {
  const [x, y] = centreOf(grid, plot, cell);
  context.beginPath();
  if (grid.shape === "rectangle") {
    const [width, height] = [plot.width / grid.x.ids.length, plot.height / grid.y.ids.length];
    context.roundRect(x - width / 2 - 1, y - height / 2 - 1, width + 2, height + 2, 4);
    strokeTwice(context, isPinned ? 2.5 : 1);
    return;
  }
  context.moveTo(plot.left, y);
  context.lineTo(x, y);
  context.lineTo(x, plot.top + plot.height);
  context.setLineDash([3, 3]);
  context.strokeStyle = `rgb(190 194 204 / ${isPinned ? 85 : 55}%)`;
  context.lineWidth = 1;
  context.stroke();
  context.setLineDash([]);
  context.beginPath();
  context.arc(x, y, isPinned ? 6 : 4, 0, 2 * Math.PI);
  if (strip && cell[0] === cell[1]) {
    context.moveTo(x, strip.top - 1);
    context.lineTo(x, strip.top + strip.height + 1);
  }
  strokeTwice(context, isPinned ? 2 : 1);
}

/** What the kernel already sent about a cell; nothing for a cut between the shown ones. */
export function describe(grid: Grid, cell: Cell): string {
  const [column, row] = [placeOf(grid.x, cell[0]), placeOf(grid.y, cell[1])];
  if (!Number.isInteger(column) || !Number.isInteger(row)) return "";
  const index = row * grid.x.ids.length + column;
  const value = `${grid.value_name} ${Number(grid.values.getFloat32(4 * index, true).toPrecision(3))}`;
  if (grid.shape === "rectangle") {
    const genes = grid.counts[index] ?? 0;
    return `${genes.toLocaleString("en")} ${genes === 1 ? "gene" : "genes"} · ${value}`;
  }
  const places = column === row ? [column] : [column, row];
  const ends = [...places, grid.counts.length - 1].map((place) => grid.counts[place] ?? 0);
  const sizes = ends.map((end, group) => (end - (ends[group - 1] ?? 0)).toLocaleString("en"));
  return `${places.map((place) => grid.x.labels[place]).join(" and ")} · ${sizes.join(" / ")} patients · ${value}`;
}
