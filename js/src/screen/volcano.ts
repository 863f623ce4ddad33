import { clearedContext, element, themeOf } from "../dom";
import type { Markers } from "./state";

const HEIGHT = 320;
const MARGIN = { left: 62, top: 8, right: 8, bottom: 40 };
const HOVER_DISTANCE = 12;

/** A volcano plot. The pointer's ring has a layer of its own, so that the points are drawn only once. */
export class Volcano {
  readonly element = element("div", "xt-volcano");
  private readonly legend = element("p", "xt-key");
  private readonly stage = element("div", "xt-stage", {
    role: "img",
    "aria-label": "Each marker's effect against its corrected P value. The table has the same markers.",
  });
  private readonly picture = element("canvas", "");
  private readonly cursor = element("canvas", "");
  private markers: Markers | null = null;
  private rows: number[] = [];
  private chosen = -1;
  private width = 0;

  constructor(onChoose: (row: number) => void) {
    this.stage.style.height = `${HEIGHT}px`;
    this.element.append(this.legend, this.stage);
    this.stage.append(this.picture, this.cursor);
    this.stage.addEventListener("pointermove", (event) => this.drawRings(this.nearest(event)));
    this.stage.addEventListener("pointerleave", () => this.drawRings(-1));
    this.stage.addEventListener("click", (event) => {
      const row = this.nearest(event);
      if (row >= 0) onChoose(row);
    });
  }

  show(markers: Markers, rows: number[]): void {
    [this.markers, this.rows] = [markers, rows];
    this.legend.replaceChildren(
      ...markers.table.legend.flatMap(([text, colour]) => {
        const entry = element("span", "");
        entry.append(element("span", "xt-dot", { style: `background:${colour}` }), text);
        return [entry, " "];
      }),
    );
    this.draw();
  }

  choose(row: number): void {
    this.chosen = row;
    this.drawRings(-1);
  }

  draw(): void {
    this.width = this.stage.clientWidth;
    if (!this.markers || this.width === 0) return;
    const { table, kinds } = this.markers;
    const context = clearedContext(this.picture, this.width, HEIGHT);
    const theme = themeOf(this.stage);
    context.font = `11px ${theme.font}`;
    context.textBaseline = "middle";
    table.legend.forEach(([, colour], kind) => {
      const side = kind === 0 && this.rows.length > 300 ? 2 : 4;
      context.fillStyle = colour;
      for (const row of this.rows) {
        if (kinds[row] === kind) context.fillRect(this.xOf(row) - side / 2, this.yOf(row) - side / 2, side, side);
      }
    });
    context.fillStyle = theme.mutedText;
    context.textAlign = "right";
    for (const [text, fraction] of table.y.ticks) context.fillText(text, MARGIN.left - 7, this.toY(fraction));
    context.textAlign = "center";
    for (const [text, fraction] of table.x.ticks) context.fillText(text, this.toX(fraction), this.toY(0) + 13);
    context.globalAlpha = 0.3;
    context.fillRect(MARGIN.left, this.toY(0) + 2, this.toX(1) - MARGIN.left, 1);
    context.fillRect(this.toX(0.5), MARGIN.top, 1, this.toY(0) - MARGIN.top);
    context.globalAlpha = 1;
    context.font = `12px ${theme.font}`;
    context.fillStyle = theme.text;
    context.fillText(table.x.title, this.width / 2, HEIGHT - 9, this.width);
    context.rotate(-Math.PI / 2);
    context.fillText(table.y.title, -this.toY(0.5), 8);
    this.drawRings(-1);
  }

  private toX(fraction: number): number {
    return MARGIN.left + fraction * (this.width - MARGIN.left - MARGIN.right);
  }

  private toY(fraction: number): number {
    return HEIGHT - MARGIN.bottom - fraction * (HEIGHT - MARGIN.top - MARGIN.bottom);
  }

  private xOf(row: number): number {
    return this.toX(this.markers?.points[2 * row] ?? NaN);
  }

  private yOf(row: number): number {
    return this.toY(this.markers?.points[2 * row + 1] ?? NaN);
  }

  private nearest(event: MouseEvent): number {
    const bounds = this.stage.getBoundingClientRect();
    const [x, y] = [event.clientX - bounds.left, event.clientY - bounds.top];
    let [nearest, smallest] = [-1, HOVER_DISTANCE ** 2];
    for (const row of this.rows) {
      const distance = (this.xOf(row) - x) ** 2 + (this.yOf(row) - y) ** 2;
      if (distance < smallest) [nearest, smallest] = [row, distance];
    }
    return nearest;
  }

  private drawRings(hovered: number): void {
    const context = clearedContext(this.cursor, this.width, HEIGHT);
    const theme = themeOf(this.stage);
    this.stage.style.cursor = hovered >= 0 ? "pointer" : "";
    context.font = `600 12px ${theme.font}`;
    context.strokeStyle = context.fillStyle = theme.text;
    for (const row of new Set([this.chosen, hovered])) {
      const [x, y] = [this.xOf(row), this.yOf(row)];
      const isLeft = x > this.width / 2;
      context.beginPath();
      context.arc(x, y, 5.5, 0, 2 * Math.PI);
      context.stroke();
      context.textAlign = isLeft ? "right" : "left";
      context.fillText(
        this.markers?.names[row] ?? "",
        x + (isLeft ? -9 : 9),
        y + 16,
        (isLeft ? x : this.width - x) - 9,
      );
    }
  }
}
