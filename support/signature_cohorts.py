"""Simulated and public cohorts, for the tests and the studies in benchmarks/."""

import numpy as np
import pandas as pd

from support.shared_data import shared_table
from xtile_widget.signatures import prognosis_labels, validate_scores

YEAR = 365.25
QUICK = {"repeats": 1, "permutations": 19, "progress": False}


def simulate(seed, samples=60, genes=200, planted=0, shift=1.5, share=1.0):
    """Normal log2 values. Each of the first `planted` genes is raised in its own random `share` of the cases."""
    rng = np.random.default_rng([seed, 1])
    is_case = np.arange(samples) % 2 == 0
    values = rng.normal(8, 1, (samples, genes))
    for gene in range(planted):
        values[rng.permutation(np.flatnonzero(is_case))[: round(share * is_case.sum())], gene] += shift
    ids = pd.Index([f"s{10_000 * seed + number:04}" for number in range(samples)], name="sample")
    return pd.DataFrame(values, ids, [f"g{number}" for number in range(genes)]), pd.Series(is_case, ids, name="case")


def replicate(expression, labels, seed):
    """Two nearly equal samples from each patient, with their labels and patients."""
    ids = pd.Index([f"{patient}{copy}" for patient in expression.index for copy in "ab"], name="sample")
    values = expression.to_numpy().repeat(2, axis=0)
    values += np.random.default_rng([seed, 2]).normal(0, 0.1, values.shape)
    return (
        pd.DataFrame(values, ids, expression.columns),
        pd.Series(labels.to_numpy().repeat(2), ids),
        pd.Series(expression.index.repeat(2), ids),
    )


def nki295():
    table = shared_table("nki295_clinical", index_col="sample")
    labels = prognosis_labels(
        table, "dm_years", "dm_event", poor_before=5, good_after=10, event_free="disease_free_years"
    )
    return shared_table("nki295_expression", index_col="sample"), table, labels


def transbig():
    table = shared_table("transbig_clinical", index_col="sample")
    esr1 = shared_table("transbig_expression_83probes", index_col="sample")["205225_at"]
    return table.assign(ESR1=esr1, veridex=table["veridex_risk"] == "Poor")


def transbig_validation():
    table = transbig()
    return validate_scores(
        table["NPI"],
        table,
        time="t.tdm",
        event="e.tdm",
        horizons=[5 * YEAR, 10 * YEAR],
        higher_is_worse=["veridex", "size", "grade", "age"],
        lower_is_worse=["AOL_os_10y", "ESR1"],
        by="er",
        censoring="paper",
    )
