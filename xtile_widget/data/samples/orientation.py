"""Deciding whether the genes of an expression table are in its rows or in its columns."""

import re
from typing import Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from xtile_widget.data.samples.ids import refuse_row_levels
from xtile_widget.data.samples.spellings import has_ids, id_texts, normalise_ids
from xtile_widget.data.text import fold_heading

GenesIn = Literal["rows", "columns"]

_GENE_HEADING = re.compile(
    r"(hugo|hgnc|entrez|ensembl)?(gene|probe|probeset|transcript|feature|symbol|ensembl|entrez)s?(id|name|symbol)?|idref"
)
_SAMPLE_HEADING = re.compile(r"(bcr)?(sample|patient|subject|case)s?(id|name|barcode)?")
_GENE_NAME = r"ENS[A-Z]*[GT]\d{6}|ILMN_\d|[NX]M_\d|\S+_at$|(TP53|ESR1|GAPDH|ACTB|EGFR|A1BG)(\||$)"
_SAMPLE_NAME = r"GSM\d|TCGA[-.]|[SE]RR\d|(?i:sample|patient)[ _.-]?\d"


def find_genes(
    rows: pd.Index,
    columns: pd.Index,
    samples: pd.Index | None = None,
    genes: pd.Index | None = None,
    is_settled: bool = False,
) -> GenesIn | None:
    """Return the axis that holds the genes, or None if it cannot be determined.

    The axis on which the known `samples` or `genes` occur decides, and otherwise the table's own labels do.
    `is_settled` says that the samples were put in rows earlier, which is accepted if any known name agrees with it.
    """
    if isinstance(rows, pd.MultiIndex) and genes is not None:
        for level in range(rows.nlevels):
            if find_genes(rows.get_level_values(level), columns, genes=genes) == "rows":
                refuse_row_levels(rows, "expression table")
    for known, by_axis in ((samples, ("columns", "rows")), (genes, ("rows", "columns"))):
        if known is None or not has_ids(known):
            continue
        shares = dict(zip(by_axis, (_share(rows, known), _share(columns, known)), strict=True))
        if shares["columns"] and is_settled:
            return "columns"
        # Proportions are compared and not counts, because sample numbers also occur among 20,000 Entrez ids.
        less, more = sorted(shares.values())
        if more > 2 * less and (not less or more > 0.5):
            return "rows" if shares["rows"] == more else "columns"
        if shares["columns"] and rows.name is not None and rows.name == getattr(samples, "name", None):
            return "columns"
    return "columns" if is_settled else _by_names(rows, columns)


def count_known(axis: pd.Index, known: pd.Index) -> int:
    """Count the labels of an axis that occur in `known` under any spelling."""
    return int(normalise_ids(id_texts(axis)).isin(normalise_ids(id_texts(known))).sum()) if has_ids(axis) else 0


def is_gene_heading(heading: object) -> bool:
    return _GENE_HEADING.fullmatch(fold_heading(heading)) is not None


def is_sample_heading(heading: object) -> bool:
    return _SAMPLE_HEADING.fullmatch(fold_heading(heading)) is not None


def _share(axis: pd.Index, known: pd.Index) -> float:
    return count_known(axis, known) / max(len(axis), 1)


def _by_names(rows: pd.Index, columns: pd.Index) -> GenesIn | None:
    # The labels take precedence over the corner cell, because Xena writes "sample" above its column of genes.
    for_rows = _any_match(rows, _GENE_NAME) or _any_match(columns, _SAMPLE_NAME)
    for_columns = _any_match(columns, _GENE_NAME) or _any_match(rows, _SAMPLE_NAME)
    if for_rows != for_columns:
        return "rows" if for_rows else "columns"
    if is_gene_heading(rows.name):
        return "rows"
    return "columns" if is_sample_heading(rows.name) and len(rows) <= len(columns) else None


def _any_match(names: pd.Index, pattern: str) -> bool:
    texts = pa.array([str(name) for name in names.tolist()], pa.string())
    return bool(pc.any(pc.match_substring_regex(texts, f"^(?:{pattern})")).as_py())
