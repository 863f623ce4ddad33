"""Running a screen, and its table of results."""

import sys
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, check_seed, count_of, quote
from xtile_widget.core.execution.parallel import OnProgress, part, run_chunks, spans
from xtile_widget.core.messages import PYTHON, MessageFormatter, Option
from xtile_widget.core.results import Result, format_number, is_bound
from xtile_widget.cutpoints.engine.criterion import (
    OWN_NULL,
    SEARCHED,
    TOO_FEW_VALUES,
    UNINFORMATIVE,
    Criterion,
    MarkerOptima,
)
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.permutation import at_least_uncorrected, check_permutations, format_p_cell
from xtile_widget.cutpoints.limits import limits_for, limits_text
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.patterns import direction, searched_cut_threshold
from xtile_widget.cutpoints.scale import GROUP_NAMES, Scale, round_cut
from xtile_widget.cutpoints.screening.both_causes import CAUSE_COLUMNS, cause_figures
from xtile_widget.cutpoints.screening.markers import Markers
from xtile_widget.cutpoints.screening.significance import FDR, find_significance, q_values
from xtile_widget.data.samples.symbols import Symbols, matched_symbols

_CELLS_PER_BLOCK = 250_000
CUTS_TEXT = {1: "cut-point", 2: "two cut-points"}
_LEAST_SHARE_FOR_A_DIRECTION = 0.1  # The part of the statistic that the contrast of high and low must explain.
_ONE_STEP = (
    "One-step estimates only approximate the effect, and are inaccurate when it is large. To report an effect, open "
    "its marker."
)
_NUMERIC_SCALE = Scale("marker")
_ROWS_SHOWN = 15
_MOST_WITH_CAUSES = 1000  # Each takes up to three model fits.


@dataclass(frozen=True, eq=False, repr=False)
class Screen(Result):
    """`table` has the best marker first. `markers` gives each of its rows' number in `source`."""

    table: pd.DataFrame
    markers: Ints
    source: Markers
    cuts: int
    seed: int
    effect: str  # The column that compares the high group with the low one.
    symbols: pd.Index | None = None  # Each row's gene, or None.

    def with_symbols(self, symbols: Symbols | None) -> "Screen":
        return replace(self, symbols=None if symbols is None else matched_symbols(self.table.index, symbols))

    @cached_property
    def labels(self) -> list[str]:
        return marker_labels(self.table.index, self.symbols)

    @property
    def tested(self) -> int:
        return int(self.table["p"].count())

    def row_of(self, marker: Hashable) -> int:
        """The row of a marker. Of several that share a name or a gene symbol, it is the best."""
        rows = np.flatnonzero(self.table.index.isin([marker]))
        if not rows.size and self.symbols is not None and marker is not None:
            rows = np.flatnonzero(self.symbols.isin([marker]))
        if not rows.size:
            raise InputError(f"There is no marker {quote(marker)} in this screen.")
        return int(rows[0])

    def standing(self, row: int) -> str:
        text = self.readable_rows(np.array([row])).iloc[0]
        q = text["q"] if text["q"].startswith("≤") else f"= {text['q']}"
        figure = f"q {q} for its best {CUTS_TEXT[self.cuts]}" if text["q"] else "it was skipped"
        return (
            f"Number {row + 1:,} in a screen of {count_of(self.tested, 'marker')}: {figure}. "
            "The corrected P value allows for the choice of cut-point, and only the q value allows for the number of "
            "markers. The P value is computed again here, so it may differ slightly from the screen's."
        )

    def sentences(self) -> list[str]:
        table, outcome = self.table, self.source.outcome
        skipped = len(table) - self.tested
        partial = int((table["p"].notna() & (table["n"] < self.source.criterion.n)).sum())
        return [
            f"{(table['q'] < FDR).sum():,} of {count_of(self.tested, 'marker')} with q < {FDR}",
            f"Each marker was searched for its best {CUTS_TEXT[self.cuts]} by the {outcome.statistic_name}, with "
            f"groups of at least {outcome.options.min_group * 100:g}% of the patients. P values are corrected for "
            f"that search (seed {self.seed}), and Benjamini-Hochberg q values also for the number of markers. "
            f"{outcome.words.effect}s are not corrected for the choice of cut-point, so they overstate the effect.",
            *([_ONE_STEP] if self.effect == "one_step_ratio" else []),
            *self._cause_sentences(),
            *([f"Skipped {count_of(skipped, 'marker')}, each with its reason."] if skipped else []),
            *([f"Patients with a missing value were excluded for {count_of(partial, 'marker')}."] if partial else []),
            *self.source.notes,
        ]

    def _cause_sentences(self) -> list[str]:
        if "due_to_competing" not in self.table:
            return []
        is_due = self.table["due_to_competing"].fillna(False) & (self.table["q"] < FDR)
        sentences = [
            f"The best {count_of(int(self.table['due_to_competing'].count()), 'marker')} have each group's events of "
            "both causes, and both cause-specific hazard ratios. Open any other marker for its own."
        ]
        if is_due.any():
            hits = count_of(int(is_due.sum()), "hit")
            sentences.insert(0, f"The competing event may explain the effect of {hits}, as noted under Direction.")
        return sentences

    def to_frame(self) -> pd.DataFrame:
        table = self.table.copy()
        if self.symbols is not None:
            table.insert(0, "symbol", self.symbols)
        return table

    def flat_frame(self) -> pd.DataFrame:
        return with_flat_cuts(self.to_frame(), self.cuts)

    def readable_frame(self) -> pd.DataFrame:
        return self.readable_rows(np.arange(min(self.tested, _ROWS_SHOWN)))

    def readable_rows(self, rows: Ints, formatter: MessageFormatter = PYTHON) -> pd.DataFrame:
        """Some rows as text. A skipped marker has its reason in place of its direction."""
        effect = self.effect.replace("_", " ").capitalize().replace("One step ratio", "One-step estimate")
        columns = ["q", "Corrected P", "Statistic", effect, "Cut-points", "Patients", "Direction"]
        texts = []
        for row, marker in zip(self.table.iloc[rows].itertuples(), self.markers[rows].tolist(), strict=True):
            if pd.notna(row.skipped):
                reason = formatter.format(self.source.unreadable.get(marker, row.skipped))
                texts.append([*[""] * (len(columns) - 1), f"Skipped. {reason}"])
                continue
            is_upper_bound = is_bound(row.p, row.permutations)
            cuts, sizes = " and ".join(map(str, row.cuts)), " / ".join(f"{size:,}" for size in row.sizes)
            numbers = [format_number(row.statistic, 4), format_number(getattr(row, self.effect))]
            texts.append(
                [*(format_p_cell(p, is_upper_bound) for p in (row.q, row.p)), *numbers, cuts, sizes, row.direction]
            )
        return pd.DataFrame(
            texts, pd.Index([self.labels[row] for row in rows.tolist()], name="Marker"), columns, dtype=object
        )


