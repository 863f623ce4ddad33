"""A study from file to Word. `python -m benchmarks.study_rows [COHORTS]` gives the level and power of its P."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import parallel_config

import xtile_widget as xt
from benchmarks.harness import Row, head, run_r, shares, show, timed

MARKERS = [f"x{number}" for number in range(5)]
DESIGNS = {
    "100 patients": (100, {}),
    "300 patients": (300, {}),
    "300 patients, two cut-points each": (300, {"cuts": 2}),
    "300 patients, tied, about 45 events": (300, {"is_sparse": True}),
}


def cohort(seed, n, effect, is_sparse=False):
    """Five skewed markers, of which two have a step of `effect` in the log hazard."""
    rng = np.random.default_rng([seed, n])
    markers = rng.lognormal(size=(n, len(MARKERS))).round(1 if is_sparse else 4)
    risk = effect * ((markers[:, :2] > 1).sum(axis=1) - 1) - 2.2 * is_sparse
    failure, follow_up = rng.exponential(np.exp(-risk)), rng.uniform(0, 3, n)
    time = np.minimum(failure, follow_up)
    outcome = {"time": np.ceil(12 * time) if is_sparse else time, "event": 1 * (failure < follow_up)}
    return pd.DataFrame(markers, columns=MARKERS).assign(**outcome)


def write_paper(folder, name):
    study = xt.study(xt.read_table(folder / name), MARKERS, "time", "event", ratio=0.7, progress=False)
    study.report(folder / "paper.docx")


def row_18():
    small = cohort(18, 20_000, 0.5).rename(columns={"x0": "x"})
    peer = run_r("maxstat.R", small[["time", "event", "x"]], "condMC")["seconds"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for n in (500, 100_000):
            cohort(18, n, 0.5).to_csv(folder / f"{n}.csv", index=False)
            ours, _ = timed(lambda n=n: write_paper(folder, f"{n}.csv"))
    yield Row(18, "A study of five markers in 100,000 patients, from file to Word", ours, peer, 1)


def rejections(seed, design, effect):
    """A study that is refused counts as not significant."""
    n, options = DESIGNS[design]
    table, found = cohort(seed, n, effect, options.get("is_sparse", False)), []
    asked = {"cuts": options.get("cuts", 1), "event_value": 1, "permutations": 39, "seed": seed, "progress": False}
    for ratio in (0.7, None):
        try:
            with parallel_config(backend="threading", n_jobs=1):
                found.append(xt.study(table, MARKERS, "time", "event", ratio=ratio, **asked).p <= 0.05)
        except xt.InputError:
            found.append(False)
    return found


if __name__ == "__main__":
    cohorts = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    head("% with P ≤ 0.05: a 70% split / no split", "noise", "two ratios of 2")
    for design in DESIGNS:
        runs = ((cohorts, 0.0), (cohorts // 10, np.log(2)))
        show(design, *(" / ".join(shares("study_rows", "rejections", count, design, each)) for count, each in runs))
