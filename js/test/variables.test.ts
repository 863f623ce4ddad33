import assert from "node:assert/strict";
import { test } from "node:test";
import { moved } from "../src/variables/state";

test("a level moves by one place, and stops at either end", () => {
  const levels = ["I", "II", "III"];
  assert.deepEqual(moved(levels, 1, -1), ["II", "I", "III"]);
  assert.deepEqual(moved(levels, 1, 1), ["I", "III", "II"]);
  assert.deepEqual(moved(levels, 0, -1), levels);
  assert.deepEqual(moved(levels, 2, 1), levels);
});