def marker_labels(names: pd.Index, symbols: Iterable[object] | None) -> list[str]:
    """Such as "AURKA (NM_003600)", since a gene may have several probes."""
    if symbols is None:
        return list(map(str, names))
    pairs = zip(map(str, names), symbols, strict=True)
    return [f"{symbol} ({name})" if isinstance(symbol, str) and symbol != name else name for name, symbol in pairs]


def with_flat_cuts(table: pd.DataFrame, cuts: int) -> pd.DataFrame:
    """The table with a column for each cut-point and each group's counts, in place of the columns of tuples."""
    counts = {"sizes": "n"} | {name: name for name in ("events", "competing_events") if name in table}
    flat, start = table.drop(columns=["cuts", *counts]), table.columns.tolist().index("cuts")
    parts = {f"cut_{number + 1}": ("cuts", number) for number in range(cuts)}
    for column, prefix in counts.items():
        parts |= {f"{prefix}_{name}": (column, number) for number, name in enumerate(GROUP_NAMES[cuts])}
    for place, (name, (column, number)) in enumerate(parts.items(), start):
        cells = [cell[number] if isinstance(cell, tuple) else None for cell in table[column]]
        flat.insert(place, name, np.array(cells, object))
    return flat


def _search_block(criterion: Criterion, block: Floats, cuts: int, options: CutOptions) -> MarkerOptima:
    return criterion.search_markers(block, partial(limits_for, cuts=cuts, options=options))


