"""Simulations behind discovery from survival times: `python -m benchmarks.survival_signatures defaults|noise`."""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

import xtile_widget as xt
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.tuning import choose_cell

GENES, MODULES, MODULE_SIZE = 2000, 20, 50
TOLERANCES = (0, 0.005, 0.01, 0.02, 0.03)


class Cohort(NamedTuple):
    expression: pd.DataFrame
    table: pd.DataFrame


def simulate(seed: int, samples: int, risk_of: Callable, follow_up: float = 2.0) -> Cohort:
    """Half of the genes lie in correlated modules, and genes differ in spread. Times are tied, as in whole months."""
    platform, rng = np.random.default_rng(0), np.random.default_rng([seed, samples])
    factors, values = rng.normal(size=(samples, MODULES)), rng.standard_t(6, (samples, GENES)) / 1.5**0.5
    loadings = platform.uniform(0.2, 1.2, MODULES * MODULE_SIZE) * platform.choice([-1, 1], MODULES * MODULE_SIZE)
    values[:, : loadings.size] += factors.repeat(MODULE_SIZE, axis=1) * loadings
    time = rng.exponential(1.5 * np.exp(-risk_of(factors, values)))
    end = rng.uniform(0.1, follow_up, samples)
    ids = pd.Index([f"s{number}" for number in range(samples)], name="sample")
    table = {"time": np.ceil(np.minimum(time, end) * 60), "event": time < end, "factor": factors[:, 0]}
    expression = pd.DataFrame(8 + values * platform.lognormal(-0.5, 0.4, GENES), ids).add_prefix("g")
    return Cohort(expression, pd.DataFrame(table, ids))


TRUTHS = {
    "one gene": lambda factors, values: 0.7 * values[:, -1],
    "5 genes": lambda factors, values: 0.45 * values[:, -5:].sum(axis=1),
    "20 genes": lambda factors, values: 0.28 * values[:, -20:].sum(axis=1),
    "one module": lambda factors, values: 0.6 * factors[:, 0],
    "4 modules": lambda factors, values: 0.4 * factors[:, :4].sum(axis=1),
    "a module and 3 genes": lambda factors, values: 0.5 * factors[:, 0] + 0.35 * values[:, -3:].sum(axis=1),
}


def defaults() -> None:
    """The concordance in 1,500 new patients, and the median size, of the signature that each tolerance chooses."""
    from xtile_widget.survival.accuracy import concordance

    print("| truth | patients |", " | ".join(map(str, TOLERANCES)), "|")
    for name, truth in TRUTHS.items():
        new = simulate(999, 1500, truth)
        time, event = new.table["time"].to_numpy(), new.table["event"].to_numpy(int)
        for samples in (150, 400):
            figures = []
            for seed in range(12):
                cheapest = {"permutations": 1, "alpha": 0.5, "progress": False}
                grid = xt.discover(*simulate(seed, samples, truth), time="time", event="event", **cheapest).grid
                for tolerance in TOLERANCES:
                    genes = grid.positions(choose_cell(grid.tuning, SearchOptions(tolerance=tolerance)))
                    scores = new.expression.to_numpy()[:, genes] @ grid.study.model.weights[genes]
                    figures.append((concordance(time, event, scores).value, genes.size))
            accuracy, sizes = np.reshape(figures, (-1, len(TOLERANCES), 2)).T
            cells = (f"{each.mean():.3f} ({np.median(size):g})" for each, size in zip(accuracy, sizes, strict=True))
            print(f"| {name} | {samples} |", " | ".join(cells), "|", flush=True)


def noise(cohorts: int = 1000) -> None:
    """Nothing predicts, or only a covariate that a module of genes follows."""
    scenarios = {
        "100 patients": (100, 0.0, 2.0, ()),
        "100 patients, few events": (100, 0.0, 0.5, ()),
        "120 patients, adjusted for a strong covariate": (120, 0.9, 2.0, "factor"),
    }
    for name, (samples, effect, follow_up, covariates) in scenarios.items():
        runs = []
        for seed in range(cohorts):
            expression, table = simulate(seed, samples, lambda factors, _, b=effect: b * factors[:, 0], follow_up)
            if table["event"].sum() < SearchOptions.folds + 2:
                continue  # Refused.
            options = {"repeats": 2, "permutations": 39, "adjust_for": covariates, "progress": False}
            found = xt.discover(expression.iloc[:, :500], table, time="time", event="event", **options)
            runs.append((table["event"].sum(), found.nested_c, found.signature is not None))
        events, accuracy, has_signature = np.array(runs).T
        error = accuracy.std(ddof=1) / len(runs) ** 0.5
        print(
            f"| {name} | {events.mean():.0f} | {accuracy.mean():.3f} ({error:.3f}) | {has_signature.mean():.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    {"defaults": defaults, "noise": noise}[sys.argv[1]]()
