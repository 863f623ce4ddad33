"""Carrying genes to another cohort or platform, with nothing tuned there."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, check_count, count_of, list_some, quote
from xtile_widget.core.messages import Message, Option, Remedy
from xtile_widget.core.results import Result
from xtile_widget.data.samples.expression import check_frame
from xtile_widget.data.samples.orientation import find_genes
from xtile_widget.data.samples.spellings import has_ids, id_texts
from xtile_widget.data.samples.symbols import Symbols
from xtile_widget.signatures.fitting.options import read_counts_option
from xtile_widget.signatures.fitting.rounds import GeneList
from xtile_widget.signatures.scales import floored_logs, looks_unlogged, require_logs
from xtile_widget.signatures.signature import Signature, on_scale_of_discovery, trainings_of
from xtile_widget.signatures.training import Training
from xtile_widget.signatures.validation.matching import (
    Platform,
    as_series,
    in_upper_case,
    refuse_unlogged,
    upper_symbols,
)
from xtile_widget.signatures.validation.options import LEAST_COVERAGE, check_rule
from xtile_widget.signatures.validation.scored import remember_scores

Genes: TypeAlias = GeneList | Signature | pd.Series

PER_DIRECTION, LEAST_PER_DIRECTION = 10, 3

_SIDES = ("up", "down")
_LEAST_SAMPLES = 10
_ENOUGH_TO_OUTWEIGH_CLINICAL = 500


@dataclass(frozen=True, eq=False, repr=False)
class Transfer(Result):
    """Genes scored in another cohort, by the `rule` "weights" or "paper".

    `table` says what became of each gene. `markers` holds each sample's score, and then the value of each gene
    used, negated for a down gene, so that high always predicts the positive class.
    """

    section = "On another platform"

    table: pd.DataFrame
    markers: pd.DataFrame
    notes: tuple[str, ...]
    rule: str
    preprocessing: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """Of the score, such as "9-gene signature" or "20-gene up-minus-down score"."""
        return str(self.markers.columns[0])

    @property
    def scores(self) -> pd.Series:
        """High predicts the positive class."""
        return self.markers.iloc[:, 0]

    @property
    def genes(self) -> list[str]:
        return self.markers.columns[1:].tolist()

    @property
    def coverage(self) -> pd.DataFrame:
        """For each direction, the number of genes listed, found on the new platform, and used."""
        return _coverage(self.table)

    @property
    def weight_share(self) -> float:
        """The share of the signature's absolute standard weight that was found. NaN for the paper's score."""
        return _weight_share(self.table) if self.rule == "weights" else np.nan

    def sentences(self) -> list[str]:
        used, scores = int((self.table["fate"] == "used").sum()), self.scores
        if self.rule == "weights":
            headline = (
                f"Found {used:,} of the signature's {count_of(len(self.table), 'gene')}, with {self.weight_share:.0%} "
                "of its weight. Each was standardised in the new cohort and kept its weight."
            )
        else:
            headline = (
                f"The {self.name} is {count_of(used // 2, 'up gene')} minus {count_of(used // 2, 'down gene')}, "
                f"unweighted, from a list of {len(self.table):,}. Cut at 0, {(scores > 0).sum():,} samples are high "
                f"and {(scores <= 0).sum():,} are low."
            )
        return [headline, *_lost(self.table), *self.notes]

    def methods(self) -> list[str]:
        if self.rule == "weights":
            score = "summed its genes, each standardised in the new cohort, with their standard weights from discovery"
        else:
            score = "was the sum of the top up genes minus that of as many down genes [Cheng 2013]"
        probes = "Where several probes measured a gene, that with the largest interquartile range was used."
        return [*self.preprocessing, f"The {self.name} {score}.", probes]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame:
        return self.coverage


@dataclass(frozen=True, eq=False)
class Source:
    """The genes that are carried. `signature` is that of their discovery, if known, for its preprocessing."""

    directions: pd.Series
    symbols: pd.Index
    rule: str
    signature: Signature | None
    trainings: list[Training]
    symbol_table: Symbols | None

    @classmethod
    def of(cls, genes: Genes, rule: str | None, symbols: Symbols | None, signature: Signature | None = None) -> Self:
        directions = genes.to_frame()["direction"] if isinstance(genes, GeneList | Signature) else genes
        if not isinstance(directions, pd.Series) or directions.empty or not directions.isin(_SIDES).all():
            raise InputError(
                "There are no genes to transfer. Give found.important_genes() or found.signature from a discovery "
                "that found a signal, or a Series of 'up' and 'down' indexed by gene."
            )
        trainings = [genes.training] if isinstance(genes, GeneList) else []
        named = upper_symbols(directions.index, symbols, "source_symbols")
        if isinstance(genes, Signature):
            signature, trainings, rule = genes, trainings_of(genes), rule or "weights"
            if symbols is None and any(genes.symbols):
                named = in_upper_case(pd.Index(genes.symbols, dtype=object))
        elif rule == "weights":
            raise InputError("A list of genes has no weights. Give a signature, or use ", Option("rule", "paper"), ".")
        elif symbols is None and (own := _background_symbols(signature)) is not None:
            named = upper_symbols(directions.index, own)
        return cls(directions, named, rule or "paper", signature, trainings, symbols)

    @cached_property
    def keys(self) -> pd.Index:
        """Whatever a new table may call the genes, in upper case."""
        return self.symbols.append(upper_symbols(self.directions.index, None)).dropna()

    @cached_property
    def background(self) -> pd.DataFrame | None:
        """The `weight` and the upper-case `symbol` of every gene of the discovery."""
        background = None if self.signature is None else self.signature.background
        if background is None:
            return None
        table = _background_symbols(self.signature) if self.symbol_table is None else self.symbol_table
        return background.assign(symbol=upper_symbols(background.index, table))

    def read(self, frame: pd.DataFrame, symbols: Symbols | None, log: bool, counts: str) -> Platform:
        """Samples x features, preprocessed as the discovery was."""
        if log and counts == "yes":
            raise InputError(Option("log"), " is for intensities. Counts are logged as they are normalised.")
        signature = self.signature
        notes: list[str] = []
        if signature is not None and not log and counts != "yes":
            genes = frame.columns[upper_symbols(frame.columns, symbols).isin(self.keys)]
            counted_genes = signature.counted_genes if counts == "auto" else 0
            frame, notes = on_scale_of_discovery(frame, genes, counted_genes, signature.logged)
        platform = Platform.of(frame, symbols, self.keys, "no" if log else counts).noting(*notes)
        witnesses = self.scale_witnesses(platform)
        if log:
            floored_logs(witnesses)  # Refuses logs, whatever clinical columns stand beside them.
            return platform.logged()
        varies = np.fmax.reduce(witnesses, axis=None) > np.fmin.reduce(witnesses, axis=None)
        if varies and (self.rule == "paper" or not self.was_unlogged):
            refuse_unlogged(witnesses)
        if self.rule == "paper" or not varies:
            require_logs(witnesses)
        return platform

    def scale_witnesses(self, platform: Platform) -> Floats:
        """The values that show the scale. Among few genes, a column of ages would pass for intensities."""
        known, background = self.keys, self.background
        if background is not None:
            known = known.append([upper_symbols(background.index, None), pd.Index(background["symbol"].dropna())])
        is_gene = platform.symbols.isin(known) | upper_symbols(platform.features, None).isin(known)
        are_few = len(platform.values) < _ENOUGH_TO_OUTWEIGH_CLINICAL
        return platform.values[is_gene] if is_gene.any() and (are_few or background is not None) else platform.values

    @property
    def was_unlogged(self) -> bool:
        return self.signature is not None and looks_unlogged(self.signature.to_frame()["mean"].to_numpy())


def transfer(
    genes: Genes,
    expression: pd.DataFrame,
    *,
    rule: str | None = None,
    source_symbols: Symbols | None = None,
    target_symbols: Symbols | None = None,
    min_coverage: float = LEAST_COVERAGE,
    per_direction: int = PER_DIRECTION,
    min_per_direction: int = LEAST_PER_DIRECTION,
    log: bool = False,
    counts: str | bool = "auto",
) -> Transfer:
    """Score the samples of another cohort, on any platform.

    Parameters
    ----------
    genes : a `Signature`, a list from `Discovery.important_genes`, or "up" and "down" by gene, the best first.
    expression : the new cohort, on a log scale or as raw as the discovery's was.
    rule : "weights", the default for a `Signature`, standardises each gene here and keeps its weight. "paper", the
        default for a list, takes the top up genes minus the top down genes, as the ADA paper does.
    source_symbols, target_symbols : the gene symbol of each probe of the old and the new platform, where
        features are not already named by symbol. Of a gene's probes, that with the largest IQR is used.
    min_coverage : with "weights", finding less than this share of the weight is an error.
    per_direction, min_per_direction : with "paper", the most and the fewest genes of each direction. Both
        directions get the same number, or the cut at 0 would be void.
    log : floor raw intensities at 40 and take log2. A signature that was found so does it by itself.
    counts : whether the values are raw read counts, which are normalised for depth: "auto", "yes" or "no".
    """
    check_frame(expression)
    check_rule(rule, min_coverage)
    check_count("per_direction", per_direction, 1, 10_000)
    least = min(per_direction, check_count("min_per_direction", min_per_direction, 1, 10_000))
    source = Source.of(genes, rule, source_symbols)
    target = as_series(target_symbols, "target_symbols")
    names = source.keys if target is None else id_texts(target.index).str.upper()
    rows, columns = (id_texts(axis).str.upper() if has_ids(axis) else axis for axis in expression.axes)
    frame = expression.T if find_genes(rows, columns, genes=names) == "rows" else expression
    platform = source.read(frame, target_symbols, log, read_counts_option(counts))
    return carry(source, platform, min_coverage, per_direction, least)


def carry(
    source: Source,
    platform: Platform,
    min_coverage: float,
    per_direction: int = PER_DIRECTION,
    least: int = LEAST_PER_DIRECTION,
    target_option: str = "target_symbols",
) -> Transfer:
    """The result's `table` has each gene's `probe`. `target_option` is what the caller calls the new symbol table."""
    match = platform.match(source.directions.index, source.symbols, matches_names(source, platform))
    table = pd.DataFrame({"direction": source.directions.to_numpy(), "symbol": match.symbols.to_numpy()})
    table = table.set_axis(source.directions.index.rename("gene"))
    table["probe"] = np.array([platform.features[each] if each >= 0 else None for each in match.columns], object)
    table["fate"] = np.select([match.columns >= 0, match.symbols.isna()], ["used", "no symbol"], "absent").astype(
        object
    )
    notes = [*match.notes, *platform.notes]
    sides = Message(
        ": ", Option("source_symbols"), " for the discovery, ", Option(target_option), " for the new cohort"
    )
    remedy = Message(
        " If either platform names its features by probe, give its table of symbols", Remedy(sides, sides), "."
    )
    if source.rule == "weights":
        assert source.signature is not None
        table.insert(1, "weight", source.signature.standard_weights)
        _refuse_little_weight(table, min_coverage, platform, remedy)
        markers = _weighted(source.signature, table, platform, match.columns)
        notes += _scale_notes(source, platform)
    else:
        table["fate"] = _paper_fates(table["fate"], table["direction"], match.columns, per_direction)
        _refuse_few_genes(table, least, platform, remedy)
        markers = _up_minus_down(table, platform, match.columns)
        notes += _paper_notes(markers, per_direction)
    if unscored := int(markers.iloc[:, 0].isna().sum()):
        lack = "a missing value" if source.rule == "paper" else "over half of the genes missing"
        notes.append(f"There is no score for {count_of(unscored, 'sample')} with {lack}.")
    for training in source.trainings:
        remember_scores(markers.iloc[:, 0], training.includes(platform.frame))
    return Transfer(table, markers, (*notes, *platform.oddities()), source.rule, platform.methods)


def matches_names(source: Source, platform: Platform) -> bool:
    """The paper goes by symbol alone, where it has a table of them."""
    return source.rule == "weights" or not platform.has_symbol_table


def _background_symbols(signature: Signature | None) -> pd.Series | None:
    background = None if signature is None else signature.background
    return None if background is None or background["symbol"].isna().all() else background["symbol"].dropna()


def _weight_share(table: pd.DataFrame) -> float:
    weights = table["weight"].abs().to_numpy()
    return float(weights[table["fate"] == "used"].sum() / weights.sum())


def _refuse_little_weight(table: pd.DataFrame, min_coverage: float, platform: Platform, remedy: str) -> None:
    found, share = int((table["fate"] == "used").sum()), _weight_share(table)
    if len(platform.samples) < _LEAST_SAMPLES:
        raise InputError(
            f"Genes are standardised in the new cohort, which takes at least {_LEAST_SAMPLES} samples; it has "
            f"{len(platform.samples)}.",
            Remedy(" On the platform of the discovery, signature.score() scores any number."),
        )
    if not found or share < min_coverage - 1e-12:
        least = Message(f" At least {min_coverage:.0%} is needed (", Option("min_coverage"), ").")
        raise InputError(
            f"The new cohort has {found:,} of the signature's {count_of(len(table), 'gene')}",
            Message(f", with {share:.0%} of its weight.", least) if found else ".",
            " ".join(["", *_lost(table), *platform.oddities()]),
            remedy,
            asks="min_coverage" if found else "symbols",
        )


def _weighted(signature: Signature, table: pd.DataFrame, platform: Platform, columns: Ints) -> pd.DataFrame:
    used, columns = table[columns >= 0], columns[columns >= 0]
    standardised, is_missing = platform.standardised(columns), np.isnan(platform.values[columns])
    scores = np.where(is_missing.mean(axis=0) > 0.5, np.nan, used["weight"].to_numpy() @ standardised)
    details = ["pinned by hand"] if signature.pinned else []
    if len(used) < len(table):
        details.append(f"{count_of(len(used), 'gene')} found")
    name = f"{len(table):,}-gene signature" + (f" ({', '.join(details)})" if details else "")
    return _markers(name, scores, used, np.where(is_missing, np.nan, standardised), platform.samples)


def _scale_notes(source: Source, platform: Platform) -> list[str]:
    values = source.scale_witnesses(platform)
    if source.was_unlogged and not looks_unlogged(values):
        return ["The signature was found on unlogged values and these are logs, so its weights suit them less well."]
    if np.nanmax(values) < np.log2(20) and np.nanmin(values) > 0:
        return [
            f"The values only run from {np.nanmin(values):.3g} to {np.nanmax(values):.3g}. That suits log10 "
            "intensities; otherwise check that they were not logged twice."
        ]
    return []


def _paper_fates(fates: pd.Series, directions: pd.Series, columns: Ints, per_direction: int) -> np.ndarray:
    fate = np.where(fates == "used", np.where(pd.Index(columns).duplicated(), "repeated", "spare"), fates)
    sides = [np.flatnonzero((fate == "spare") & (directions == side).to_numpy()) for side in _SIDES]
    for rows in sides:
        fate[rows[: min(per_direction, *map(len, sides))]] = "used"
    return fate


def _refuse_few_genes(table: pd.DataFrame, least: int, platform: Platform, remedy: str) -> None:
    coverage = _coverage(table)
    if coverage["used"].min() < least:
        counts = " and ".join(f"{row.found} of the {row.listed} {row.Index} genes" for row in coverage.itertuples())
        raise InputError(
            f"The new platform has {counts}, and the paper's score needs at least {least} of each.",
            " ".join(["", *platform.oddities()]),
            remedy,
            Remedy(" Or list more genes with important_genes()."),
            " A signature can be scored by its weights, whatever its directions.",
        )


def _up_minus_down(table: pd.DataFrame, platform: Platform, columns: Ints) -> pd.DataFrame:
    used = table.assign(column=columns)[table["fate"] == "used"]
    used = used.sort_values("direction", ascending=False, kind="stable")
    values = platform.values[used["column"].to_numpy()]
    scores = (values.T * _signs(used)).sum(axis=1)
    return _markers(f"{len(used):,}-gene up-minus-down score", scores, used, values, platform.samples)


def _paper_notes(markers: pd.DataFrame, per_direction: int) -> list[str]:
    notes, side = [], markers.shape[1] // 2
    if side < per_direction:
        notes.append(f"Used {side} of each direction in place of {per_direction}, to keep the two balanced.")
    if not 0.05 < (markers.iloc[:, 0].dropna() > 0).mean() < 0.95:
        notes.append("Nearly all samples fall on one side of 0: the genes' levels differ on this platform.")
    return notes


def _signs(table: pd.DataFrame) -> np.ndarray:
    return np.where(table["direction"] == "up", 1, -1)


def _markers(name: str, scores: Floats, used: pd.DataFrame, values: Floats, samples: pd.Index) -> pd.DataFrame:
    genes = pd.DataFrame(values.T * _signs(used), samples, _shown_names(used))
    genes = genes.loc[:, ~genes.columns.duplicated()]
    genes.insert(0, name, scores)
    return genes


def _shown_names(table: pd.DataFrame) -> list[Any]:
    return [symbol if isinstance(symbol, str) else gene for gene, symbol in table["symbol"].items()]


def _lost(table: pd.DataFrame) -> list[str]:
    lost = table[table["fate"].isin(["no symbol", "absent"])]
    names = [
        quote(gene) + (f" ({symbol})" if isinstance(symbol, str) and symbol != str(gene).upper() else "")
        for gene, symbol in lost["symbol"].items()
    ]
    return [f"Could not be mapped: {list_some(names, len(names), most=10)}."] if names else []


def _coverage(table: pd.DataFrame) -> pd.DataFrame:
    sides = (table["fate"][table["direction"] == side] for side in _SIDES)
    rows = [(len(fates), fates.isin(["used", "spare"]).sum(), (fates == "used").sum()) for fates in sides]
    return pd.DataFrame(rows, pd.Index(_SIDES, name="direction"), ["listed", "found", "used"])