def run_screen(source: Markers, cuts: int, permutations: int | None, seed: int, report: OnProgress) -> Screen:
    criterion = source.criterion
    cuts, seed = limits_for(criterion.n, cuts, source.options).cuts, check_seed(seed)
    if cuts not in CUTS_TEXT:
        raise InputError(Option("cuts"), " is 1 or 2 in a screen. Open a marker to give it more.")
    permutations = None if permutations is None else check_permutations(permutations)
    blocks = spans(len(source.names), max(_CELLS_PER_BLOCK // criterion.n, 1))
    chunks = ((criterion, source.read(np.arange(*block)), cuts, source.options) for block in blocks)
    parts = run_chunks(_search_block, chunks, len(blocks), part(report, 0, 0.3))
    found = MarkerOptima(*map(np.concatenate, zip(*parts, strict=True)))
    del parts
    is_searched = found.state == SEARCHED
    searched = np.where(is_searched, found.statistic, np.nan)
    p, _, replicates = find_significance(
        source, searched, found.pattern, cuts, permutations, seed, part(report, 0.3, 1)
    )

    shown, uncorrected = criterion.marker_tests(found)
    statistic = np.where(is_searched, shown, np.nan)
    p = np.where(found.pattern == OWN_NULL, at_least_uncorrected(p, uncorrected), p)
    for marker in np.flatnonzero(np.isnan(found.smaller_adjacent_statistic) & (p <= 0.05)).tolist():
        report(1.0)
        grouping = _best_grouping(source, found, marker, cuts)
        found.smaller_adjacent_statistic[marker] = grouping.cohort.criterion.smaller_adjacent_statistic(grouping.groups)
    prognoses = criterion.prognosis(found.residuals, found.weights)[:, : cuts + 1]
    effect, effects = source.outcome.marker_effects(found)
    words = pd.DataFrame(
        [_describe(source, found, marker, cuts, prognoses[marker].tolist(), p[marker]) for marker in range(p.size)],
        columns=["cuts", "sizes", "direction", "skipped"],
    )
    columns = {
        "statistic": statistic,
        "p": p,
        "q": q_values(p),
        **words.iloc[:, :3],
        effect: np.where(is_searched, effects, np.nan),
    }
    table = pd.DataFrame(columns | {"n": found.n, "permutations": replicates, "skipped": words["skipped"]})
    order = np.lexsort((-statistic, p))
    if source.outcome.competing_reading is not None:
        count = min(max(int((table["q"] < FDR).sum()), _ROWS_SHOWN), _MOST_WITH_CAUSES, int(is_searched.sum()))
        causes = {}
        for marker in order[:count].tolist():
            report(1.0)
            causes[marker] = cause_figures(_best_grouping(source, found, marker, cuts))
        table = _with_causes(table, causes)
    report(1.0)
    return Screen(table.set_axis(source.names.rename("marker")).iloc[order], order, source, cuts, seed, effect)


def _with_causes(table: pd.DataFrame, rows: dict[int, dict[str, Any]]) -> pd.DataFrame:
    """Add the cause-specific columns, which `rows` has for some of the markers."""
    causes = pd.DataFrame(rows.values(), list(rows), CAUSE_COLUMNS)
    causes = causes.reindex(table.index).astype({"due_to_competing": "boolean"})
    table.loc[causes["due_to_competing"].fillna(False), "direction"] += ", perhaps through the competing event"
    place = table.columns.tolist().index("n")
    return pd.concat([table.iloc[:, :place], causes, table.iloc[:, place:]], axis=1)


def _best_grouping(source: Markers, found: MarkerOptima, marker: int, cuts: int) -> Grouping:
    cohort = source.cohort_of(source.read(np.array([marker]))[0], _NUMERIC_SCALE)
    return Grouping(cohort, tuple(found.edges[marker, :cuts, 0].tolist()), "search")


def _describe(
    source: Markers, found: MarkerOptima, marker: int, cuts: int, prognoses: list[float], p: float
) -> tuple[object, ...]:
    if found.state[marker] != SEARCHED:
        return None, None, None, source.unreadable.get(marker) or _reason(source, found, marker, cuts)
    scale = source.scales.get(marker, _NUMERIC_SCALE)
    values = tuple(scale.to_cut(round_cut(*edges)) for edges in found.edges[marker, :cuts].tolist())
    sizes = tuple(map(int, found.patients[marker, : cuts + 1].tolist()))
    least_share = max(source.options.min_group, 1 / source.criterion.n)
    has_two_steps = (
        cuts == 2 and p <= 0.05 and found.smaller_adjacent_statistic[marker] > searched_cut_threshold(least_share)
    )
    low, high = found.weights[marker, [0, cuts]]
    contrast = (prognoses[-1] - prognoses[0]) ** 2 * low * high / max(low + high, 1e-300)
    if not has_two_steps and contrast < _LEAST_SHARE_FOR_A_DIRECTION * found.statistic[marker]:
        return values, sizes, "unclear", None
    # Interned, so that a large screen holds each of the few directions once.
    return values, sizes, sys.intern(direction(source.outcome.words, prognoses, has_two_steps)), None


def _reason(source: Markers, found: MarkerOptima, marker: int, cuts: int) -> str:
    n, distinct, options = int(found.n[marker]), int(found.distinct[marker]), source.options
    if found.state[marker] == TOO_FEW_VALUES:
        return ("It has no values.", "It is constant.", "It has two distinct values, too few for two cut-points.")[
            distinct
        ]
    if found.state[marker] == UNINFORMATIVE:
        return f"The outcome gives nothing to compare in the {count_of(n, 'patient')} with a value."
    return (
        f"Its {distinct:,} distinct values in {count_of(n, 'patient')} cannot make {cuts + 1} groups of at least "
        f"{limits_text(limits_for(n, cuts, options))}."
    )
