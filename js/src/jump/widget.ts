import type { RenderProps } from "@anywidget/types";
import { element } from "../dom";

// Python's answer can overtake the change of tab that it reports.
const SETTLING_MILLISECONDS = 100;

function render({ model, el }: RenderProps): void {
  const button = element("button", "xt-jump");
  button.textContent = "Download…";
  el.append(button);
  let isAsked = false;

  function showDownloads(): void {
    // A result may hold another, with downloads of its own.
    const result = el.closest(".xt-result-top")?.parentElement;
    const panes = [...(result?.querySelectorAll(".xt-downloads") ?? [])];
    const pane = panes.find((each) => each.closest(":has(> .xt-result-top)") === result);
    pane?.scrollIntoView({ block: "center" });
    pane?.querySelector("button")?.focus({ preventScroll: true });
  }

  button.addEventListener("click", () => {
    isAsked = true;
    model.send({});
  });
  model.on("msg:custom", () => {
    if (isAsked) setTimeout(showDownloads, SETTLING_MILLISECONDS);
    isAsked = false;
  });
}

export default { render };
