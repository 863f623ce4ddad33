import { bytes, floats, type Theme } from "../dom";
import type { Box, Geometry } from "./geometry";
import type { Axis, Grid, Paint } from "./state";

type Context = CanvasRenderingContext2D;

/** Draw a bitmap from the colour code of each cell, or undefined for none. Rows count from the bottom. */
function drawCells(
  context: Context,
  box: Box,
  [columns, rows]: [number, number],
  colours: Uint8Array,
  codeAt: (column: number, row: number) => number | undefined,
): void {
  const image = new ImageData(columns, rows);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const code = codeAt(column, row);
      if (code === undefined) continue;
      const pixel = 4 * ((rows - 1 - row) * columns + column);
      for (let channel = 0; channel < 3; channel++) image.data[pixel + channel] = colours[3 * code + channel] ?? 0;
      image.data[pixel + 3] = 255;
    }
  }
  const bitmap = new OffscreenCanvas(columns, rows);
  bitmap.getContext("2d")?.putImageData(image, 0, 0);
  context.imageSmoothingEnabled = columns > (box.width * window.devicePixelRatio) / 2.5;
  context.drawImage(bitmap, box.left, box.top, box.width, box.height);
}

function toPixels(box: Box, [columns, rows]: [number, number], x = 0, y = 0): [number, number] {
  return [box.left + (x / columns) * box.width, box.top + (1 - y / rows) * box.height];
}

function drawContour(context: Context, box: Box, size: [number, number], segments: Float32Array): void {
  context.beginPath();
  for (let at = 0; at < segments.length; at += 4) {
    context.moveTo(...toPixels(box, size, segments[at], segments[at + 1]));
    context.lineTo(...toPixels(box, size, segments[at + 2], segments[at + 3]));
  }
  context.strokeStyle = "rgb(255 255 255 / 90%)";
  context.lineWidth = size[0] > 100 ? 1 : 1.5;
  context.lineCap = "square";
  context.stroke();
}

function drawBootstrapOptima(context: Context, box: Box, size: [number, number], points: Float32Array): void {
  context.fillStyle = "rgb(255 255 255 / 60%)";
  context.strokeStyle = "rgb(0 0 0 / 35%)";
  context.lineWidth = 0.5;
  for (let at = 0; at < points.length; at += 2) {
    context.beginPath();
    context.arc(...toPixels(box, size, points[at], points[at + 1]), 1.5, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
}

/** Write the number of genes in each cell of a rectangle, in black on the bright cells. */
function drawCounts(context: Context, box: Box, grid: Grid, paint: Paint, theme: Theme): void {
  const size: [number, number] = [grid.x.ids.length, grid.y.ids.length];
  context.font = `10px ${theme.font}`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  grid.counts.forEach((count, cell) => {
    const green = paint.colours.getUint8(3 * paint.codes.getUint8(cell) + 1);
    const [x, y] = toPixels(box, size, (cell % size[0]) + 0.5, Math.floor(cell / size[0]) + 0.5);
    context.fillStyle = green > 150 ? "black" : "white";
    context.fillText(String(count), x, y + 1);
  });
}

/** Choose evenly spaced labels that do not overlap, each with its position as a fraction of the axis. */
export function ticksOf(axis: Axis, capacity: number): [string, number][] {
  const count = axis.labels.length;
  const shown = count <= capacity ? count : Math.max(Math.min(Math.floor(capacity), 7), 2);
  return Array.from({ length: shown }, (_, tick) => {
    const position = shown > 1 ? Math.round((tick * (count - 1)) / (shown - 1)) : 0;
    return [axis.labels[position] ?? "", (position + 0.5) / count];
  });
}

function drawAxes(context: Context, grid: Grid, { plot, strip, width }: Geometry, theme: Theme): void {
  const lowest = strip ?? plot;
  const base = lowest.top + lowest.height;
  const widest = Math.max(...grid.x.labels.map((label) => label.length)) * 6.3;
  context.font = `11px ${theme.font}`;
  context.fillStyle = theme.mutedText;
  context.textBaseline = "middle";
  context.textAlign = "center";
  for (const [label, fraction] of ticksOf(grid.x, plot.width / (widest + 16))) {
    const x = plot.left + fraction * plot.width;
    context.fillRect(x - 0.5, base, 1, 4);
    context.fillText(label, Math.min(x, width - context.measureText(label).width / 2), base + 12);
  }
  context.textAlign = "right";
  for (const [label, fraction] of ticksOf(grid.y, plot.height / 24)) {
    const y = plot.top + (1 - fraction) * plot.height;
    context.fillRect(plot.left - 4, y - 0.5, 4, 1);
    context.fillText(label, plot.left - 7, y, plot.left - 24);
  }
  context.font = `12px ${theme.font}`;
  context.fillStyle = theme.text;
  context.textAlign = "center";
  context.fillText(grid.x.title, plot.left + plot.width / 2, base + 28, plot.width);
  context.save();
  context.rotate(-Math.PI / 2);
  context.fillText(grid.y.title, -plot.top - plot.height / 2, 8, plot.height);
  context.restore();
}

function drawLegend(context: Context, box: Box, legend: Paint["legend"], theme: Theme): void {
  drawCells(context, box, [legend.colours.byteLength / 3, 1], bytes(legend.colours), (column) => column);
  context.font = `11px ${theme.font}`;
  context.fillStyle = theme.mutedText;
  for (const [texts, y] of [
    [legend.above, box.top - 8],
    [legend.below, box.top + box.height + 10],
  ] as const) {
    texts.forEach((text, index) => {
      const fraction = index / Math.max(texts.length - 1, 1);
      context.textAlign = fraction === 0 ? "left" : fraction === 1 ? "right" : "center";
      context.fillText(text, box.left + fraction * box.width, y);
    });
  }
}

export function drawGrid(context: Context, grid: Grid, paint: Paint, geometry: Geometry, theme: Theme): void {
  const { plot, strip } = geometry;
  const size: [number, number] = [grid.x.ids.length, grid.y.ids.length];
  const colours = bytes(paint.colours);
  const codesOf = (view: DataView) => {
    const codes = bytes(view);
    return (column: number, row: number) => (strip && column > row ? undefined : codes[row * size[0] + column]);
  };
  const codeAt = codesOf(paint.codes);
  drawCells(context, plot, size, colours, codeAt);
  drawContour(context, plot, size, floats(paint.contour));
  drawBootstrapOptima(context, plot, size, floats(paint.cloud));
  if (strip) {
    drawCells(context, strip, [size[0], 1], colours, (column) => codeAt(column, column));
    drawContour(context, strip, [size[0], 1], floats(paint.strip_contour));
  } else {
    drawCounts(context, plot, grid, paint, theme);
  }
  drawAxes(context, grid, geometry, theme);
  drawLegend(context, geometry.legend, paint.legend, theme);
  context.textAlign = "right";
  if (strip) context.fillText(grid.strip_name, strip.left - 7, strip.top + strip.height / 2);
  if (paint.inset) {
    const side = 0.38 * plot.width;
    const box = { left: plot.left + plot.width - side, top: plot.top + plot.height - side, width: side, height: side };
    context.fillText("Validation", box.left + side, box.top - 8);
    drawCells(context, box, size, colours, codesOf(paint.inset));
  }
}
