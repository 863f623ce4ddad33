import { bytes, floats } from "../dom";

export interface Scale {
  title: string;
  /** Each label with its share of the way along the axis. */
  ticks: [string, number][];
}

export interface Table {
  columns: string[];
  /** JSON in UTF-8: the texts of each column. */
  cells: DataView;
  /** Column by column, each row's place in rising order; NaN where it has no value. */
  ranks: DataView;
  /** Each row's x and y as shares of the axes; y is NaN for a skipped marker. */
  points: DataView;
  /** Each row's entry in the legend. */
  kinds: DataView;
  legend: [string, string][];
  x: Scale;
  y: Scale;
}

export interface State {
  table: Table | null;
  chosen: number;
}

/** A table from the kernel, unpacked. */
export class Markers {
  readonly cells: string[][];
  readonly names: string[];
  readonly points: Float32Array;
  readonly kinds: Uint8Array;
  private readonly ranks: Float32Array;
  private readonly folded: string[];

  constructor(readonly table: Table) {
    this.cells = JSON.parse(new TextDecoder().decode(bytes(table.cells)));
    this.names = this.cells[0] ?? [];
    this.folded = this.names.map((name) => name.toLowerCase());
    this.ranks = floats(table.ranks);
    this.points = floats(table.points);
    this.kinds = bytes(table.kinds);
  }

  /** The rows whose names hold the query, by one column or else best first. Rows with no value come last. */
  select(query: string, column: number | null, isFalling: boolean): number[] {
    const wanted = query.trim().toLowerCase();
    const rows = [...this.names.keys()].filter((row) => this.folded[row]?.includes(wanted));
    if (column === null) return rows;
    const ranks = this.ranks.subarray(column * this.names.length);
    const key = (row: number) => (ranks[row] ?? 0) * (isFalling ? -1 : 1) || this.names.length + 1;
    return rows.sort((one, other) => key(one) - key(other));
  }
}
