"""The rank of a signature among random gene sets of its size (Venet, Dumont and Detours 2011).

The signature and the random sets are scored by the same code, and the signature's genes stay in the pool. A random
signature is then exchangeable with the random sets, so its P value is uniform whatever the genes' correlations.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.messages import Option
from xtile_widget.core.results import Result, permutation_p_text
from xtile_widget.data.hashing import row_hashes
from xtile_widget.signatures.fitting.tuning import one_blas_thread
from xtile_widget.signatures.scoring.platform import Platform, upper_symbols
from xtile_widget.signatures.scoring.source import Source
from xtile_widget.signatures.scoring.transfer import Transfer, matches_names
from xtile_widget.signatures.validation.metrics import Metric
from xtile_widget.signatures.validation.options import ValidationRecipe

_SMALL_POOL = 2000
_MOST_LEVELS = 5
_RULES = {
    "weights": "Each random gene had the weight that the same rule gave it in the discovery cohort.",
    "paper": "Each random set had as many up and down genes, by their directions in the discovery cohort.",
    "component": "Only the signature's own genes have known weights, so in this test it and every random set were "
    "scored alike by their first principal component, in the better direction.",
}


@dataclass(frozen=True, eq=False, repr=False)
class RandomGeneTest(Result):
    """A Monte Carlo test of a signature against random gene sets.

    `observed` is the signature's AUC or C-index, and `random` has those of the random sets, all scored by `rule`.
    """

    section = "Against random genes"

    score: str
    measure: str
    observed: float
    random: Floats
    size: int
    pool: int
    rule: str
    seed: int
    adjusted_for: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def as_good(self) -> int:
        """The number of random sets that did at least as well."""
        return int(np.count_nonzero(self.random >= self.observed - 1e-12))

    @property
    def p(self) -> float:
        return (self.as_good + 1) / (self.random.size + 1)

    @property
    def p_text(self) -> str:
        return permutation_p_text(self.p, self.random.size)

    @property
    def scored(self) -> str:
        return f"first principal component of the {self.score}" if self.rule == "component" else self.score

    def sentences(self) -> list[str]:
        adjusted = f"Adjusted for {count_of(len(self.adjusted_for), 'named gene')}, the" if self.adjusted_for else "The"
        verdict = "beats" if self.p <= 0.05 else "does not clearly beat"
        return [
            f"{adjusted} {self.scored} {verdict} random genes ({self.p_text}): {self.as_good:,} of "
            f"{self.random.size:,} random sets of {self.size:,} did as well. Its {self.measure} is "
            f"{self.observed:.2f}, and their median is {np.median(self.random):.2f}.",
            *self.notes,
        ]

    def methods(self) -> list[str]:
        if self.adjusted_for:
            return [
                "The comparison was repeated with each gene's residuals from a linear regression on the median of the "
                f"standardised {list_some(self.adjusted_for, len(self.adjusted_for), most=200)}."
            ]
        return [
            f"The {self.measure} of the {self.score} was ranked among those of {self.random.size:,} sets of "
            f"{count_of(self.size, 'gene')}, drawn at random from {self.pool:,} (seed {self.seed}), for a one-sided "
            "P value [Venet 2011].",
            _RULES[self.rule],
        ]

    def to_frame(self) -> pd.DataFrame:
        estimates = {"observed": self.observed, "median": np.median(self.random), "as_good": self.as_good, "p": self.p}
        return pd.DataFrame([estimates], pd.Index([self.score], name="score"))


class _WeightedGenes(NamedTuple):
    """Features of the platform, each with its weight."""

    columns: Ints
    weights: Floats


def compare_with_random(
    source: Source, platform: Platform, transfer: Transfer, metric: Metric, recipe: ValidationRecipe, report: OnProgress
) -> list[RandomGeneTest]:
    """Run the test, and then the adjusted test if genes are named. There is none if the pool is too small."""
    by_name, background = matches_names(source, platform), source.background
    is_used = (transfer.table["fate"] == "used").to_numpy()
    columns = platform.match(source.directions.index, source.symbols, by_name)[0][is_used]
    if background is None:
        rule, columns = "component", np.unique(columns)
        signature, pool = _WeightedGenes(columns, np.ones(columns.size)), _all_genes(source, platform, columns)
    else:
        rule, used = source.rule, transfer.table[is_used]
        weights = used["weight"].to_numpy() if rule == "weights" else np.where(used["direction"] == "up", 1.0, -1.0)
        signature, pool = _WeightedGenes(columns, weights), _shared_genes(background, platform, by_name, rule)
    directions = [np.arange(pool.columns.size)]
    if rule == "paper":
        directions = [np.flatnonzero(pool.weights > 0), np.flatnonzero(pool.weights < 0)]
    size = signature.columns.size // len(directions)
    if min(map(len, directions)) < 2 * size:
        return []

    rng = np.random.default_rng(recipe.seed)
    samples = [
        np.concatenate([rng.choice(direction, size, False) for direction in directions])
        for _ in range(recipe.random_sets)
    ]
    sets = [signature, *(_WeightedGenes(pool.columns[sample], pool.weights[sample]) for sample in samples)]
    needed = np.unique(np.concatenate([genes.columns for genes in sets]))
    values = _centred(platform, needed) if rule == "paper" else platform.standardised(needed)
    variants: list[tuple[Floats, tuple[str, ...], tuple[str, ...]]] = [
        (values, (), _pool_notes(pool.columns.size, rule))
    ]
    if recipe.adjust_genes:
        metagene, found, notes = _metagene(platform, recipe.adjust_genes)
        variants.append((_residuals(values, metagene), found, notes))
    tests = []
    for done, (values, found, notes) in enumerate(variants):
        estimates = np.empty(len(sets))
        with one_blas_thread():
            for number, genes in enumerate(sets):
                estimates[number] = _performance(
                    values[needed.searchsorted(genes.columns)], genes.weights, rule, metric
                )
                if number % 50 == 0:
                    report((done + number / len(sets)) / len(variants))
        design = (signature.columns.size, pool.columns.size, rule, recipe.seed)
        tests.append(RandomGeneTest(transfer.name, metric.name, estimates[0], estimates[1:], *design, found, notes))
    return tests


def _shared_genes(background: pd.DataFrame, platform: Platform, by_name: bool, rule: str) -> _WeightedGenes:
    """The discovery's genes that the platform has, in an order that depends on neither position nor name."""
    columns = platform.match(background.index, pd.Index(background["symbol"], dtype=object), by_name)[0]
    weights = background["weight"].to_numpy(float)
    pool = pd.DataFrame({"column": columns, "weight": weights})[columns >= 0]
    pool = pool.assign(hash=row_hashes(platform.values)[pool["column"]]).sort_values(["hash", "weight"])
    if rule == "paper":  # This rule uses each gene once, by the probe with the largest absolute weight.
        strongest = pool.sort_values("weight", key=abs, ascending=False, kind="stable").drop_duplicates("column")
        pool = strongest.sort_values(["hash", "weight"]).assign(weight=lambda genes: np.sign(genes["weight"]))
    return _WeightedGenes(pool["column"].to_numpy(), pool["weight"].to_numpy())


