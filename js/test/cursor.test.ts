import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { readoutText } from "../src/grid/cursor";
import { type Readout, sameCell } from "../src/grid/state";
import { rectangle, triangle } from "./fixtures";

describe("readoutText", () => {
  const exact: Readout = { cell: [3, 6], labels: ["31.5", "60"], sizes: [5, 6, 7], value: 12.345 };

  it("gives two cut-points, three group sizes and the statistic", () => {
    assert.equal(readoutText(triangle(), [1, 4], null), "10 and 40 · 400 / 1,200 / 400 patients · χ² 12.3");
  });

  it("gives one cut-point and two group sizes on the diagonal", () => {
    assert.equal(readoutText(triangle(), [2, 2], null), "20 · 800 / 1,200 patients · χ² 5.33");
  });

  it("waits for the kernel if a cut-point is not among the shown ones", () => {
    assert.equal(readoutText(triangle([2, 6, 8]), [3, 6], null), null);
    assert.equal(readoutText(triangle([2, 6, 8]), [3, 6], exact), "31.5 and 60 · 5 / 6 / 7 patients · χ² 12.3");
  });

  it("ignores the kernel's readout of another cell", () => {
    assert.equal(readoutText(triangle([2, 6, 8]), [4, 6], exact), null);
  });

  it("counts the genes of a rectangle's cell", () => {
    assert.equal(readoutText(rectangle(), [0, 0], null), "1,200 genes · AUC 0.5");
    assert.equal(readoutText(rectangle(), [2, 1], null), "1 gene · AUC 0.8");
  });
});

describe("sameCell", () => {
  it("compares by value", () => {
    assert.equal(sameCell([1, 2], [1, 2]), true);
    assert.equal(sameCell([1, 2], [1, 3]), false);
    assert.equal(sameCell([1, 2], [2, 2]), false);
  });

  it("treats no cell as equal only to no cell", () => {
    assert.equal(sameCell(null, null), true);
    assert.equal(sameCell([0, 0], null), false);
  });
});
