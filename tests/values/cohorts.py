"""A small cohort of numbers, and ways to write its cells differently."""

import numpy as np
import pandas as pd

import xtile_widget as xt


def cohort(seed=0, n=60):
    random = np.random.default_rng(seed)
    x = random.permutation(n) + 10.0
    columns = {"x": x, "t": np.ceil(random.exponential(1500 / x)), "e": (random.random(n) < 0.7).astype(int)}
    return pd.DataFrame(columns | {"age": random.integers(30, 80, n), "y": random.integers(1, 9, n)})


def having(table, name, *cells):
    column = table[name].astype(object if any(isinstance(cell, str) for cell in cells) else table[name].dtype)
    return table.assign(**{name: [*cells, *column[len(cells) :]]})


def written(table, pattern, name="x"):
    return table.assign(**{name: table[name].astype(int).map(pattern.format)})


def analyse(table, marker="x", **options):
    return xt.XTile(table, marker, "t", "e", **options)


def found(table, marker="x", **options):
    best = analyse(table, marker, **options).best(1)
    return best.cuts, best.sizes, round(best.statistic, 9)


def notes(table, marker="x", **options):
    return " ".join(analyse(table, marker, **options).best(1).notes)
