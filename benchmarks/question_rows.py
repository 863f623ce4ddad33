"""Adjusted, competing-risk and benefit tests, three and four cut-points, and screens whose markers share no null."""

import numpy as np
import pandas as pd

import xtile_widget as xt
from benchmarks.cutpoint_rows import CUTS, EFFECTS, genes, survdiff
from benchmarks.harness import Row, in_new_process, median_time, run_r, timed
from support.cohorts import SURVIVAL, analyse, simulate

COVARIATES = [f"z{number}" for number in range(5)]


def with_covariates(table):
    """The first covariate goes with the marker. A quarter of the censored have a competing event."""
    rng, n = np.random.default_rng(len(table)), len(table)
    covariates = pd.DataFrame(rng.normal(size=(n, 5)), table.index, COVARIATES)
    covariates["z0"] += 2 * table["x"]
    cause = np.where((table["event"] == 0) & (rng.uniform(size=n) < 0.25), 2, table["event"])
    return table.join(covariates).assign(cause=cause, arm=rng.integers(0, 2, n), centre=rng.integers(0, 8, n))


def rows_10_and_11():
    questions = {
        "Adjusted P, five covariates": (10, {"adjust_for": COVARIATES}, (8, 2)),
        "Subdistribution P": (11, {"event": "cause", "event_value": 1, "competing_value": 2}, (5, 2)),
        "Treatment-benefit P": (11, {"treatment": "arm"}, (5, 2)),
    }
    for name, effect in EFFECTS.items():
        table = with_covariates(simulate(10, 3000, effect))
        peer = run_r("maxstat.R", table[["time", "event", "x"]], "condMC")["seconds"]
        for work, (number, options, reaches) in questions.items():
            for cuts, reach in zip(CUTS, reaches, strict=True):
                ours, _ = median_time(
                    lambda table=table, options=options, cuts=cuts: analyse(table, **options).test(cuts), 3
                )
                yield Row(number, f"{work}, 3,000 patients, {CUTS[cuts]}, {name}", ours, peer, reach)


def time_adjusted_search(name):
    table = with_covariates(simulate(12, 160_000, EFFECTS[name]))
    return median_time(lambda: analyse(table, adjust_for=COVARIATES).best(2), repeats=1)[0]


def row_12():
    for name, effect in EFFECTS.items():
        table = with_covariates(simulate(12, 160_000, effect))
        peer = 10 * run_r("coxph.R", table[["time", "event", "x", *COVARIATES]])["seconds"]
        ours, peak = in_new_process(time_adjusted_search, name)
        yield Row(
            12,
            f"Best two cut-points, adjusted, 160,000 patients, {name}",
            ours,
            peer,
            2,
            f"peak {peak:.2f} GB",
            peak < 2,
        )


def row_13():
    effects = {"a trend": EFFECTS["strong"], "steps": lambda x: 0.5 * np.floor(4 * x), "noise": EFFECTS["noise"]}
    for name, effect in effects.items():
        table = simulate(13, 1000, effect)
        peer = 1000 * survdiff(table, analyse(table).best(2), 200)
        for cuts, word, reach in ((3, "three", 20), (4, "four", 2)):
            ours, _ = median_time(lambda table=table, cuts=cuts: analyse(table).best(cuts), 3)
            yield Row(13, f"Best {word} cut-points, 1,000 patients, {name}", ours, peer, reach)


def row_14(count=20_000):
    expression, table = genes(count)
    table, rng = with_covariates(table), np.random.default_rng(14)
    counts = rng.poisson(rng.lognormal(1, 1, count), (1000, count)) * (rng.uniform(size=(1000, count)) < 0.6)
    screens = {
        "five covariates": (expression, {"adjust_for": COVARIATES}),
        "8 strata": (expression, {"strata": "centre"}),
        "zero-inflated counts": (pd.DataFrame(counts, table.index, expression.columns), {"counts": "no"}),
    }
    peer = count * run_r("maxstat.R", table[["time", "event"]].join(expression.iloc[:, :2000]), "none")["seconds"]
    for name, (matrix, options) in screens.items():
        for cuts, reach in ((1, 2), (2, 1)):
            xt.screen(matrix.iloc[:, :10], table, cuts=cuts, **SURVIVAL, **options)
            ours, _ = timed(
                lambda matrix=matrix, cuts=cuts, options=options: xt.screen(
                    matrix, table, cuts=cuts, **SURVIVAL, **options
                )
            )
            yield Row(14, f"Screen {count:,} × 1,000, {name}, {CUTS[cuts]}", ours, peer, reach)
