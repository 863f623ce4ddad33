"""The training data of a discovery."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.data.overlap.records import PatientRecords
from xtile_widget.data.samples.ids import join_on_ids
from xtile_widget.data.samples.spellings import has_ids
from xtile_widget.signatures.fitting.dlda import Model
from xtile_widget.signatures.targets.base import Target


@dataclass(frozen=True, eq=False, repr=False)
class DescribedTarget:
    """The outcome that a discovery predicts, and its description. `positive` and `negative` name cases and controls."""

    target: Target[Any]
    positive: str
    negative: str
    outcome: str = ""  # What is predicted, in words.
    notes: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    has_competing: bool = False  # Competing events were censored.
    time_title: str = "Time"
    term_methods: tuple[str, ...] = ()  # How the numeric covariates entered the model.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TrainingData(DescribedTarget):
    """The checked samples, outcomes and expression values that a discovery runs on.

    `values` has shape (genes, samples), and the order of the samples never depends on that of the user's rows. `copies`
    counts, for each feature, the columns that have its name, and `occurrence` says which of them it is.
    """

    values: Floats
    features: pd.Index
    occurrence: Ints
    copies: Ints
    samples: pd.Index
    patients: Ints
    rows: Ints  # Each sample's position in the user's table.
    counted_genes: int = 0  # If the values were read counts, the number of genes that gave each sample's depth.
    logged: bool = False  # Raw intensities were floored and logged.
    symbols: pd.Index | None = None  # Of each feature.
    clinical: PatientRecords | None = None  # The patient ids and the follow-up, as they were given.

    @property
    def is_case(self) -> Flags:
        return self.target.is_case

    @property
    def has_times(self) -> bool:
        return self.target.time is not None

    @property
    def expression(self) -> pd.DataFrame:
        """The values as samples x genes."""
        return pd.DataFrame(self.values.T, self.samples, self.features, copy=False)

    @property
    def records(self) -> PatientRecords:
        """The cohort, as the check for shared patients describes it."""
        records = PatientRecords(self.samples, expression=self.expression, symbols=self.symbols)
        if self.clinical is None or self.clinical.follow_up is None:
            return records
        # A patient's time counts once, however many samples they gave.
        follow_up = np.where(pd.Index(self.patients).duplicated(), np.nan, self.clinical.follow_up)
        return replace(records, patient_ids=self.clinical.patient_ids, follow_up=follow_up)

    @cached_property
    def model(self) -> Model:
        """Every gene, fitted to all the samples."""
        return self.target.fit_all_rows(self.values, np.arange(len(self.values)))

    def require_measure(self, measure: str, otherwise: str) -> None:
        if self.target.measure != measure:
            kind = "survival times" if self.has_times else "two classes"
            raise AttributeError(f"A discovery from {kind} has no {measure}. Use {otherwise}.")

    def with_samples(self, kept: Flags) -> Self:
        values, patients = self.values.compress(kept, axis=1), pd.factorize(self.patients[kept])[0]
        by_sample = {"samples": self.samples[kept], "target": self.target.take(kept), "rows": self.rows[kept]}
        clinical = None if self.clinical is None else self.clinical.without(~kept)
        return replace(self, values=values, patients=patients, clinical=clinical, **by_sample)

    def without_genes(self, genes: Ints) -> Self:
        names = ("values", "features", "occurrence", "copies", "symbols")
        kept = np.delete(np.arange(len(self.features)), genes)
        return replace(self, **{name: each[kept] for name in names if (each := getattr(self, name)) is not None})

    def look_up(self, table: pd.DataFrame, name: str) -> pd.DataFrame:
        """The row of `table` for each sample, blank where it has none."""
        if not has_ids(self.samples) and not has_ids(table.index) and table.index.is_unique:
            # Only the one-table form has no ids, and there a row label names a row of that same table.
            return table.reindex(self.samples)
        join = join_on_ids(self.samples, table.index, ("training data", name))
        return table.iloc[join.right].set_axis(join.left).reindex(range(len(self.samples))).set_axis(self.samples)

    def check_outcomes(self, folds: int, nested: bool) -> None:
        self.target.check_sample_size(self.patients, folds, nested, (self.positive, self.negative))
