"""The calibration tables of docs/methods.md: `python -m benchmarks.calibration [COHORTS]`."""

import sys
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

from benchmarks.harness import head, show
from tests.cutpoints.cohorts import analyse, simulate
from xtile_widget import InputError

DESIGNS = list(product((100, 500), (False, True)))
TITLES = [f"{n}, {'ties' if ties else 'no ties'}" for n, ties in DESIGNS]
CUTS = {1: "one cut", 2: "two cuts"}
PERMUTATIONS, RESAMPLES, THRESHOLD = 399, 200, 0.4


def covers(intervals, truths):
    """The share of the intervals that hold their truth. One that is not estimable counts as a miss."""
    return np.mean([low <= truth <= high for (low, high), truth in zip(intervals, truths, strict=True)])


def ratio_coverage(resampled, truths):
    plain = [(group.hazard_ratio_lower, group.hazard_ratio_upper) for group in resampled.division.groups[1:]]
    return {"plain": covers(plain, truths), "corrected": covers(resampled.hazard_ratio_intervals, truths)}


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
        coverage = ratio_coverage(analysis.bootstrap(cuts, RESAMPLES, seed, progress=False), [1] * cuts)
        figures |= {("interval", f"No effect, {name}: {kind} covers 1"): hit for kind, hit in coverage.items()}
    return figures


def planted_cohort(seed, n, ties):
    two, three = (
        analyse(simulate(seed, n, lambda x, ratio=ratio: np.log(ratio) * (x > THRESHOLD), ties)).bootstrap(
            1, RESAMPLES, seed, progress=False
        )
        for ratio in (2, 3)
    )
    figures = {f"Ratio 2, one cut: {kind} covers 2": hit for kind, hit in ratio_coverage(two, [2]).items()}
    figures["Ratio 3, one cut: the cut's interval covers the threshold"] = covers(three.intervals, [THRESHOLD])
    figures["Its mean width, in percentiles"] = np.ptp(three.percentile_intervals) / 100
    return {("interval", name): value for name, value in figures.items()}


def one_cohort(*design):
    with parallel_config(backend="threading", n_jobs=1):
        return null_cohort(*design) | planted_cohort(*design)


if __name__ == "__main__":
    cohorts = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    one_cohort(0, *DESIGNS[0])  # Compile once, not in every process.
    runs = [
        pd.DataFrame(Parallel(-1)(delayed(one_cohort)(seed, *design) for seed in range(cohorts))) for design in DESIGNS
    ]
    head("% with P ≤ 0.05 / ≤ 0.01", *TITLES)
    for name in (name for kind, name in runs[0] if kind == "p"):
        show(name, *(" / ".join(f"{100 * (run['p', name] <= a).mean():.1f}" for a in (0.05, 0.01)) for run in runs))
    print()
    head("% of 95% intervals", *TITLES)
    for name in (name for kind, name in runs[0] if kind == "interval"):
        show(name, *(f"{100 * run['interval', name].mean():.1f}" for run in runs))