def _all_genes(source: Source, platform: Platform, own: Ints) -> _WeightedGenes:
    """The platform's genes, except any that the discovery's symbols lack and coarse columns such as grade."""
    symbols = platform.symbols.dropna().unique()
    if source.symbol_table is not None:
        symbols = symbols[symbols.isin(upper_symbols(pd.Series(source.symbol_table).index, source.symbol_table))]
    columns = platform.match(symbols, symbols, by_name=False)[0]
    columns = columns[(columns >= 0) & ~symbols.isin(platform.symbols[own])]
    distinct = np.count_nonzero(np.diff(np.sort(platform.values[columns], axis=1), axis=1) > 0, axis=1) + 1
    columns = np.union1d(columns[distinct > _MOST_LEVELS], own)
    columns = columns[row_hashes(platform.values)[columns].argsort(kind="stable")]
    return _WeightedGenes(columns, np.ones(columns.size))


def _centred(platform: Platform, columns: Ints) -> Floats:
    values = platform.values[columns]
    return np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))


def _metagene(platform: Platform, genes: Sequence[str]) -> tuple[Floats, tuple[str, ...], tuple[str, ...]]:
    """The median of the standardised genes, the names of those that were found, and a note on the others."""
    names = pd.Index(genes, dtype=object)
    columns = platform.match(names, upper_symbols(names, None))[0]
    absent = list_some(map(quote, names[columns < 0]), int((columns < 0).sum()), most=10)
    if (columns < 0).all():
        raise InputError("The new cohort has none of ", Option("adjust_genes"), f": {absent}.", asks="adjust_genes")
    notes = (f"Of the genes to adjust for, the new cohort lacks {absent}.",) if absent else ()
    return np.median(platform.standardised(np.unique(columns[columns >= 0])), axis=0), tuple(names[columns >= 0]), notes


def _residuals(values: Floats, metagene: Floats) -> Floats:
    """Regress each centred gene, a row of `values`, on the metagene."""
    centred = metagene - metagene.mean()
    residuals = values - np.outer(values @ np.linalg.pinv(centred[None])[:, 0], centred)
    # The residuals of a gene that equals the metagene are rounding errors, which would still rank the patients.
    return residuals * (np.linalg.norm(residuals, axis=1) > 1e-9 * np.linalg.norm(values, axis=1))[:, None]


def _performance(values: Floats, weights: Floats, rule: str, metric: Metric) -> float:
    if rule != "component":
        return metric.value(weights @ values)
    estimate = metric.value(_first_component(values))
    return max(estimate, 1 - estimate)


def _first_component(values: Floats) -> Floats:
    """The samples' scores on the first principal component, from the smaller of the two Gram matrices."""
    from scipy.linalg import eigh

    is_wide = len(values) <= values.shape[1]
    product = values @ values.T if is_wide else values.T @ values
    vector = eigh(product, subset_by_index=[len(product) - 1] * 2, check_finite=False)[1][:, 0]
    return (vector if is_wide else values @ vector) @ values


def _pool_notes(pool: int, rule: str) -> tuple[str, ...]:
    origin = "of the new cohort" if rule == "component" else "that both cohorts have"
    note = f"The random sets were drawn from {count_of(pool, 'gene')} {origin}."
    if pool < _SMALL_POOL:
        note += (
            " That is a small pool. If its genes were pre-selected for their link to "
            "the outcome, they are harder to beat than random genes of the whole genome."
        )
    return (note, _RULES[rule]) if rule == "component" else (note,)
