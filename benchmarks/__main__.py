"""The speed table of docs/benchmarks.md: `python -m benchmarks`, or `python -m benchmarks 2 5` for some rows."""

import sys

from benchmarks import cox_rows, cutpoint_rows, question_rows, signature_rows, study_rows, widget_rows
from benchmarks.harness import head, show

PARTS = {
    ("1",): cutpoint_rows.row_1,
    ("2", "3"): cutpoint_rows.rows_2_and_3,
    ("4",): cutpoint_rows.row_4,
    ("5",): cutpoint_rows.row_5,
    ("6", "7"): signature_rows.rows_6_and_7,
    ("8",): widget_rows.row_8,
    ("9",): widget_rows.row_9,
    ("10", "11"): question_rows.rows_10_and_11,
    ("12",): question_rows.row_12,
    ("13",): question_rows.row_13,
    ("14",): question_rows.row_14,
    ("15",): cutpoint_rows.row_15,
    ("16",): signature_rows.row_16,
    ("17",): cox_rows.row_17,
    ("18",): study_rows.row_18,
    ("bootstrap",): cutpoint_rows.bootstrap_row,
}

if __name__ == "__main__":
    head("#", "work", "ours", "peer", "ratio", "note")
    short = []
    for names, rows in PARTS.items():
        if len(sys.argv) == 1 or set(names) & set(sys.argv):
            for row in rows():
                show(*row.cells())
                short += [] if row.is_met else [row]
    for row in short:
        print(f"Short of {row.reach:,.3g}×, at {row.peer / row.ours:,.3g}×: {row.number}. {row.work}")
