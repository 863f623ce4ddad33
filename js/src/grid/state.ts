/** The ids of a cell's column and row. On a triangle they are cut-points, counted in distinct marker values. */
export type Cell = [number, number];

export interface Axis {
  title: string;
  labels: string[];
  /** In increasing order. A triangle that shows a subset of the cut-points skips some. */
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
  /** For a triangle, the patients below each cut-point and then their total. For a rectangle, the genes in each cell. */
  counts: number[];
}

export interface Paint {
  codes: DataView;
  /** RGB for each code. */
  colours: DataView;
  /** Line segments as x0, y0, x1, y1, in cells. */
  contour: DataView | null;
  strip_contour: DataView | null;
  /** The optimal cut-points of bootstrap resamples, as x, y, in cells. */
  cloud: DataView | null;
  inset: DataView | null;
  legend: { colours: DataView; above: string[]; below: string[] };
}

/** The cut-points, group sizes and statistic of one cell of a triangle. */
export interface Readout {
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
  /** Whether the cursor has just moved. The kernel then updates only the plots. */
  is_moving: boolean;
  /** The readout of the pinned cut-points, which may have been typed and so lie between the cells. */
  reading: Readout | null;
}

export function sameCell(one: Cell | null, other: Cell | null): boolean {
  return one?.[0] === other?.[0] && one?.[1] === other?.[1];
}
