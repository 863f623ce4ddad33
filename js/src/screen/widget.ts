import type { RenderProps } from "@anywidget/types";
import { element, onResizeOrTheme } from "../dom";
import { List } from "./list";
import { Markers, type State } from "./state";
import { Volcano } from "./volcano";

function render({ model, el }: RenderProps<State>): () => void {
  let markers: Markers | null = null;
  let sortedBy: number | null = null;
  let isDescending = false;

  function choose(row: number): void {
    model.set("chosen", row);
    model.save_changes();
  }

  const list = new List(choose, (column) => {
    isDescending = column === sortedBy && !isDescending;
    sortedBy = column;
    select();
  });
  const volcano = new Volcano(choose);
  const search = element("input", "", { type: "search", placeholder: "Find a marker", "aria-label": "Find a marker" });
  const count = element("span", "xt-note", { role: "status" });
  const [side, bar] = [element("div", "xt-list-side"), element("div", "xt-search")];
  bar.append(search, count, " Choose one to open its triangle below.");
  side.append(bar, list.element);
  el.classList.add("xt-screen");
  el.append(side, volcano.element);

  function select(): number[] {
    if (!markers) return [];
    const rows = markers.select(search.value, sortedBy, isDescending);
    count.textContent = `${rows.length.toLocaleString("en")} of ${markers.names.length.toLocaleString("en")}`;
    list.show(rows, sortedBy, isDescending);
    volcano.show(markers, rows);
    return rows;
  }

  function showChosen(): void {
    list.choose(model.get("chosen"));
    volcano.choose(model.get("chosen"));
  }

  function load(): void {
    const table = model.get("table");
    if (!table) return;
    markers = new Markers(table);
    search.value = "";
    sortedBy = null;
    isDescending = false;
    list.load(markers);
    select();
    showChosen();
  }

  search.addEventListener("input", select);
  search.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    const row = markers?.bestMatch(search.value, select());
    if (row !== undefined) choose(row);
  });
  model.on("change:table", load);
  model.on("change:chosen", showChosen);
  load();
  return onResizeOrTheme(volcano.element, () => volcano.draw());
}

export default { render };
