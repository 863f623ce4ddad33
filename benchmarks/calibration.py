"""The calibration tables of docs/methods.md: `python -m benchmarks.calibration [COHORTS]`."""

import sys
from functools import cache
from importlib import import_module
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

from benchmarks.harness import head, show
from support.cohorts import analyse, simulate
from xtile_widget import InputError

DESIGNS = list(product((100, 500), (False, True)))
TITLES = [f"{n}, {'ties' if ties else 'no ties'}" for n, ties in DESIGNS]
CUTS = {1: "one cut", 2: "two cuts"}
PERMUTATIONS, RESAMPLES, THRESHOLD = 399, 200, 0.4


def covers(intervals, truths):
    """The share of the intervals that hold their truth. One that is not estimable claims nothing, and is left out."""
    pairs = zip(intervals, truths, strict=True)
    return pd.Series([low <= truth <= high for (low, high), truth in pairs if low <= high], dtype=float).mean()


def ratio_coverage(test, truths):
    plain = [(group.hazard_ratio_lower, group.hazard_ratio_upper) for group in test.division.groups[1:]]
    return {"plain": covers(plain, truths), "corrected": covers(test.hazard_ratio_intervals, truths)}


def held_out_p(analysis, cuts):
    """A split that is refused, because it leaves one validation group, claims nothing."""
    try:
        return analysis.validate(cuts=cuts).p
    except InputError:
        return 1.0


def null_cohort(seed, n, ties):
    analysis, figures = analyse(simulate(seed, n, ties=ties)), {}
    for cuts, name in CUTS.items():
        test = analysis.test(cuts, PERMUTATIONS, seed, progress=False)
        p_values = {
            "Uncorrected": test.division.p_uncorrected,
            "Permutation": test.p,
            "Cross-validation": analysis.cross_validate(cuts, PERMUTATIONS, seed, progress=False).p,
            "Held-out half": held_out_p(analysis, cuts),
            "Miller-Siegmund": test.p_miller_siegmund,
        }
        figures |= {("p", f"{method}, {name}"): p for method, p in p_values.items() if p is not None}
        coverage = ratio_coverage(test, [1] * cuts)
        figures |= {("interval", f"No effect, {name}: {kind} covers 1"): hit for kind, hit in coverage.items()}
    return figures


@cache
def population(ratio, baseline, ties):
    return analyse(simulate(10**6, 100_000, step(ratio, baseline), ties))


def step(ratio, baseline=0.0):
    return lambda x: baseline + np.log(ratio) * (x > THRESHOLD)


def planted_cohort(seed, n, ties):
    """The true ratio at a chosen cut is that of 100,000 patients. "Few events" are about 25."""
    few, figures = np.log(18 / n), {}
    designs = {"Ratio 2": (2, 0.0), "Few events, no effect": (1, few), "Few events, ratio 3": (3, few - 0.8)}
    for name, design in designs.items():
        test = analyse(simulate(seed, n, step(*design), ties)).test(1, PERMUTATIONS, seed, progress=False)
        coverage = ratio_coverage(test, population(*design, ties).at(*test.division.cuts).hazard_ratios)
        figures |= {f"{name}, one cut: {kind} covers the true ratio": hit for kind, hit in coverage.items()}
    analysis = analyse(simulate(seed, n, step(3), ties))
    analysis.test(1, PERMUTATIONS, seed, progress=False)
    three = analysis.bootstrap(1, RESAMPLES, seed, progress=False)
    figures["Ratio 3, one cut: the cut's interval covers the threshold"] = covers(three.intervals, [THRESHOLD])
    figures["Its mean width, in percentiles"] = np.ptp(three.percentile_intervals) / 100
    return {("interval", name): value for name, value in figures.items()}


def one_cohort(*design):
    with parallel_config(backend="threading", n_jobs=1):
        return null_cohort(*design) | planted_cohort(*design)


if __name__ == "__main__":
    cohorts = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    one_cohort(0, *DESIGNS[0])  # Compile once, not in every process.
    # By its module's name, so that workers import the functions and keep their cache.
    run_one = import_module("benchmarks.calibration").one_cohort
    runs = [
        pd.DataFrame(Parallel(-1)(delayed(run_one)(seed, *design) for seed in range(cohorts))) for design in DESIGNS
    ]
    head("% with P ≤ 0.05 / ≤ 0.01", *TITLES)
    for name in (name for kind, name in runs[0] if kind == "p"):
        show(name, *(" / ".join(f"{100 * (run['p', name] <= a).mean():.1f}" for a in (0.05, 0.01)) for run in runs))
    print()
    head("% of 95% intervals", *TITLES)
    for name in (name for kind, name in runs[0] if kind == "interval"):
        show(name, *(f"{100 * run['interval', name].mean():.1f}" for run in runs))
