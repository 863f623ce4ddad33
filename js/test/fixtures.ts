import type { Geometry } from "../src/grid/geometry";
import type { Axis, Grid } from "../src/grid/state";

export function floatView(values: number[]): DataView {
  return new DataView(Float32Array.from(values).buffer);
}

export function axis(ids: number[]): Axis {
  return { title: "PgR", ids, labels: ids.map((id) => `${10 * id}`) };
}

/** A triangle whose cell at index i has the statistic i + 1/3, with 400 patients for each distinct value. */
export function triangle(ids = [1, 2, 3, 4]): Grid {
  return {
    shape: "triangle",
    x: axis(ids),
    y: axis(ids),
    values: floatView(Array.from({ length: ids.length ** 2 }, (_, index) => index + 1 / 3)),
    value_name: "χ²",
    strip_name: "One cut-point",
    counts: [...ids, Math.max(...ids) + 1].map((id) => 400 * id),
  };
}

export function rectangle(): Grid {
  return {
    shape: "rectangle",
    x: axis([0, 1, 2, 3]),
    y: axis([0, 1]),
    values: floatView([0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85]),
    value_name: "AUC",
    strip_name: "",
    counts: [1200, 30, 1, 0, 900, 20, 1, 0],
  };
}

/** The plot is 400 pixels square, so each of four columns is 100 pixels wide. */
export const WITH_STRIP: Geometry = {
  width: 466,
  height: 520,
  plot: { left: 50, top: 10, width: 400, height: 400 },
  strip: { left: 50, top: 420, width: 400, height: 20 },
  legend: { left: 50, top: 490, width: 400, height: 8 },
};

export const WITHOUT_STRIP: Geometry = { ...WITH_STRIP, strip: null };
