"""The rows and columns of an expression file that are neither genes nor samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.data.samples.counts import are_summaries
from xtile_widget.data.samples.orientation import heads_genes
from xtile_widget.data.text import fold_label, fold_labels
from xtile_widget.data.vocabulary.layout import GENE_ANNOTATION, SUMMARIES, XENA_ANNOTATION

_GENE_ANNOTATION, _SUMMARIES = fold_labels(GENE_ANNOTATION), fold_labels(SUMMARIES)


class Declared(NamedTuple):
    """How many columns after the ids, and rows after the header, a GCT file declares to be annotation."""

    columns: int
    rows: int


def declared_by_gct(rows: Sequence[Sequence[str]]) -> Declared | None:
    if len(rows) < 3 or not rows[0] or rows[0][0] not in ("#1.2", "#1.3"):
        return None
    counts = [int(cell) for cell in rows[1] if cell.isdecimal()]
    if len(counts) == 4:
        return Declared(*counts[2:])
    return Declared(1, 0) if len(counts) == 2 else None


def has_gene_annotation(columns: pd.Index) -> bool:
    """Headings such as featureCounts' Chr, Start and Length show that the rows are genes."""
    return sum(fold_label(name) in _GENE_ANNOTATION for name in columns[:10]) >= 3


def describes_genes(columns: pd.Index) -> Flags:
    """Which of the headings beside the samples name something else."""
    known = _GENE_ANNOTATION | _SUMMARIES
    return np.array([heads_genes(name) or fold_label(name) in known for name in columns.tolist()], bool)


def is_no_gene(features: pd.Index) -> Flags:
    return features.isin(XENA_ANNOTATION) | are_summaries(features)
