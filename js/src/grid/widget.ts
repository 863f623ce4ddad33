import type { RenderProps } from "@anywidget/types";
import { clearedContext, element, onResizeOrTheme, themeOf } from "../dom";
import { Cursor, readoutText } from "./cursor";
import { cellAfterKey, cellAt, type Geometry, isOnStrip, layOut } from "./geometry";
import { drawGrid } from "./picture";
import { type Cell, type State, sameCell } from "./state";

const MILLISECONDS_TO_SETTLE = 60;

function render({ model, el }: RenderProps<State>): () => void {
  const stage = element("div", "xt-stage", {
    tabindex: "0",
    role: "application",
    "aria-label": "Grid of choices. Arrow keys move the pinned cell; hold Shift for longer steps.",
    // Keeps JupyterLab from moving between cells on the arrow keys.
    "data-lm-suppress-shortcuts": "true",
  });
  // The cursor has a layer of its own, so that it follows the pointer whatever the kernel is doing.
  const pictureLayer = element("canvas", "xt-picture");
  const [pinnedCursor, hoverCursor] = [new Cursor("xt-pinned"), new Cursor("xt-hover")];
  const readout = element("div", "xt-readout", { role: "status" });
  stage.append(pictureLayer, hoverCursor.element, pinnedCursor.element);
  el.classList.add("xt-grid");
  el.append(stage, readout);

  let geometry: Geometry | null = null;
  let drag: "strip" | "plot" | undefined;
  let settleTimer: number | undefined;

  function showCursor(): void {
    const [grid, pinned, hover] = [model.get("grid"), model.get("pinned"), model.get("hover")];
    if (!grid || !geometry) return;
    hoverCursor.show(grid, geometry, hover);
    pinnedCursor.show(grid, geometry, pinned);
    const cell = hover ?? pinned;
    const text = cell ? readoutText(grid, cell, model.get("reading")) : "";
    if (text !== null) readout.textContent = text;
  }

  function showPicture(): void {
    const [grid, paint] = [model.get("grid"), model.get("paint")];
    if (!grid || !paint || stage.clientWidth === 0) return;
    geometry = layOut(grid, stage.clientWidth);
    stage.style.height = `${geometry.height}px`;
    stage.dataset.plot = JSON.stringify(geometry.plot);
    drawGrid(clearedContext(pictureLayer, geometry.width, geometry.height), grid, paint, geometry, themeOf(stage));
    for (const cursor of [pinnedCursor, hoverCursor]) cursor.fit(grid, geometry);
    showCursor();
  }

  // The position is a trait and not a message, so that only the latest one is kept while the kernel is busy.
  function move(pinned: Cell | null, hover: Cell | null): void {
    if (sameCell(pinned, model.get("pinned")) && sameCell(hover, model.get("hover"))) return;
    model.set("pinned", pinned);
    model.set("hover", hover);
    model.set("is_moving", true);
    model.save_changes();
    if (settleTimer === undefined) settleTimer = setTimeout(settle, MILLISECONDS_TO_SETTLE);
  }

  function settle(): void {
    settleTimer = undefined;
    model.set("is_moving", false);
    model.save_changes();
  }

  function followPointer(event: PointerEvent): void {
    const grid = model.get("grid");
    if (!grid || !geometry) return;
    const bounds = stage.getBoundingClientRect();
    const [x, y] = [event.clientX - bounds.left, event.clientY - bounds.top];
    const cell = cellAt(grid, geometry, x, y, drag);
    if (event.type === "pointerdown" && event.button === 0 && cell) {
      drag = isOnStrip(geometry, x, y) ? "strip" : "plot";
      stage.setPointerCapture(event.pointerId);
    }
    stage.style.cursor = cell ? "crosshair" : "";
    if (drag) move(cell, null);
    else move(model.get("pinned"), cell);
  }

  stage.addEventListener("pointerdown", followPointer);
  stage.addEventListener("pointermove", followPointer);
  stage.addEventListener("lostpointercapture", () => {
    drag = undefined;
  });
  stage.addEventListener("pointerleave", () => move(model.get("pinned"), null));
  stage.addEventListener("keydown", (event) => {
    const [grid, pinned] = [model.get("grid"), model.get("pinned")];
    const cell = grid && pinned && cellAfterKey(grid, pinned, event.key, event.shiftKey);
    if (!cell) return;
    event.preventDefault();
    event.stopPropagation();
    move(cell, null);
  });

  model.on("change:grid change:paint", showPicture);
  model.on("change:pinned change:hover change:reading", showCursor);
  model.send({ shown: true });
  return onResizeOrTheme(stage, showPicture);
}

export default { render };
