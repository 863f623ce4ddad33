"""Asking whether values are raw RNA-seq counts, and normalising them for sequencing depth."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Answer, Hint, Message, Option
from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.vocabulary.ids import ARRAY_PROBE, COUNT_SUMMARIES

COUNTS_METHOD = "Read counts were normalised for depth as log2(counts per million + 1)."
DECLARES_COUNTS = "declares_counts"  # In the `attrs` of a table whose summary rows or annotation were removed.

_SUMMARY, _PROBE = re.compile(COUNT_SUMMARIES), re.compile(ARRAY_PROBE)
_MIN_GENES = 20
_MIN_LARGEST_COUNT = 1_000  # This exceeds any H-score or percentage.
_MIN_INTEGER_SHARE = 0.6  # RSEM gives fractional counts for some genes.
_GENES_SAMPLED = 300
_CELLS_PER_BLOCK = 2_000_000


class Depths(NamedTuple):
    """The library size of each sample: `totals` is the sum of its read counts over `genes` genes."""

    totals: Floats
    genes: int

    def normalise(self, values: Floats, rows: Ints) -> Floats:
        """Return log2(counts per million + 1) for a genes x samples array, whose samples are the table's `rows`.

        Each sample is normalised independently, so new samples are treated in the same way.
        """
        return np.log2(values / self.totals[rows] * 1e6 + 1)

    @property
    def note(self) -> Message:
        low, high = np.nanmin(self.totals), np.nanmax(self.totals)
        undo = Message(" If they are not counts, use ", Option("counts", "no"), ".")
        return Message(
            f"The values were taken as raw read counts ({low:,.0f} to {high:,.0f} in a sample) and normalised for "
            "depth: every value and cut-point is log2(counts per million + 1).",
            Hint(undo, undo, undo),
        )


def are_summaries(names: pd.Index) -> Flags:
    return np.array([isinstance(name, str) and bool(_SUMMARY.fullmatch(name)) for name in names.tolist()], bool)


def without_summaries(features: pd.Index, columns: Ints) -> tuple[Ints, list[str]]:
    """Return the columns that are not summary counts such as `__no_feature`, and a note that lists those that are."""
    names = features[columns]
    is_summary = are_summaries(names)
    if not is_summary.any() or is_summary.all():
        return columns, []
    listed = list_some(map(quote, names[is_summary]), is_summary.sum())
    return columns[~is_summary], [
        f"Excluded {count_of(is_summary.sum(), 'total')} of reads that were not assigned to a gene: {listed}."
    ]


def declares_counts(frame: pd.DataFrame) -> bool:
    """Return whether a samples x genes table is the output of HTSeq, STAR or featureCounts."""
    return bool(frame.attrs.get(DECLARES_COUNTS) or are_summaries(frame.columns).any())


def ask_about_counts(were_normalised: bool = True) -> InputError:
    return InputError(
        "Are these values raw RNA-seq read counts? Most are whole numbers. Counts must be normalised for sequencing "
        "depth, but that would distort other measurements, such as laboratory values.",
        answers=[
            Answer("They are read counts", {"counts": "yes"}, was_assumed=were_normalised),
            Answer("They are not read counts", {"counts": "no"}, was_assumed=not were_normalised),
        ],
    )


def find_depths(frame: pd.DataFrame, columns: Ints, counts: str) -> Depths | None:
    """Return the library sizes if these columns of a samples x genes table are read counts, and otherwise None.

    `counts` is "yes", "no" or "auto". With "auto", values that could be counts raise a question unless the file
    declares them. Even then they must be whole, because a table keeps its summary rows when it is normalised.
    """
    if counts == "no":
        return None
    genes = _gene_columns(frame, columns)
    if counts == "auto" and not _are_mostly_integers(frame, genes):
        return None
    totals, largest = np.zeros(len(frame)), 0.0
    for block in np.array_split(genes, genes.size * len(frame) // _CELLS_PER_BLOCK + 1):
        values = _finite_values(frame, block)
        if (values < 0).any():
            if counts == "auto":
                return None
            raise InputError("Some values are negative, so they are not counts. Use ", Option("counts", "no"), ".")
        totals, largest = totals + values.sum(axis=1), max(largest, values.max(initial=0))
    if counts == "auto":
        is_plausible = _could_be_sequenced(frame.columns[genes], largest)
        if is_plausible != declares_counts(frame):
            raise ask_about_counts(were_normalised=is_plausible)
        if not is_plausible:
            return None
    return Depths(np.where(totals > 0, totals, np.nan), genes.size) if largest else None


def are_whole(frame: pd.DataFrame) -> bool:
    """Return whether most non-zero values are positive integers, as counts are and their logarithms are not."""
    return _are_mostly_integers(frame, _gene_columns(frame, np.arange(frame.shape[1])))


def normalised(frame: pd.DataFrame, counts: str) -> tuple[pd.DataFrame, Depths | None]:
    """Return the normalised genes of a table of counts and its library sizes. Any other table is returned unchanged."""
    genes = _gene_columns(frame, np.arange(frame.shape[1]))
    depths = find_depths(frame, genes, counts)
    if depths is None:
        return frame, None
    values = depths.normalise(frame.iloc[:, genes].to_numpy(float, na_value=np.nan).T, np.arange(len(frame)))
    return pd.DataFrame(values.T, frame.index, frame.columns[genes]), depths


def _gene_columns(frame: pd.DataFrame, columns: Ints) -> Ints:
    kinds, dtypes = pd.factorize(frame.dtypes.to_numpy()[columns])
    is_real = np.array([is_real_dtype(dtype) for dtype in dtypes], bool)[kinds]
    return without_summaries(frame.columns, columns[is_real])[0]


def _finite_values(frame: pd.DataFrame, columns: Ints) -> Floats:
    return np.nan_to_num(frame.iloc[:, columns].to_numpy(float, na_value=np.nan), posinf=0, neginf=0)


def _are_mostly_integers(frame: pd.DataFrame, genes: Ints) -> bool:
    values = _finite_values(frame, genes[:: genes.size // _GENES_SAMPLED + 1])
    values = values[values != 0]
    return bool(values.size and values.min() > 0 and np.mean(values % 1 == 0) >= _MIN_INTEGER_SHARE)


def _could_be_sequenced(genes: pd.Index, largest: float) -> bool:
    if len(genes) < _MIN_GENES or any(_PROBE.fullmatch(str(name)) for name in genes[:100]):
        return False
    return largest >= _MIN_LARGEST_COUNT or str(genes[len(genes) // 2]).startswith("ENS")
