"""Cohorts with covariates, causes and arms. `python -m tests.questions.cohorts` records R's answers."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import xtile_widget as xt

RECORDED = Path(__file__).with_name("scores.json")
SEEDS = range(8)
QUESTIONS = {
    "adjusted": {"time": "time", "event": "event", "adjust_for": ["z", "stage"]},
    "competing": {"time": "time", "event": "cause", "event_value": 1, "competing_value": 2},
    "competing, adjusted": {
        "time": "time",
        "event": "cause",
        "event_value": 1,
        "competing_value": 2,
        "adjust_for": "z",
    },
    "benefit": {"time": "time", "event": "event", "treatment": "arm", "adjust_for": "z"},
    "numeric": {"outcome": "y", "adjust_for": ["z", "stage"]},
    "yes/no": {"outcome": "event", "adjust_for": ["z", "stage"]},
}


def cohort(seed, n=90, levels=9):
    """Odd seeds have heavily tied times. The covariate z is skewed, acts on its log, and goes with the marker."""
    rng = np.random.default_rng([seed, n])
    x, arm, stage = rng.normal(size=n), rng.integers(0, 2, n), rng.choice(["I", "II", "III"], n)
    z = np.exp(0.5 * x + 0.6 * rng.normal(size=n)).round(2)
    risk = 0.4 * np.log(z) + 0.5 * (stage == "III") + 0.5 * (x > 0.3) * (1 - arm)
    times = np.column_stack([rng.uniform(0, 3, n), rng.exponential(np.exp(-risk)), rng.exponential(2.5, n)])
    time, cause = times.min(axis=1), times.argmin(axis=1)
    return pd.DataFrame(
        {
            "x": pd.qcut(x, levels, labels=False) if levels else x,
            "time": np.ceil(time * 5) if seed % 2 else time.round(6),
            "cause": cause,
            "event": (cause == 1).astype(int),
            "y": (risk + rng.exponential(size=n)).round(3),
            "z": z,
            "stage": stage,
            "arm": arm,
            "site": rng.integers(0, 3, n),
        }
    )


def ask(question, seed, table=None, **options):
    """Seeds 2, 3, 6 and 7 are stratified."""
    table = cohort(seed) if table is None else table
    return xt.XTile(table, "x", **QUESTIONS[question] | {"strata": "site" if seed & 2 else None} | options)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cohorts.csv"
        pd.concat(cohort(seed).assign(seed=seed) for seed in SEEDS).to_csv(path, index=False)
        printed = subprocess.check_output(["Rscript", Path(__file__).with_name("scores.R"), path])
    RECORDED.write_text(json.dumps(json.loads(printed), separators=(",", ":")) + "\n")
