"""Carrying genes to another platform, with nothing tuned there."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, check_count, count_of, list_some, quote
from xtile_widget.core.messages import Option, Remedy
from xtile_widget.core.results import Result
from xtile_widget.data.samples.counts import normalised
from xtile_widget.data.samples.expression import check_frame, feature_notes
from xtile_widget.data.samples.orientation import find_genes
from xtile_widget.data.samples.spellings import has_ids, id_texts, respell_genes, without_versions
from xtile_widget.signatures.fitting.options import read_counts_option
from xtile_widget.signatures.fitting.rounds import GeneList
from xtile_widget.signatures.scales import read_values, require_logs
from xtile_widget.signatures.signature import Signature, trainings_of
from xtile_widget.signatures.validation.scored import remember_scores

Symbols: TypeAlias = pd.Series | Mapping[object, object]

_SIDES = ("up", "down")


@dataclass(frozen=True, eq=False, repr=False)
class Transfer(Result):
    """A gene list scored on another platform.

    `table` says what became of each gene of the list. `markers` holds each sample's score, and then the value
    of each gene used, negated for a down gene, so that high always predicts the positive class.
    """

    section = "On another platform"

    table: pd.DataFrame
    markers: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def scores(self) -> pd.Series:
        """The sum of the up genes minus the sum of the down genes. Above 0 predicts the positive class."""
        return self.markers.iloc[:, 0]

    @property
    def genes(self) -> list[str]:
        return self.markers.columns[1:].tolist()

    @property
    def coverage(self) -> pd.DataFrame:
        """For each direction, the number of genes listed, found on the new platform, and used."""
        return _coverage(self.table)

    def sentences(self) -> list[str]:
        side, scores = len(self.genes) // 2, self.scores
        lost = self.table.index[self.table["fate"].isin(["no symbol", "absent"])]
        return [
            f"{count_of(side, 'up gene')} minus {count_of(side, 'down gene')}, cut at 0: "
            f"{(scores > 0).sum():,} samples are high and {(scores <= 0).sum():,} are low.",
            *([f"Could not be mapped: {list_some(map(quote, lost), len(lost), most=10)}."] if len(lost) else []),
            *self.notes,
        ]

    def methods(self) -> list[str]:
        return ["On another platform the score was the sum of the up genes minus that of as many down genes."]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame:
        return self.coverage


def transfer(
    genes: GeneList | Signature | pd.Series,
    expression: pd.DataFrame,
    *,
    source_symbols: Symbols | None = None,
    target_symbols: Symbols | None = None,
    per_direction: int = 10,
    min_per_direction: int = 3,
    counts: str | bool = "auto",
) -> Transfer:
    """Score another platform's samples as the ADA paper does: the top up genes minus the top down genes.

    Parameters
    ----------
    genes : from `Discovery.important_genes`, a `Signature`, or "up" and "down" by gene, the best first.
    expression : the new cohort, on a log scale. See `log_intensities`.
    source_symbols, target_symbols : the gene symbol of each probe of the old and the new platform, where
        features are not already named by symbol. Of a gene's probes, that with the largest IQR is used.
    per_direction : the most genes of each direction. Both get the same number, or the cut at 0 would be void.
    min_per_direction : fewer than this is an error.
    counts : whether the values are raw read counts, which are normalised for depth: "auto", "yes" or "no".
    """
    check_frame(expression)
    check_count("per_direction", per_direction, 1, 10_000)
    least = min(per_direction, check_count("min_per_direction", min_per_direction, 1, 10_000))
    directions = _read_directions(genes)
    symbols = _symbols(directions.index, source_symbols, "source_symbols")
    names = symbols.dropna() if target_symbols is None else _as_series(target_symbols, "target_symbols").index
    rows, columns = (id_texts(axis).str.upper() if has_ids(axis) else axis for axis in expression.axes)
    genes_in = find_genes(rows, columns, genes=id_texts(names).str.upper())
    frame, depths = normalised(expression.T if genes_in == "rows" else expression, read_counts_option(counts))
    values = read_values(frame, *map(np.arange, frame.shape))
    require_logs(values)
    targets = _symbols(frame.columns, target_symbols, "target_symbols")
    targets, notes = respell_genes(targets.fillna(""), symbols.dropna())
    notes += [] if depths is None else [depths.note]
    probes = _widest_probes(values, targets, symbols)
    table = pd.DataFrame({"direction": directions.to_numpy(), "symbol": symbols}, directions.index.rename("gene"))
    table["probe"] = [frame.columns[probes[symbol]] if symbol in probes else None for symbol in symbols]
    table["fate"] = _fates(table, per_direction)
    coverage, notes = _coverage(table), [*notes, *feature_notes(frame.columns)]
    if coverage["used"].min() < least:
        counts = " and ".join(f"{row.found} of the {row.listed} {row.Index} genes" for row in coverage.itertuples())
        raise InputError(
            " ".join([f"The new platform has {counts}, and at least {least} of each are needed.", *notes]),
            " Map probes to symbols with ",
            Option("source_symbols"),
            " and ",
            Option("target_symbols"),
            Remedy(", or list more with important_genes()"),
            ".",
        )
    used = table[table["fate"] == "used"].sort_values("direction", ascending=False, kind="stable")
    signed = values[[probes[symbol] for symbol in used["symbol"]]].T * np.where(used["direction"] == "up", 1, -1)
    markers = pd.DataFrame(np.column_stack([signed.sum(axis=1), signed]), frame.index, ["signature", *used["symbol"]])
    trainings = trainings_of(genes) if isinstance(genes, Signature) else []
    for training in [genes.training] if isinstance(genes, GeneList) else trainings:
        remember_scores(markers.iloc[:, 0], training.includes(frame))
    return Transfer(table, markers, (*notes, *_score_notes(markers["signature"], len(used) // 2, per_direction)))


def _read_directions(genes: GeneList | Signature | pd.Series) -> pd.Series:
    directions = genes.to_frame()["direction"] if isinstance(genes, GeneList | Signature) else genes
    if not isinstance(directions, pd.Series) or directions.empty or not directions.isin(_SIDES).all():
        raise InputError(
            "There are no genes to transfer. Give found.important_genes() or found.signature from a discovery "
            "that found a signal, or a Series of 'up' and 'down' indexed by gene."
        )
    return directions


def _as_series(symbols: Symbols, name: str) -> pd.Series:
    if not isinstance(symbols, pd.Series | Mapping):
        raise InputError(
            Option(name), f" must be a Series or dict from probe to symbol, not a {type(symbols).__name__}."
        )
    return pd.Series(symbols).dropna()


def _symbols(features: pd.Index, symbols: Symbols | None, name: str) -> pd.Index:
    """Each feature's symbol in upper case, or missing."""
    texts = id_texts(features)
    if symbols is not None:
        given = _as_series(symbols, name)
        texts, probes = without_versions(texts), without_versions(id_texts(given.index))
        pairs = pd.DataFrame({"probe": probes, "symbol": id_texts(pd.Index(given))}).drop_duplicates()
        # A probe with several symbols measures no one gene.
        texts = texts.map(pairs.drop_duplicates("probe", keep=False).set_index("probe")["symbol"])
    return pd.Index([text.upper() if isinstance(text, str) and text else None for text in texts], dtype=object)


