"""A screen from start to finish, and its table."""

import sys
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError, check_seed, count_of, quote
from xtile_widget.core.parallel import Report, part, run_chunks, spans
from xtile_widget.core.results import Result, format_number, format_p, is_bound
from xtile_widget.cutpoints.analysis import Analysis
from xtile_widget.cutpoints.cohort import f_ratio
from xtile_widget.cutpoints.limits import limits_for
from xtile_widget.cutpoints.patterns import direction, fortune, searched_cut_threshold
from xtile_widget.cutpoints.permutation import check_permutations
from xtile_widget.cutpoints.scale import GROUP_NAMES, Scale, round_cut
from xtile_widget.cutpoints.screening.batch import SEARCHED, TOO_FEW_VALUES, UNINFORMATIVE, Found, search_block
from xtile_widget.cutpoints.screening.significance import FDR, find_significance, q_values
from xtile_widget.cutpoints.screening.source import Source

A = TypeVar("A", bound=Analysis)

_CELLS_PER_BLOCK = 250_000
CUTS_TEXT = {1: "single cut", 2: "two cuts"}
_PLAIN = Scale("marker")


@dataclass(frozen=True, eq=False, repr=False)
class Screen(Result):
    """`table` has the best marker first. `markers` gives each of its rows' number in `source`."""

    table: pd.DataFrame
    markers: Ints
    source: Source
    cuts: int
    seed: int
    origin: tuple[str, ...] = ()  # How the patients were chosen.

    @property
    def effect(self) -> str:
        """The column that compares the high group with the low one."""
        return "hazard_ratio" if self.source.endpoint.is_survival else "difference"

    @property
    def tested(self) -> int:
        return int(self.table["p"].count())

    def row_of(self, marker: Hashable) -> int:
        """Of markers that share a name, the best."""
        rows = np.flatnonzero(self.table.index.isin([marker]))
        if not rows.size:
            raise InputError(f"There is no marker {quote(marker)} in this screen.")
        return int(rows[0])

    def analysis(self, row: int, kind: type[A]) -> A:
        """The analysis of one row's marker alone. Its report says that it came from a screen."""
        marker = int(self.markers[row])
        analysis = kind(self.source.table_for(marker), self.source.names[marker], **vars(self.source.endpoint.settings))
        analysis.history.origin = (*self.origin, self.standing(row))
        return analysis

    def standing(self, row: int) -> str:
        text = self.readable_rows(np.array([row])).iloc[0]
        q = text["q"] if text["q"].startswith("≤") else f"= {text['q']}"
        figure = f"q {q} for its best {CUTS_TEXT[self.cuts]}" if text["q"] else "it was skipped"
        return (
            f"Number {row + 1:,} in a screen of {count_of(self.tested, 'marker')}: {figure}. "
            "The corrected P allows for the search over cuts, and only q for the search over markers."
        )

    def sentences(self) -> list[str]:
        table, endpoint = self.table, self.source.endpoint
        skipped = len(table) - self.tested
        partial = int((table["p"].notna() & (table["n"] < self.source.panel.stratum.size)).sum())
        return [
            f"{(table['q'] < FDR).sum():,} of {count_of(self.tested, 'marker')} with q < {FDR}",
            f"The best {CUTS_TEXT[self.cuts]} of each by the {endpoint.statistic_name}, with "
            f"groups of at least {endpoint.settings.min_group * 100:g}%. P is corrected for that search (seed "
            f"{self.seed}), and q for the number of markers too. Effects are plain, and so too extreme.",
            *([f"Skipped {count_of(skipped, 'marker')}, each with its reason."] if skipped else []),
            *([f"Patients with no value were left out of {count_of(partial, 'marker')}."] if partial else []),
            *self.origin,
            *self.source.notes,
        ]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def flat_frame(self) -> pd.DataFrame:
        """For a spreadsheet: a column for each cut and each group's size."""
        table = self.table.drop(columns=["cuts", "sizes"])
        parts = {f"cut_{number + 1}": ("cuts", number) for number in range(self.cuts)}
        parts |= {f"n_{name}": ("sizes", number) for number, name in enumerate(GROUP_NAMES[self.cuts])}
        for place, (name, (column, number)) in enumerate(parts.items(), start=3):
            table.insert(place, name, np.array([cell and cell[number] for cell in self.table[column]], object))
        return table

    def readable_frame(self) -> pd.DataFrame:
        return self.readable_rows(np.arange(min(self.tested, 15)))

    def readable_rows(self, rows: Ints) -> pd.DataFrame:
        """Some rows as text. A skipped marker has its reason in place of its direction."""
        effect = "Hazard ratio" if self.source.endpoint.is_survival else "Difference"
        texts = []
        for row in self.table.iloc[rows].itertuples():
            if pd.notna(row.skipped):
                texts.append(["", "", "", "", "", "", f"Skipped. {row.skipped}"])
                continue
            at_most = "≤ " * is_bound(row.p, row.permutations)
            cuts, sizes = " and ".join(map(str, row.cuts)), " / ".join(f"{size:,}" for size in row.sizes)
            numbers = [format_number(row.statistic, 4), format_number(getattr(row, self.effect))]
            texts.append([at_most + format_p(row.q), at_most + format_p(row.p), *numbers, cuts, sizes, row.direction])
        columns = ["q", "Corrected P", "Statistic", effect, "Cuts", "Patients", "Direction"]
        return pd.DataFrame(texts, self.table.index[rows].rename("Marker"), columns, dtype=object)


