import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { cellAfterKey, cellAt, centreOf, isOnStrip, layOut, positionOf } from "../src/grid/geometry";
import { ticksOf } from "../src/grid/picture";
import type { Cell } from "../src/grid/state";
import { axis, rectangle, triangle, WITH_STRIP, WITHOUT_STRIP } from "./fixtures";

describe("layOut", () => {
  it("gives a triangle a square plot, with the strip and then the legend below it", () => {
    const { plot, strip, legend, width, height } = layOut(triangle(), 500);
    assert.ok(strip);
    assert.equal(plot.width, plot.height);
    assert.ok(plot.left + plot.width <= width);
    assert.ok(plot.top + plot.height < strip.top);
    assert.ok(strip.top + strip.height < legend.top);
    assert.ok(legend.top + legend.height < height);
  });

  it("gives a rectangle no strip", () => {
    assert.equal(layOut(rectangle(), 500).strip, null);
  });

  it("widens the margin for long labels, within limits", () => {
    const margin = (length: number) =>
      layOut({ ...triangle(), y: { ...axis([1]), labels: ["8".repeat(length)] } }, 500).plot.left;
    assert.deepEqual([1, 10, 100].map(margin), [48, 91, 104]);
  });

  it("keeps a usable plot in a very narrow host", () => {
    assert.equal(layOut(triangle(), 10).plot.width, 40);
  });
});

describe("positionOf", () => {
  const subset = axis([2, 6, 8]);

  it("gives the index of an id that is shown", () => {
    assert.deepEqual(
      subset.ids.map((id) => positionOf(subset, id)),
      [0, 1, 2],
    );
  });

  it("interpolates an id that is not shown", () => {
    assert.equal(positionOf(subset, 3), 0.25);
    assert.equal(positionOf(subset, 7), 1.5);
  });

  it("puts an id beyond the axis at its end", () => {
    assert.equal(positionOf(subset, 1), 0);
    assert.equal(positionOf(subset, 9), 2);
  });
});

describe("cellAt", () => {
  it("counts rows from the bottom", () => {
    assert.deepEqual(cellAt(triangle(), WITH_STRIP, 60, 400), [1, 1]);
    assert.deepEqual(cellAt(triangle(), WITH_STRIP, 60, 20), [1, 4]);
  });

  it("finds every cell at its own centre", () => {
    for (const grid of [triangle([2, 6, 8, 20]), rectangle()]) {
      const geometry = layOut(grid, 500);
      const cells = grid.x.ids.flatMap((a) => grid.y.ids.map((b): Cell => [a, b]));
      for (const cell of cells.filter(([a, b]) => grid.shape === "rectangle" || a <= b)) {
        assert.deepEqual(cellAt(grid, geometry, ...centreOf(grid, geometry.plot, cell)), cell);
      }
    }
  });

  it("allows two pixels around the plot", () => {
    assert.deepEqual(cellAt(rectangle(), WITHOUT_STRIP, 48, 20), [0, 1]);
    assert.equal(cellAt(rectangle(), WITHOUT_STRIP, 47, 20), null);
  });

  it("snaps to a single cut-point within ten pixels of the diagonal", () => {
    assert.deepEqual(cellAt(triangle(), WITH_STRIP, 257, 212), [3, 3]);
    assert.equal(cellAt(triangle(), WITH_STRIP, 259, 212), null);
  });

  it("gives a single cut-point on the strip, and within four pixels of it", () => {
    assert.deepEqual(cellAt(triangle(), WITH_STRIP, 300, 444), [3, 3]);
    assert.equal(cellAt(triangle(), WITH_STRIP, 300, 445), null);
    assert.equal(isOnStrip(WITHOUT_STRIP, 300, 430), false);
  });

  it("keeps a drag that began on the strip to single cut-points", () => {
    assert.deepEqual(cellAt(triangle(), WITH_STRIP, 160, 20, "strip"), [2, 2]);
  });

  it("gives a drag that began on the plot the nearest cell from anywhere", () => {
    assert.deepEqual(cellAt(triangle(), WITH_STRIP, -500, -500, "plot"), [1, 4]);
    assert.deepEqual(cellAt(triangle(), WITH_STRIP, 440, 430, "plot"), [2, 2]);
  });
});

describe("cellAfterKey", () => {
  const grid = triangle([1, 50, 100]);
  const moves: [string, Cell, string, Cell][] = [
    ["moves the first cut-point by one, even between the shown ones", [10, 60], "ArrowRight", [11, 60]],
    ["moves the second cut-point by one", [10, 60], "ArrowDown", [10, 59]],
    ["keeps a single cut-point single to the left", [10, 10], "ArrowLeft", [9, 9]],
    ["keeps a single cut-point single to the right", [10, 10], "ArrowRight", [11, 11]],
    ["makes two cut-points of one upwards", [10, 10], "ArrowUp", [10, 11]],
    ["never puts the second cut-point below the first", [10, 10], "ArrowDown", [9, 9]],
    ["stops at the left edge", [1, 100], "ArrowLeft", [1, 100]],
    ["stops at the top edge", [1, 100], "ArrowUp", [1, 100]],
  ];
  for (const [name, from, key, to] of moves) {
    it(name, () => assert.deepEqual(cellAfterKey(grid, from, key, false), to));
  }

  it("takes a long step of a twentieth of the axis, as far as the diagonal", () => {
    assert.deepEqual(cellAfterKey(grid, [10, 60], "ArrowRight", true), [15, 60]);
    assert.deepEqual(cellAfterKey(grid, [58, 60], "ArrowRight", true), [60, 60]);
  });

  it("moves freely in a rectangle", () => {
    assert.deepEqual(cellAfterKey(rectangle(), [1, 1], "ArrowRight", false), [2, 1]);
  });

  it("ignores other keys", () => {
    assert.equal(cellAfterKey(grid, [10, 60], "Enter", false), null);
  });
});

describe("ticksOf", () => {
  const labels = (count: number, capacity: number) =>
    ticksOf(axis(Array.from({ length: count }, (_, id) => id)), capacity).map(([label]) => label);

  it("centres a label on each cell if all of them fit", () => {
    assert.deepEqual(ticksOf(axis([1, 2]), 5), [
      ["10", 0.25],
      ["20", 0.75],
    ]);
  });

  it("otherwise shows both ends, and at most seven labels", () => {
    assert.deepEqual(labels(101, 0.5), ["0", "1000"]);
    assert.deepEqual(labels(101, 3.9), ["0", "500", "1000"]);
    assert.equal(labels(101, 50).length, 7);
  });
});
