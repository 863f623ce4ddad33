import type { RenderProps } from "@anywidget/types";
import { element } from "../dom";

interface State {
  label: string;
  value: number;
  most: number;
  is_live: boolean;
}

function render({ model, el }: RenderProps<State>): void {
  const label = element("label", "xt-share");
  const slider = element("input", "", { type: "range", min: "0", max: `${100 * model.get("most")}` });
  const readout = element("span", "", { "aria-hidden": "true" });
  label.append(model.get("label"), slider, readout);
  el.append(label);

  function showPercent(percent: number): void {
    readout.textContent = slider.ariaValueText = `${Number(percent.toPrecision(3))}%`;
  }

  function show(): void {
    slider.valueAsNumber = 100 * model.get("value");
    showPercent(100 * model.get("value"));
  }

  function send(): void {
    model.set("value", slider.valueAsNumber / 100);
    model.save_changes();
  }

  slider.addEventListener("input", () => (model.get("is_live") ? send() : showPercent(slider.valueAsNumber)));
  slider.addEventListener("change", send);
  model.on("change:value", show);
  show();
}

export default { render };
