"""Cohorts for studies. `python -m tests.studies.cohorts` records R's answers."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import xtile_widget as xt

RECORDED = Path(__file__).with_name("agreement.json")
SEEDS = range(4)
TIMES = [0.5, 1]


def cohort(seed, n=900, effect=1.0):
    """Odd seeds have tied times, and seeds from 2 a competing event. Marker a is skewed, and b is tied."""
    rng = np.random.default_rng([seed, n])
    a, b, age = rng.lognormal(size=n).round(3), rng.poisson(4, n), rng.normal(60, 10, n).round()
    stage, smoker = rng.choice(["III", "I", "II"], n, p=[0.2, 0.3, 0.5]), rng.integers(0, 2, n)
    risk = effect * (0.7 * (a > 1) + 0.1 * b + 0.02 * (age - 60) + 0.6 * (stage == "III") + 0.3 * smoker - 1)
    other = rng.exponential(4, n) if seed % 4 >= 2 else np.full(n, np.inf)
    times = np.column_stack([rng.uniform(0, 4, n), rng.exponential(np.exp(-risk)), other])
    time = np.ceil(times.min(axis=1) * 10) / 10 if seed % 2 else times.min(axis=1).round(6)
    site = rng.choice(["north", "east", "south"], n, p=[0.3, 0.2, 0.5])
    columns = {"a": a, "b": b, "age": age, "stage": stage, "smoker": smoker, "site": site}
    return pd.DataFrame(columns | {"time": time, "cause": times.argmin(axis=1)})


def run(table, **options):
    coding = {"event_value": 1} | ({"competing_value": 2} if table["cause"].max() == 2 else {})
    usual = {"covariates": ["age", "smoker", "site"], "permutations": 99, "progress": False}
    return xt.study(table, ["a", "b"], "time", "cause", **coding | usual | options)


def recorded_study(seed):
    return run(cohort(seed), ratio=0.6, seed=seed, cuts={"b": 2}, times=TIMES, compare_with="stage", linear="age")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path, columns = Path(folder) / "cohorts.csv", ["set", "a_group", "b_group", "risk_group"]
        tables = [cohort(seed).join(recorded_study(seed).groups()[columns]).assign(seed=seed) for seed in SEEDS]
        pd.concat(tables).to_csv(path, index=False)
        printed = subprocess.check_output(["Rscript", Path(__file__).with_name("agreement.R"), path])
    RECORDED.write_text(json.dumps(json.loads(printed), separators=(",", ":")) + "\n")
