import type { RenderProps } from "@anywidget/types";
import { element, onAppearance } from "../dom";
import { List } from "./list";
import { Markers, type State } from "./state";
import { Volcano } from "./volcano";

function render({ model, el }: RenderProps<State>): () => void {
  let markers: Markers | null = null;
  let sortedBy: number | null = null;
  let isFalling = false;

  function choose(row: number): void {
    model.set("chosen", row);
    model.save_changes();
  }

  const list = new List(choose, (column) => {
    isFalling = column === sortedBy && !isFalling;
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
    const rows = markers.select(search.value, sortedBy, isFalling);
    count.textContent = `${rows.length.toLocaleString("en")} of ${markers.names.length.toLocaleString("en")}`;
    list.show(rows, sortedBy, isFalling);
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
    isFalling = false;
    list.load(markers);
    select();
    showChosen();
  }

  search.addEventListener("input", select);
  search.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    const rows = select();
    const typed = search.value.trim().toLowerCase();
    // With symbols, a name reads "ESR1 (205225_at)", and either part will do.
    const isTyped = (name = "") => name === typed || name.startsWith(`${typed} (`) || name.endsWith(` (${typed})`);
    const row = rows.find((each) => isTyped(markers?.names[each]?.toLowerCase())) ?? rows[0];
    if (row !== undefined) choose(row);
  });
  model.on("change:table", load);
  model.on("change:chosen", showChosen);
  load();
  return onAppearance(volcano.element, () => volcano.draw());
}

export default { render };
