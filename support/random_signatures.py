"""Cohorts in which most genes predict the outcome, and signatures drawn from them at random."""

from dataclasses import replace

import numpy as np
import pandas as pd

from xtile_widget.signatures.scoring.source import Source
from xtile_widget.signatures.scoring.transfer import score_platform
from xtile_widget.signatures.signature import fit_signature
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.signatures.validation.random_genes import compare_with_random
from xtile_widget.signatures.validation.result import read_endpoint

FOLLOW_UP = {"time": "years", "event": "status", "event_value": 1, "competing_value": 2}


def proliferating(seed, samples=120, genes=150, loadings_seed=0):
    """Most genes follow proliferation, up or down, and some a second factor. Both factors raise the risk."""
    shared, rng = np.random.default_rng([loadings_seed, 7]), np.random.default_rng([seed, 8])
    loadings = shared.normal(0, 0.7, (2, genes)) * (shared.random((2, genes)) < [[0.7], [0.2]])
    loadings[:, :5] = [[1.5], [0]]
    factors = rng.normal(size=(samples, 2))
    values = 8 + factors @ loadings + rng.normal(size=(samples, genes))
    clocks = rng.exponential([12, 6, 25], (samples, 3)) / np.exp(np.outer(factors @ [0.8, 0.6], [0, 1, 0]))
    ids = pd.Index([f"c{seed}-{number:03}" for number in range(samples)], name="sample")
    table = pd.DataFrame({"years": np.ceil(4 * clocks.min(axis=1)) / 4, "status": clocks.argmin(axis=1)}, ids)
    table["poor"] = (factors @ [0.8, 0.6] + rng.logistic(size=samples) / 2 > 0).astype(int)
    table["size"] = (2 + factors[:, 0] / 3 + rng.normal(0, 0.5, samples)).round(1)
    table["grade"] = rng.choice(["I", "II", "III"], samples)
    return pd.DataFrame(values, ids, [f"G{number}" for number in range(genes)]), table


def p_values(study, expression, table, rng, count, size=6, rule="weights", **options):
    """For each of `count` random signatures: its own P against 0.5, and the unadjusted and adjusted random-gene P."""
    rows, platform = [], None
    whole = fit_signature(study, np.arange(len(study.features)))
    for seed in rng.integers(2**31, size=count).tolist():
        recipe = ValidationRecipe(seed=seed, adjust_genes="G0 G1 G2 G3 G4", **options)
        drawn = rng.choice(len(whole.terms), size, replace=False)
        if rule == "paper":
            sides = (np.flatnonzero(sign * whole.weights > 0) for sign in (1, -1))
            drawn = np.concatenate([rng.choice(side, size // 2, replace=False) for side in sides])
        background = None if rule == "component" else whole.background
        signature = replace(whole, terms=tuple(whole.terms[gene] for gene in drawn), background=background)
        source = Source.of(signature, "paper" if rule == "paper" else None, None)
        if platform is None:
            platform = source.read(expression, None, False, "no")
            metric = read_endpoint(table, recipe, np.ones(len(table), bool)).metrics[0]
        transfer = score_platform(source, platform, 0)
        tests = compare_with_random(source, platform, transfer, metric, recipe, lambda _: None)
        rows.append([metric.against_chance(transfer.scores.to_numpy()).p, *(test.p for test in tests)])
    return pd.DataFrame(rows, columns=["against chance", "random genes", "adjusted"])
