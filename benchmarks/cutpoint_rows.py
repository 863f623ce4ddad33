"""The search, the permutation test, the bootstrap and the screen, beside R's survdiff and maxstat."""

import numpy as np
import pandas as pd

import xtile_widget as xt
from benchmarks.harness import Row, in_new_process, median_time, run_r, seconds, timed
from support.cohorts import SURVIVAL, analyse, gbsg2, simulate

EFFECTS = {"strong": lambda x: 1.5 * x, "noise": lambda x: 0 * x}
CUTS = {1: "one cut-point", 2: "two cut-points"}


def survdiff(table, best, calls):
    """Seconds for one call. The first is at our best cut-points, and must give our statistic."""
    others = np.quantile(table["x"], np.random.default_rng(0).uniform([0.1, 0.55], [0.45, 0.9], (calls - 1, 2)))
    peer = run_r("survdiff.R", table[["x", "time", "event"]], *best.cuts, *others.ravel())
    # survdiff merges times that differ by less than 1e-8 of themselves, which large cohorts have.
    assert np.isclose(peer["statistics"][0], best.statistic, rtol=1e-6)
    assert max(peer["statistics"]) == peer["statistics"][0]
    return peer["seconds"]


def row_1():
    table = simulate(1, 1000, EFFECTS["strong"])
    ours, best = median_time(lambda: analyse(table).best(2), repeats=51)
    pairs = 701 * 702 // 2
    yield Row(
        1, "Best two cut-points, 1,000 patients", ours, pairs * survdiff(table, best, 1000), 400_000, f"{pairs:,} pairs"
    )


def rows_2_and_3():
    rows = []
    for n in (686, 3000, 20_000):
        for name, effect in EFFECTS.items():
            table = simulate(2, n, effect)
            peer = run_r("maxstat.R", table[["time", "event", "x"]], "condMC")
            for cuts, number, reach in ((1, 2, 10 if n < 3000 else 20), (2, 3, 4 if n < 3000 else 10)):
                ours, test = median_time(lambda table=table, cuts=cuts: analyse(table).test(cuts), repeats=7)
                note = f"P {test.p:.2g}" + (f", maxstat's {peer['p']:.2g}" if cuts == 1 else "")
                work = f"Corrected P, {CUTS[cuts]}, {n:,} patients, {name}"
                rows.append(Row(number, work, ours, peer["seconds"], reach, note))
    return sorted(rows, key=lambda row: row.number)


def search_and_picture(table):
    analysis = analyse(table)
    return analysis.best(2), analysis.search.triangle


def time_large_search(name):
    table = simulate(4, 1_600_000, EFFECTS[name])
    return median_time(lambda: search_and_picture(table), repeats=1)[0]


def row_4():
    for name, effect in EFFECTS.items():
        table = simulate(4, 160_000, effect)
        ours, (best, _) = median_time(lambda table=table: search_and_picture(table))
        yield Row(
            4, f"Best two cut-points and picture, 160,000 patients, {name}", ours, 10 * survdiff(table, best, 10), 30
        )
        large, peak = in_new_process(time_large_search, name)
        work = f"The same at 1.6 million, {name}; the peer is the row above"
        yield Row(4, work, large, ours, 1 / 30, f"peak {peak:.2f} GB", peak < 2)


def genes(count, planted=0):
    table = simulate(5, 1000, EFFECTS["strong"]).rename_axis("sample")
    values = np.random.default_rng(5).normal(size=(count, 1000))
    values[:planted] = table["x"]
    return pd.DataFrame(values.T, table.index, [f"g{gene}" for gene in range(count)], copy=False), table


def time_screen(count):
    expression, table = genes(count)
    xt.screen(expression.iloc[:, :10], table, cuts=2, **SURVIVAL)
    return timed(lambda: xt.screen(expression, table, cuts=2, **SURVIVAL))[0]


def row_5():
    for planted in (0, 1):
        expression, table = genes(20_000, planted)
        peer = 20_000 * run_r("maxstat.R", table[["time", "event"]].join(expression.iloc[:, :2000]), "none")["seconds"]
        for cuts, reach in ((1, 6), (2, 3)):
            ours, hits = median_time(
                lambda tables=(expression, table), cuts=cuts: xt.screen(*tables, cuts=cuts, **SURVIVAL), repeats=3
            )
            work = f"Screen 20,000 × 1,000, {CUTS[cuts]}, {('noise', 'one strong gene')[planted]}"
            yield Row(5, work, ours, peer, reach, f"up to {hits['permutations'].max():,} permutations")
    (small, small_peak), (large, large_peak) = (in_new_process(time_screen, count) for count in (20_000, 200_000))
    note = f"peak beyond the input {large_peak - 1.6:.2f} GB, against {small_peak - 0.16:.2f} GB"
    yield Row(5, f"Two cut-points, 200,000 genes; the peer is 20,000 ({seconds(small)})", large, small, 1 / 12, note)


def time_test(table, cuts, options):
    return median_time(lambda: analyse(table, **options).test(cuts), repeats=3)[0]


def row_15(n=5000):
    table = simulate(15, n)
    corners = {"`min_group=0`": (table, {"min_group": 0})}
    for count in (2, 8):
        centre = np.arange(n) % count
        corners[f"{count} strata apart"] = (table.assign(centre=centre, x=table["x"] + centre), {"strata": "centre"})
    for cuts, words in CUTS.items():
        noise = time_test(table, cuts, {})
        for name, (rows, options) in corners.items():
            yield Row(
                15, f"Corrected P, {words}, {n:,} patients, {name}", time_test(rows, cuts, options), noise, 1 / 10
            )


def bootstrap_row():
    table = xt.example().rename(columns={"pgr": "x", "rfstime": "time", "status": "event"})
    ours, result = median_time(lambda: gbsg2().bootstrap(2))
    peer = 1000 * survdiff(table, result.division, 1000)
    yield Row("", "1,000 resamples of GBSG2, two cut-points; the peer is 1,000 `survdiff` calls", ours, peer, 1)
