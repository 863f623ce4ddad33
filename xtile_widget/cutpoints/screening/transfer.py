"""The transfer of a screen's markers and cut-points to a second cohort, without using its outcomes."""

import math

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.screening.markers import Markers
from xtile_widget.data.samples.spellings import id_texts, respell_genes

ABSENT = -1
_MOST_GRADES = 10
_KOLMOGOROV_AT_1_PERCENT = 1.63
_LEAST_DISTANCE, _MOST_DISTANCE = 0.1, 0.2


def match_markers(names: pd.Index, symbols: pd.Index | None, second: Markers, theirs: pd.Index | None) -> Ints:
    """For each name, the second cohort's marker of that name or else of that gene. Of several, the largest IQR wins."""
    our_genes, their_genes = _genes(names, symbols), _genes(second.names, theirs)
    their_names = respell_genes(second.names, names)[0]
    by_name, by_gene = (pd.Series(keys).groupby(keys.to_numpy()).indices for keys in (their_names, their_genes))
    candidates = []
    for at, (name, gene) in enumerate(zip(id_texts(names), our_genes, strict=True)):
        same_name = by_name.get(name, [])
        if symbols is not None and theirs is not None and symbols[at] is not None and name.isdigit():
            # Two platforms may both number their probes.
            same_name = [marker for marker in same_name if their_genes[marker] == gene]
        candidates.append(list(same_name if len(same_name) else by_gene.get(gene, [])))
    competing = np.unique([marker for markers in candidates if len(markers) > 1 for marker in markers]).astype(np.int64)
    spread = dict(zip(competing.tolist(), map(_interquartile_range, second.read(competing)), strict=True))
    return np.array([max(markers, key=lambda each: spread.get(each, 0), default=ABSENT) for markers in candidates])


def _genes(names: pd.Index, symbols: pd.Index | None) -> pd.Index:
    """Each feature's symbol in upper case, or its name if it has no symbol."""
    texts = id_texts(names)
    return (texts if symbols is None else symbols.where(symbols.notna(), texts)).str.upper()


def _interquartile_range(values: Floats) -> float:
    """The interquartile range. A probe that is mostly missing comes last."""
    present = values[~np.isnan(values)]
    return float(np.ptp(np.percentile(present, [25, 75]))) if 2 * present.size > values.size else -1.0


def has_same_grades(first: Cohort, second: Cohort) -> bool:
    """Whether the marker has the same few levels in both cohorts, such as 0 to 3, which then mean the same."""
    is_coarse = first.values.size <= min(_MOST_GRADES, first.n // 5)
    return bool(first.scale.levels) or (is_coarse and np.array_equal(first.values, second.values))


def has_same_distribution(first: Cohort, second: Cohort) -> bool:
    """Whether the Kolmogorov-Smirnov distance between the two cohorts is within what chance would give."""
    values = np.concatenate([first.values, second.values])
    ours, theirs = (
        each.patients_below[np.searchsorted(each.values, values, "right")] / each.n for each in (first, second)
    )
    chance = _KOLMOGOROV_AT_1_PERCENT * math.sqrt(1 / first.n + 1 / second.n)
    return bool(np.abs(ours - theirs).max() <= np.clip(chance, _LEAST_DISTANCE, _MOST_DISTANCE))


def cuts_at_percentiles(sizes: tuple[int, ...], second: Cohort) -> tuple[float, ...]:
    """The cut-points whose groups come nearest to the proportions of `sizes`. Tied values stay in one group."""
    wanted = np.cumsum(sizes[:-1]) * second.n
    places = [1 + int(np.abs(second.patients_below[1:-1] * sum(sizes) - each).argmin()) for each in wanted]
    return tuple(map(second.cut_value, places))
