"""The random-gene test's P for signatures that are random: `python -m benchmarks.random_genes [COHORTS]`."""

import sys

import numpy as np
import pandas as pd

from support.random_signatures import FOLLOW_UP, p_values, proliferating
from xtile_widget.work.recipes import SignatureRecipe

SIGNATURES, RANDOM_SETS = 10, 39
DESIGNS = {
    "Weights, concordance": FOLLOW_UP,
    "Weights, AUC at a time": FOLLOW_UP | {"horizons": 3},
    "Up minus down, two classes": {"labels": "poor", "rule": "paper"},
    "First component, concordance": FOLLOW_UP | {"rule": "component"},
}


def main(cohorts: int) -> None:
    results: dict[str, list[pd.DataFrame]] = {name: [] for name in DESIGNS}
    for number in range(cohorts):
        expression, table = proliferating(2 * number, genes=300, loadings_seed=number)
        study, _ = SignatureRecipe(labels="poor").apply(table, expression)
        new, rng = proliferating(2 * number + 1, genes=300, loadings_seed=number), np.random.default_rng(number)
        for name, options in DESIGNS.items():
            results[name].append(p_values(study, *new, rng, SIGNATURES, random_sets=RANDOM_SETS, **options))
    print(f"The share of {cohorts * SIGNATURES:,} random signatures with P at most each level")
    for name, frames in results.items():
        p = pd.concat(frames)
        shares = pd.DataFrame({level: (p <= level + 1e-12).mean() for level in (0.05, 0.25, 0.5, 0.75)})
        print(f"\n{name}\n{shares.round(3).to_string()}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
