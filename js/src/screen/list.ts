import { clamp, element, themeOf } from "../dom";
import type { Markers } from "./state";

const ROW_HEIGHT = 24;
const ROWS_SHOWN = 12;
const HEAD_HEIGHT = 32;
// In pixels. A text that is wider still shows in full on hover.
const WIDEST_COLUMN = 420;
const [CELL_PADDING, SCROLL_BAR] = [10, 12];
const MEASURED_TEXTS = 200;
const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: ROWS_SHOWN,
  PageUp: -ROWS_SHOWN,
  Home: -Infinity,
  End: Infinity,
};

/** A table that makes elements only for the rows in view. */
export class List {
  readonly element = element("div", "xt-list", {
    role: "grid",
    tabindex: "0",
    "aria-label": "Markers. Arrow keys choose one.",
    "data-lm-suppress-shortcuts": "true",
  });
  private readonly head = element("div", "xt-list-row xt-list-head", { role: "row" });
  private readonly body = element("div", "xt-list-body", { role: "rowgroup" });
  private readonly id = `xt-${Math.random().toString(36).slice(2)}`;
  private markers: Markers | null = null;
  private rows: number[] = [];
  private chosen = -1;

  constructor(
    onChoose: (row: number) => void,
    private readonly onSort: (column: number) => void,
  ) {
    this.element.style.height = `${ROWS_SHOWN * ROW_HEIGHT + HEAD_HEIGHT + 2}px`;
    this.head.style.height = `${HEAD_HEIGHT}px`;
    this.element.append(this.head, this.body);
    this.element.addEventListener("scroll", () => this.draw());
    this.body.addEventListener("click", (event) => {
      const row = this.rows[Math.floor((event.clientY - this.body.getBoundingClientRect().top) / ROW_HEIGHT)];
      if (row !== undefined) onChoose(row);
    });
    this.element.addEventListener("keydown", (event) => {
      const step = STEPS[event.key];
      const row = step && this.rows[clamp(this.rows.indexOf(this.chosen) + step, 0, this.rows.length - 1)];
      if (row === undefined) return;
      event.preventDefault();
      event.stopPropagation();
      onChoose(row);
    });
  }

  load(markers: Markers): void {
    this.markers = markers;
    this.fitColumns(markers);
    this.head.replaceChildren(
      ...markers.table.columns.map((title, column) => {
        const [cell, button] = [element("div", "", { role: "columnheader" }), element("button", "")];
        button.textContent = title;
        button.addEventListener("click", () => this.onSort(column));
        cell.append(button);
        return cell;
      }),
    );
  }

  show(rows: number[], column: number | null, isDescending: boolean): void {
    this.rows = rows;
    [...this.head.children].forEach((cell, at) => {
      cell.setAttribute("aria-sort", at !== column ? "none" : isDescending ? "descending" : "ascending");
    });
    this.element.setAttribute("aria-rowcount", String(rows.length + 1));
    this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.element.scrollTop = 0;
    this.draw();
  }

  choose(row: number): void {
    this.chosen = row;
    const top = this.rows.indexOf(row) * ROW_HEIGHT;
    if (top >= 0) this.element.scrollTop = clamp(this.element.scrollTop, top - (ROWS_SHOWN - 1) * ROW_HEIGHT, top);
    this.element.setAttribute("aria-activedescendant", `${this.id}-${row}`);
    this.draw();
  }

  /** Each column is as wide as its longest text, and the list asks for that much room beside the plot. */
  private fitColumns({ cells, table }: Markers): void {
    const ruler = element("canvas", "").getContext("2d") as CanvasRenderingContext2D;
    ruler.font = `12px ${themeOf(document.querySelector(".xt") ?? this.element).font}`;
    const widthOf = (text: string) => ruler.measureText(text.replace(/\d/g, "0")).width;
    const isTested = (row: number) => Boolean(cells[1]?.[row]);
    const widths = cells.map((texts, column) => {
      const listed = texts.filter((_, row) => column === 0 || isTested(row));
      // Letters differ in width, so the longest by count need not be the widest.
      const longest = [...new Set(listed)].sort((one, other) => other.length - one.length).slice(0, MEASURED_TEXTS);
      const words = (table.columns[column] ?? "").split(" ").map(widthOf);
      return Math.ceil(Math.min(Math.max(...longest.map(widthOf), ...words) + CELL_PADDING, WIDEST_COLUMN));
    });
    const whole = widths.reduce((sum, width) => sum + width);
    this.element.style.setProperty("--xt-columns", widths.map((width) => `minmax(${width}px, ${width}fr)`).join(" "));
    this.element.style.setProperty("--xt-row-width", `${whole}px`);
    this.element.parentElement?.style.setProperty("flex-basis", `${whole + SCROLL_BAR}px`);
  }

  private draw(): void {
    const first = Math.max(Math.floor(this.element.scrollTop / ROW_HEIGHT) - ROWS_SHOWN, 0);
    const lines = this.rows.slice(first, first + 3 * ROWS_SHOWN).map((row, offset) => {
      const line = element("div", "xt-list-row", {
        id: `${this.id}-${row}`,
        role: "row",
        "aria-rowindex": String(first + offset + 2),
        "aria-selected": String(row === this.chosen),
      });
      line.style.top = `${(first + offset) * ROW_HEIGHT}px`;
      const texts = this.markers?.cells.map((column) => column[row] ?? "") ?? [];
      // A skipped marker has only its name and the reason, which then takes the rest of the row.
      const shown = texts.filter((text, column) => text || !column);
      line.classList.toggle("xt-skipped", shown.length === 2);
      for (const text of shown) {
        line.appendChild(element("div", "", { role: "gridcell", title: text })).textContent = text;
      }
      return line;
    });
    this.body.replaceChildren(...lines);
  }
}
