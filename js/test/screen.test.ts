import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { floats } from "../src/dom";
import { Markers } from "../src/screen/state";
import { floatView } from "./fixtures";

const NAMES = ["ESR10 (1_at)", "ESR1 (205225_at)", "skipped", "PGR"];
const markers = new Markers({
  columns: ["Marker", "P"],
  cells: new DataView(new TextEncoder().encode(JSON.stringify([NAMES, ["0.2", "0.3", "", "0.1"]])).buffer),
  ranks: floatView([2, 1, 4, 3, 2, 3, NaN, 1]),
  points: floatView([]),
  kinds: floatView([]),
  legend: [],
  x: { title: "", ticks: [] },
  y: { title: "", ticks: [] },
});

describe("Markers.select", () => {
  it("keeps the kernel's order until a column is chosen", () => {
    assert.deepEqual(markers.select("", null, false), [0, 1, 2, 3]);
  });

  it("filters by part of the name, ignoring case and surrounding spaces", () => {
    assert.deepEqual(markers.select(" eSr ", null, false), [0, 1]);
  });

  it("puts missing values last in both directions", () => {
    assert.deepEqual(markers.select("", 1, false), [3, 0, 1, 2]);
    assert.deepEqual(markers.select("", 1, true), [1, 0, 3, 2]);
  });
});

describe("Markers.bestMatch", () => {
  it("prefers an exact symbol or probe to an earlier row", () => {
    assert.equal(markers.bestMatch("esr1", [0, 1]), 1);
    assert.equal(markers.bestMatch("205225_AT", [0, 1]), 1);
  });

  it("otherwise takes the first row, if there is one", () => {
    assert.equal(markers.bestMatch("esr", [0, 1]), 0);
    assert.equal(markers.bestMatch("tp53", []), undefined);
  });
});

describe("floats", () => {
  it("reads a buffer that is not aligned", () => {
    const padded = new Uint8Array([0, ...new Uint8Array(floatView([1.5, -2]).buffer)]);
    assert.deepEqual([...floats(new DataView(padded.buffer, 1))], [1.5, -2]);
  });
});
