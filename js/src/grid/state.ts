/** The ids of a cell's column and row. On a triangle they are cuts, counted in distinct marker values. */
export type Cell = [number, number];

export interface Axis {
  title: string;
  labels: string[];
  /** Rising. A triangle that shows a subset of the cuts skips some. */
  ids: number[];
}

/** Arrays run along each row, from the bottom row up. */
export interface Grid {
  shape: "triangle" | "rectangle";
  x: Axis;
  y: Axis;
  values: DataView;
  value_name: string;
  strip_name: string;
  /** A triangle's patients below each cut and then in all; a rectangle's genes in each cell. */
  counts: number[];
}

export interface Paint {
  codes: DataView;
  /** RGB for each code. */
  colours: DataView;
  /** Line segments as x0, y0, x1, y1, in cells. */
  contour: DataView | null;
  strip_contour: DataView | null;
  /** Points as x, y, in cells. */
  cloud: DataView | null;
  inset: DataView | null;
  legend: { colours: DataView; above: string[]; below: string[] };
}

/** What the read-out says of a triangle's cuts. */
export interface Reading {
  cell: Cell;
  labels: string[];
  sizes: number[];
  value: number;
}

export interface State {
  grid: Grid | null;
  paint: Paint | null;
  pinned: Cell | null;
  hover: Cell | null;
  /** The cursor has just moved, so the kernel leaves all but the plots for later. */
  is_moving: boolean;
  /** Of the pinned cuts, which may have been typed. */
  reading: Reading | null;
}

export function sameCell(one: Cell | null, other: Cell | null): boolean {
  return one?.[0] === other?.[0] && one?.[1] === other?.[1];
}
