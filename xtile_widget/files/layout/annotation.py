"""The rows and columns of an expression file that are neither genes nor samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.data.samples.counts import are_summaries
from xtile_widget.data.samples.orientation import is_gene_heading
from xtile_widget.data.text import fold_label, fold_labels
from xtile_widget.data.vocabulary.layout import GENE_ANNOTATION, SUMMARIES, XENA_ANNOTATION

_GENE_ANNOTATION, _SUMMARIES = fold_labels(GENE_ANNOTATION), fold_labels(SUMMARIES)


class GctAnnotation(NamedTuple):
    """The numbers of columns after the ids, and of rows after the header, that a GCT file declares as annotation."""

    columns: int
    rows: int


def read_gct_annotation(rows: Sequence[Sequence[str]]) -> GctAnnotation | None:
    if len(rows) < 3 or not rows[0] or rows[0][0] not in ("#1.2", "#1.3"):
        return None
    counts = [int(cell) for cell in rows[1] if cell.isdecimal()]
    if len(counts) == 4:
        return GctAnnotation(*counts[2:])
    return GctAnnotation(1, 0) if len(counts) == 2 else None


def has_gene_annotation(columns: pd.Index) -> bool:
    """Return whether headings such as featureCounts' Chr, Start and Length show that the rows are genes."""
    return sum(fold_label(name) in _GENE_ANNOTATION for name in columns[:10]) >= 3


def describes_genes(columns: pd.Index) -> Flags:
    """Flag the columns whose headings name gene annotation or a summary, and not a sample."""
    known = _GENE_ANNOTATION | _SUMMARIES
    return np.array([is_gene_heading(name) or fold_label(name) in known for name in columns.tolist()], bool)


def are_not_genes(features: pd.Index) -> Flags:
    return features.isin(XENA_ANNOTATION) | are_summaries(features)
