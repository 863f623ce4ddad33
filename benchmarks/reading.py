"""A SEER*Stat listing of 500,000 rows, read and prepared, beside pandas.read_csv: `python -m benchmarks.reading`."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import xtile_widget as xt
from benchmarks.harness import Row, head, median_time, show


def listing(rows=500_000):
    """Simulated, with the names, padded numbers and words of a case listing."""
    rng = np.random.default_rng(12)

    def pick(*values):
        return rng.choice(values, rows)

    return pd.DataFrame(
        {
            "Patient ID": [f"{number:08}" for number in rng.permutation(rows * 20)[:rows]],
            "Age recode with single ages and 85+": pick(*(f"{age} years" for age in range(20, 85)), "85+ years"),
            "Sex": pick("Female", "Male"),
            "Year of diagnosis": rng.integers(2004, 2016, rows),
            "Race recode (White, Black, Other)": pick("White", "Black", "Other (American Indian/AK Native, Asian)"),
            "Primary Site - labeled": pick("C18.0-Cecum", "C18.7-Sigmoid colon", "C20.9-Rectum, NOS"),
            "Grade (thru 2017)": pick("Well differentiated; Grade I", "Poorly differentiated; Grade III", "Unknown"),
            "Derived AJCC Stage Group, 7th ed (2010-2015)": pick("I", "IIA", "IIIB", "IV", "Blank(s)"),
            "CS tumor size (2004-2015)": pick(*(f"{size:03}" for size in range(1, 150)), "Blank(s)"),
            "Regional nodes examined (1988+)": pick(*(f"{nodes:02}" for nodes in range(60))),
            "Regional nodes positive (1988+)": pick(*(f"{nodes:02}" for nodes in range(20))),
            "Survival months": pick(*(f"{months:04}" for months in range(180)), "Unknown"),
            "Vital status recode (study cutoff used)": pick("Alive", "Dead"),
        }
    )


def prepare(table):
    follow_up = {"time": "Survival months", "event": "Vital status recode (study cutoff used)"}
    return xt.XTile(table, "CS tumor size (2004-2015)", **follow_up, missing=["Blank(s)", "Unknown"])


def reading_rows():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "listing.csv"
        listing().to_csv(path, index=False)
        peer, _ = median_time(lambda: pd.read_csv(path))
        ours, _ = median_time(lambda: xt.read_table(path))
        yield Row("read", "SEER*Stat listing, 500,000 rows, read", ours, peer, 0.5)
        ours, _ = median_time(lambda: prepare(xt.read_table(path)))
        yield Row("prepare", "The same, read and prepared", ours, peer, 0.5)


if __name__ == "__main__":
    head("#", "work", "ours", "peer", "ratio", "target", "met", "note")
    for row in reading_rows():
        show(*row.cells())
