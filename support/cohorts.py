"""Simulated cohorts, and the statistics by their textbook definitions."""

import math
from itertools import combinations

import numpy as np
import pandas as pd

import xtile_widget as xt

SURVIVAL = {"time": "time", "event": "event"}


def simulate(seed, n=200, log_hazard=lambda x: 0 * x, ties=False):
    """A uniform marker x, with about a third of the patients censored. With `ties`, 10 values and 12 times."""
    rng = np.random.default_rng([seed, n])
    x = rng.uniform(size=n)
    x = np.ceil(x * 10) / 10 if ties else x
    failure, censoring = rng.exponential(np.exp(-log_hazard(x))), rng.uniform(0, 3, n)
    time = np.minimum(failure, censoring)
    columns = {"x": x, "time": np.ceil(time * 4) if ties else time, "event": (failure <= censoring).astype(int)}
    return pd.DataFrame(columns | {"y": rng.normal(log_hazard(x)), "site": rng.integers(0, 3, n)})


def analyse(table, marker="x", **options):
    return xt.XTile(table, marker, **({} if "outcome" in options else SURVIVAL) | options)


def gbsg2(marker="pgr", **options):
    return xt.XTile(xt.example(), marker, "rfstime", "status", **options)


def log_rank(time, event, groups, strata):
    """Observed minus expected, and its hypergeometric covariance, summed over each stratum's event times."""
    members = groups[:, None] == np.unique(groups)
    excess, covariance = np.zeros(members.shape[1]), np.zeros((members.shape[1],) * 2)
    for stratum, moment in set(zip(strata[event == 1], time[event == 1], strict=True)):
        at_risk = members[(strata == stratum) & (time >= moment)].sum(axis=0)
        failed = members[(strata == stratum) & (time == moment) & (event == 1)].sum(axis=0)
        total, deaths, share = at_risk.sum(), failed.sum(), at_risk / at_risk.sum()
        excess += failed - deaths * share
        covariance += deaths * (total - deaths) / max(total - 1, 1) * (np.diag(share) - np.outer(share, share))
    return excess @ np.linalg.pinv(covariance, rcond=1e-10, hermitian=True) @ excess


def between_squares(y, groups, strata):
    """What the groups add to a linear model of the strata."""

    def unexplained(*factors):
        design = np.column_stack([factor[:, None] == np.unique(factor) for factor in factors]).astype(float)
        return np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)

    return unexplained(strata) - unexplained(strata, groups)


def brute_force(table, cuts, statistic, min_group=0.1, min_events=0):
    """The statistic of every allowed division, by its group sizes, lowest cuts first."""
    x, least, found = table["x"].to_numpy(), max(math.ceil(round(min_group * len(table), 8)), 1), {}
    for tops in combinations(np.unique(x)[:-1], cuts):
        groups = np.searchsorted(tops, x)
        if np.bincount(groups).min() >= least and np.bincount(groups, table["event"]).min() >= min_events:
            found[tuple(np.bincount(groups).tolist())] = statistic(groups)
    return found


def plain_sweep(table, cuts, min_group=0.1):
    """The largest log-rank statistic and its group sizes, from full matrices of at-risk counts. For large cohorts."""
    table = table.sort_values("x")
    time, event, n = table["time"].to_numpy(), table["event"].to_numpy(), len(table)
    moments, deaths = np.unique(time[event == 1], return_counts=True)
    at_risk = time[:, None] >= moments
    total = at_risk.sum(axis=0)
    ends = np.flatnonzero(np.diff(table["x"])) + 1
    share = (at_risk.cumsum(axis=0) / total)[ends - 1]
    excess = event.cumsum()[ends - 1] - share @ deaths
    weighted = share * deaths * (total - deaths) / np.maximum(total - 1, 1)
    covariance = weighted @ (1 - share).T
    own, least = np.diag(covariance), math.ceil(min_group * n)
    outer = (ends >= least) & (n - ends >= least)
    if cuts == 1:
        statistics = np.where(outer, excess**2 / np.maximum(own, 1e-300), -1)
        return statistics.max(), (ends[statistics.argmax()], n - ends[statistics.argmax()])
    a, b = np.nonzero(outer[:, None] & outer & (ends - ends[:, None] >= least))
    shared = covariance[a, b]
    statistics = excess[a] ** 2 * own[b] - 2 * excess[a] * excess[b] * shared + excess[b] ** 2 * own[a]
    statistics /= own[a] * own[b] - shared**2
    best = statistics.argmax()
    return statistics[best], tuple(np.diff([0, ends[a[best]], ends[b[best]], n]))
