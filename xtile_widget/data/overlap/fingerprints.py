"""Fingerprints that stand in for a training cohort whose records are not at hand."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.data.fingerprints import CohortFingerprint
from xtile_widget.data.overlap.duplicates import evenly_spaced
from xtile_widget.data.overlap.records import PatientRecords, as_numbers
from xtile_widget.data.overlap.ties import informative_times
from xtile_widget.data.samples.spellings import are_running_numbers, has_ids, id_texts, normalise_ids, respell_genes

# What each fingerprint describes, by its key in a saved file.
_DESCRIPTIONS = {
    "sample_ids": "sample ids",
    "patients": "expression values",
    "gene_ranks": "expression profiles",
    "follow_up": "follow-up times",
}
_VALUE_GENES, _RANKED_GENES, _MOST_VARIABLE = 8, 12, 50
_LEAST_UNTIED = 0.5
_CRITICAL_Z = 5


@dataclass(frozen=True, repr=False)
class Fingerprints:
    """Hashed summaries that tell whether a cohort holds many of the training samples, but not which ones.

    No sample can be read from them. They summarise the sample ids, the follow-up times, the values of the
    `value_genes`, and the order of the `ranked_genes` within each sample, which no change of unit or log alters.
    Each value gene is a name and which of the columns with that name it is.
    """

    fingerprints: dict[str, CohortFingerprint]
    value_genes: tuple[tuple[str, int], ...]
    ranked_genes: tuple[str, ...]

    @classmethod
    def of(cls, training: PatientRecords, genes: Ints) -> Self:
        """Summarise a cohort. `genes` are the columns of its expression table that a signature uses."""
        assert training.expression is not None
        table, genes = training.expression, genes[:_VALUE_GENES]
        names, ranked = table.columns, _choose_ranked_genes(table)
        keys = _row_keys(training, as_numbers(table.iloc[:, genes]), as_numbers(table.iloc[:, ranked]))
        untied = {name: _untied(rows) for name, rows in keys.items()}
        occurrences = [0 if names.is_unique else int(np.sum(names[:gene] == names[gene])) for gene in genes]
        return cls(
            {name: CohortFingerprint.of(*rows.T) for name, rows in untied.items() if rows.size},
            tuple(zip(id_texts(names[genes]), occurrences, strict=True)),
            tuple(id_texts(names[ranked])),
        )

    def to_document(self) -> dict[str, Any]:
        return {name: fingerprint.to_text() for name, fingerprint in self.fingerprints.items()} | {
            "ranked_genes": self.ranked_genes
        }

    @classmethod
    def from_document(cls, document: Mapping[str, Any], genes: Sequence[tuple[str, int]]) -> Self:
        """Read whichever fingerprints a signature's file has. `genes` are those of the signature."""
        fingerprints = {name: CohortFingerprint.from_text(document[name]) for name in _DESCRIPTIONS if name in document}
        return cls(fingerprints, tuple(genes[:_VALUE_GENES]), tuple(document.get("ranked_genes", ())))

    def select_genes(self, expression: pd.DataFrame) -> pd.DataFrame:
        """The columns that the fingerprints need, spelled as they were in the training cohort."""
        genes = pd.Index([*(name for name, _ in self.value_genes), *self.ranked_genes], dtype=object)
        names = respell_genes(expression.columns, genes)[0]
        return expression.loc[:, names.isin(genes)].set_axis(names[names.isin(genes)], axis=1)

    def evidence_in(self, cohort: PatientRecords) -> list[str]:
        """In words, what far more samples of the cohort share with the training cohort than chance would give."""
        table = self.select_genes(pd.DataFrame() if cohort.expression is None else cohort.expression)
        ranked_genes = [(name, 0) for name in self.ranked_genes]
        keys = _row_keys(cohort, _read_genes(table, self.value_genes), _read_genes(table, ranked_genes))
        return [
            _DESCRIPTIONS[name]
            for name, rows in keys.items()
            if name in self.fingerprints and self.fingerprints[name].overlaps(*rows.T, critical_z=_CRITICAL_Z)
        ]


def _choose_ranked_genes(expression: pd.DataFrame) -> Ints:
    """Genes with a high variance and similar means, whose order differs most between samples."""
    genes = evenly_spaced(np.flatnonzero(~expression.columns.duplicated(keep=False)))
    values = np.ma.masked_invalid(as_numbers(expression.iloc[:, genes]))
    variable = np.argsort(-values.std(axis=0).filled(0), kind="stable")[:_MOST_VARIABLE]
    by_mean = genes[variable[values[:, variable].mean(axis=0).argsort(kind="stable")]]
    return by_mean[max(by_mean.size - _RANKED_GENES, 0) // 2 :][:_RANKED_GENES]


def _untied(rows: Floats) -> Floats:
    """The rows that occur once, or none if the values are so coarse that many are tied.

    Separate patients may share a tied value, such as the time at which a trial ended.
    """
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    return distinct[counts == 1] if np.sum(counts == 1) > _LEAST_UNTIED * len(rows) else distinct[:0]


def _read_genes(table: pd.DataFrame, genes: Sequence[tuple[str, int]]) -> Floats:
    """Samples x genes, or no column at all if the table lacks one of the genes."""
    columns = [column for name, copy in genes for column in np.flatnonzero(table.columns == name)[copy : copy + 1]]
    return as_numbers(table.iloc[:, columns if len(columns) == len(genes) else []])


def _row_keys(cohort: PatientRecords, values: Floats, ranked: Floats) -> dict[str, Floats]:
    """For each fingerprint that the cohort's data allow, the rows to hash. Saved files depend on these definitions."""
    keys = {
        "patients": np.nan_to_num(values).round(4),  # Rounded to survive being saved as text.
        "gene_ranks": ranked.argsort(kind="stable").astype(float),
        "follow_up": informative_times(cohort.follow_up)[:, None],
    }
    if has_ids(cohort.samples) and not are_running_numbers(cohort.samples):
        ids = normalise_ids(id_texts(cohort.samples))
        keys["sample_ids"] = np.array([[zlib.crc32(each.encode())] for each in ids], float)
    return {name: rows for name, rows in keys.items() if rows.size}
