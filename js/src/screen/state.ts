import { bytes, floats } from "../dom";

export interface Scale {
  title: string;
  /** Each label with its position as a fraction of the axis. */
  ticks: [string, number][];
}

export interface Table {
  columns: string[];
  /** JSON in UTF-8: the texts of each column. */
  cells: DataView;
  /** Column by column, each row's rank in ascending order, from 1; NaN where it has no value. */
  ranks: DataView;
  /** Each row's x and y as fractions of the axes; y is NaN for a skipped marker. */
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
  private readonly lowerCaseNames: string[];

  constructor(readonly table: Table) {
    this.cells = JSON.parse(new TextDecoder().decode(bytes(table.cells)));
    this.names = this.cells[0] ?? [];
    this.lowerCaseNames = this.names.map((name) => name.toLowerCase());
    this.ranks = floats(table.ranks);
    this.points = floats(table.points);
    this.kinds = bytes(table.kinds);
  }

  /** Return the rows whose names contain the query, sorted by a column if one is given. Missing values come last. */
  select(query: string, column: number | null, isDescending: boolean): number[] {
    const wanted = query.trim().toLowerCase();
    const rows = [...this.names.keys()].filter((row) => this.lowerCaseNames[row]?.includes(wanted));
    if (column === null) return rows;
    const ranks = this.ranks.subarray(column * this.names.length);
    const key = (row: number) => (ranks[row] ?? 0) * (isDescending ? -1 : 1) || this.names.length + 1;
    return rows.sort((one, other) => key(one) - key(other));
  }

  /** Return the first of `rows` whose name is exactly the query, or else the first of them all. */
  bestMatch(query: string, rows: number[]): number | undefined {
    const typed = query.trim().toLowerCase();
    // With gene symbols, a name reads "ESR1 (205225_at)", and either part is a match.
    const isTyped = (name = "") => name === typed || name.startsWith(`${typed} (`) || name.endsWith(` (${typed})`);
    return rows.find((row) => isTyped(this.lowerCaseNames[row])) ?? rows[0];
  }
}
