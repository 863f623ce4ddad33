/** What the kernel has worked out about a column. widgets/variables/rows.py builds it. */
export interface Summary {
  /** Such as "0 to 2,380; median 32". */
  text: string;
  bars: number[];
  levels: [name: string, rows: number][];
}

export interface Value {
  text: string;
  rows: number;
  /** What the user has recoded it as, or "". */
  reading: string;
  isMissing: boolean;
  /** Whether it is missing by a rule that the tick box cannot undo. */
  isFixed: boolean;
}

export interface Column {
  name: string;
  label: string;
  fileLabel: string;
  /** The type that the user has stated, or "", and the words for the type that the column has. */
  type: string;
  readAs: string;
  missing: number;
  summary: Summary;
  values: Value[];
  alsoMissing: string;
  order: string[];
  isOrdered: boolean;
  formula: string;
  question: string;
  answers: string[];
}

/** A column of the first table, with the column of this table that stands for it. */
export interface Match {
  name: string;
  summary: Summary;
  chosen: string;
  /** The choices besides the table's columns, as values and their labels. */
  extras: [value: string, label: string][];
  isSuggested: boolean;
  column: Column | null;
}

export interface Sheet {
  columns: Column[];
  matches: Match[];
  names: string[];
  types: [value: string, label: string][];
  hidden: number;
  search: string;
  missing: string;
  answers: string[];
  error: string;
  hasLabels: boolean;
  isEditable: boolean;
}

export interface Edit {
  action: string;
  column?: string;
  value?: string | number | boolean | string[];
  cell?: string;
}

export type Send = (edit: Edit) => void;

export interface State {
  sheet: Sheet | null;
}

/** The levels with one of them moved by a step, which stops at either end. */
export function moved(levels: string[], place: number, step: number): string[] {
  const level = levels[place];
  if (level === undefined) return levels;
  return levels.toSpliced(place, 1).toSpliced(Math.max(place + step, 0), 0, level);
}