def run_screen(source: Source, cuts: int, permutations: int | None, seed: int, report: Report) -> Screen:
    settings, patients = source.endpoint.settings, source.panel.stratum.size
    cuts, seed = limits_for(patients, cuts, settings).cuts, check_seed(seed)
    permutations = None if permutations is None else check_permutations(permutations)
    blocks = spans(len(source.names), max(_CELLS_PER_BLOCK // patients, 1))
    chunks = ((source.panel, source.read(np.arange(*block)), cuts, settings) for block in blocks)
    parts = run_chunks(search_block, chunks, len(blocks), part(report, 0, 0.3))
    found = Found(*map(np.concatenate, zip(*parts, strict=True)))
    del parts
    energy = np.where(found.state == SEARCHED, found.energy, np.nan)
    p, _, drawn = find_significance(source, energy, found.pattern, cuts, permutations, seed, part(report, 0.3, 1))

    is_survival = source.endpoint.is_survival
    fortunes = fortune(is_survival, found.residuals, found.patients, found.events)[:, : cuts + 1]
    if is_survival:
        statistic, effect = energy, {"hazard_ratio": np.exp(np.where(np.isnan(energy), np.nan, found.log_ratio))}
    else:
        statistic = f_ratio(energy, found.degrees, found.total_squares, found.n - found.strata)
        effect = {"difference": np.where(np.isnan(energy), np.nan, fortunes[:, -1] - fortunes[:, 0])}
    words = pd.DataFrame(
        [_describe(source, found, marker, cuts, fortunes[marker].tolist()) for marker in range(energy.size)],
        columns=["cuts", "sizes", "direction", "skipped"],
    )
    columns = {"statistic": statistic, "p": p, "q": q_values(p), **words.iloc[:, :3], **effect}
    table = pd.DataFrame(columns | {"n": found.n, "permutations": drawn, "skipped": words["skipped"]})
    order = np.lexsort((-statistic, p))
    report(1.0)
    return Screen(table.set_axis(source.names.rename("marker")).iloc[order], order, source, cuts, seed)


def _describe(source: Source, found: Found, marker: int, cuts: int, fortunes: list[float]) -> tuple[object, ...]:
    if found.state[marker] != SEARCHED:
        return None, None, None, source.unreadable.get(marker) or _reason(source, found, marker, cuts)
    scale = source.scales.get(marker, _PLAIN)
    values = tuple(scale.to_cut(round_cut(*edges)) for edges in found.edges[marker, :cuts].tolist())
    sizes = tuple(map(int, found.patients[marker, : cuts + 1].tolist()))
    least_share = max(source.endpoint.settings.min_group, 1 / source.panel.stratum.size)
    has_two_steps = found.weaker_step[marker] > searched_cut_threshold(least_share) if cuts == 2 else False
    # Interned, so that a large screen holds each of the few directions once.
    return values, sizes, sys.intern(direction(source.endpoint.is_survival, fortunes, has_two_steps)), None


def _reason(source: Source, found: Found, marker: int, cuts: int) -> str:
    n, distinct, settings = int(found.n[marker]), int(found.distinct[marker]), source.endpoint.settings
    if found.state[marker] == TOO_FEW_VALUES:
        return ("It has no values.", "It is constant.", "It has two distinct values, too few for two cuts.")[distinct]
    if found.state[marker] == UNINFORMATIVE:
        return f"The outcome gives nothing to compare in the {count_of(n, 'patient')} with a value."
    limits = limits_for(n, cuts, settings)
    events = f" and {count_of(limits.events, 'event')} (min_events)" if limits.events else ""
    return (
        f"Its {distinct:,} distinct values in {count_of(n, 'patient')} cannot make {cuts + 1} groups of at least "
        f"{count_of(limits.patients, 'patient')} (min_group){events}."
    )