def _widest_probes(values: Floats, symbols: pd.Index, wanted: pd.Index) -> dict[str, int]:
    """The row with the largest IQR for each wanted symbol, among those that vary and are mostly measured."""
    rows = np.flatnonzero(symbols.isin(wanted.dropna()))
    rows = rows[np.isnan(values[rows]).mean(axis=1) < 0.5]
    if values.shape[1] > 1:
        rows = rows[np.fmax.reduce(values[rows], axis=1) > np.fmin.reduce(values[rows], axis=1)]
    if not rows.size:
        return {}
    lower, upper = np.nanpercentile(values[rows], [25, 75], axis=1)
    widest_last = rows[np.lexsort((-rows, upper - lower))]
    return dict(zip(symbols[widest_last], widest_last.tolist(), strict=True))


def _fates(table: pd.DataFrame, per_direction: int) -> np.ndarray:
    reasons = [table["symbol"].isna(), table["probe"].isna(), table["symbol"].duplicated()]
    fates = np.select(reasons, ["no symbol", "absent", "repeated"], "spare")
    sides = [np.flatnonzero((fates == "spare") & (table["direction"] == side).to_numpy()) for side in _SIDES]
    for rows in sides:
        fates[rows[: min(per_direction, *map(len, sides))]] = "used"
    return fates


def _coverage(table: pd.DataFrame) -> pd.DataFrame:
    sides = (table["fate"][table["direction"] == side] for side in _SIDES)
    rows = [(len(fates), fates.isin(["used", "spare"]).sum(), (fates == "used").sum()) for fates in sides]
    return pd.DataFrame(rows, pd.Index(_SIDES, name="direction"), ["listed", "found", "used"])


def _score_notes(scores: pd.Series, side: int, per_direction: int) -> list[str]:
    notes = []
    if side < per_direction:
        notes.append(f"Used {side} of each direction in place of {per_direction}, to keep the two balanced.")
    if scores.hasnans:
        notes.append(f"There is no score for {count_of(scores.isna().sum(), 'sample')} with a missing value.")
    if not 0.05 < (scores.dropna() > 0).mean() < 0.95:
        notes.append("Nearly all samples fall on one side of 0: the genes' levels differ on this platform.")
    return notes
