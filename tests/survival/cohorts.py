"""Awkward cohorts for Cox's model. `python -m tests.survival.cohorts` records R's fits of them in coxph.json."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

RECORD = Path(__file__).with_name("coxph.json")
COHORTS = 1000


def awkward(seed):
    """The arguments of `fit_cox`: skewed covariates, rare categories, and in turn ties and strata."""
    rng = np.random.RandomState(seed)  # Unlike default_rng, it gives the same numbers in every NumPy release.
    n = rng.choice([30, 60, 150, 400])
    skewed = np.exp(rng.normal(0, rng.uniform(0.5, 3), n)) * 10.0 ** rng.randint(-3, 4)
    stage = rng.choice(3, n, p=[0.85, 0.11, 0.04])
    stage[:3] = 0, 1, 2
    age, high = rng.normal(60, 10, n), np.arange(n) % 2
    effects = rng.normal(0, [0.4, 1, 2, 0.03, 0.7])
    log_hazard = effects @ [np.log(skewed) - np.log(skewed).mean(), stage == 1, stage == 2, age - 60, high]
    failure, censoring = rng.exponential(np.exp(-log_hazard)), rng.exponential(rng.uniform(0.7, 4), n)
    time = np.minimum(failure, censoring).argsort().argsort() + 1.0
    terms = {"skewed": skewed, "second": stage == 1, "third": stage == 2, "age": age, "high": high}
    return {
        "time": np.ceil(time / n * rng.choice([4, 12, 40])) if seed % 3 else time,
        "event": failure <= censoring,
        "terms": pd.DataFrame(terms, dtype=float),
        "stratum": rng.randint(0, 1 + seed % 4, n),
        "ties": "breslow" if seed % 7 < 2 else "efron",
    }


def small(seed):
    """A few patients in up to five groups, so that many ratios are infinite. In the order that `fit_groups` needs."""
    rng = np.random.RandomState(seed)
    count, n = rng.randint(2, 6), rng.choice([8, 15, 40, 1500], p=[0.35, 0.35, 0.25, 0.05])
    groups, stratum = rng.permutation(np.arange(n) % count), np.sort(rng.randint(0, 1 + seed % 2, n))
    time = np.ceil(rng.exponential(np.exp(rng.normal(0, 1.5, count))[groups]) * rng.choice([2, 1000]))
    order = np.lexsort((time, stratum))
    event = (rng.uniform(size=n) < 0.7) | (np.arange(n) == 0)
    return time[order], event.astype(np.int32), stratum, groups[order].astype(np.int32), count


def record():
    cohorts = [awkward(seed) for seed in range(COHORTS)]
    table = pd.concat(cohort.pop("terms").assign(seed=seed, **cohort) for seed, cohort in enumerate(cohorts))
    command = ["Rscript", RECORD.with_suffix(".R")]
    done = subprocess.run(command, input=table.to_csv(index=False), stdout=subprocess.PIPE, text=True, check=True)
    RECORD.write_text(json.dumps(json.loads(done.stdout), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    record()
