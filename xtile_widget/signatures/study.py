"""The checked samples, outcomes and matrix that a discovery runs on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Option
from xtile_widget.data.covariates import count_terms
from xtile_widget.data.samples.ids import has_ids, join_on_ids
from xtile_widget.signatures.fitting.dlda import Model
from xtile_widget.signatures.fitting.splits import classes_by_patient
from xtile_widget.signatures.targets.base import Target
from xtile_widget.signatures.targets.times import SurvivalTimes
from xtile_widget.survival.cox import fit_cox


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """`values` is genes x samples. The order of the samples never depends on the order of the user's rows.

    `copies` counts, for each feature, the columns that bear its name, and `occurrence` says which of them it is.
    """

    values: Floats
    features: pd.Index
    occurrence: Ints
    copies: Ints
    samples: pd.Index
    target: Target[Any]
    patients: Ints
    positive: str
    negative: str
    rows: Ints  # Each sample's position in the user's table.
    outcome: str = ""  # What is predicted, in words.
    only_expression: tuple[str, ...] = ()
    only_labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    counted_genes: int = 0  # If the values were read counts, the number of genes that gave each sample's depth.
    logged: bool = False  # Raw intensities were floored and logged.
    covariates: tuple[str, ...] = ()
    has_competing: bool = False  # Competing events were censored.
    symbols: pd.Index | None = None  # Of each feature.
    identities: pd.DataFrame | None = None  # Each sample's `patient` id and follow-up `time`, as they were given.
    time_title: str = "Time"
    term_methods: tuple[str, ...] = ()  # How the numeric covariates entered the model.

    @property
    def is_case(self) -> Flags:
        return self.target.is_case

    @property
    def has_times(self) -> bool:
        return isinstance(self.target, SurvivalTimes)

    @cached_property
    def model(self) -> Model:
        """Every gene, fitted to all the samples."""
        return self.target.fit_all_rows(self.values, np.arange(len(self.values)))

    def require_measure(self, measure: str, otherwise: str) -> None:
        if self.target.measure != measure:
            kind = "survival times" if self.has_times else "two classes"
            raise AttributeError(f"A discovery from {kind} has no {measure}. Use {otherwise}.")

    def with_samples(self, kept: Flags) -> "Study":
        values, patients = self.values.compress(kept, axis=1), pd.factorize(self.patients[kept])[0]
        by_sample = {"samples": self.samples[kept], "target": self.target.take(kept), "rows": self.rows[kept]}
        identities = None if self.identities is None else self.identities[kept]
        return replace(self, values=values, patients=patients, identities=identities, **by_sample)

    def without_genes(self, genes: Ints) -> "Study":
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
        _, has_case, has_control = classes_by_patient(self.is_case, self.patients)
        # A nested training set has lost a fold, and must still fill every fold.
        least = folds + 2 if nested else folds
        if isinstance(self.target, SurvivalTimes):
            self._check_times(self.target, int(has_case.sum()), least, folds)
        elif min(has_case.sum(), has_control.sum()) < least:
            unit = "sample" if has_case.size == self.is_case.size else "patient"
            raise InputError(
                f"There are {count_of(has_case.sum(), unit)} in class {quote(self.positive)} and "
                f"{has_control.sum():,} in {quote(self.negative)}, but {'nested ' if nested else ''}{folds}-fold "
                f"cross-validation needs {least} in each. Add {unit}s, or lower ",
                Option("folds"),
                ".",
            )

    def _check_times(self, target: SurvivalTimes, events: int, least: int, folds: int) -> None:
        if events < least:
            raise InputError(
                f"There are {count_of(events, 'patient')} with the event, but nested {folds}-fold cross-validation "
                f"needs {least}. Add patients, or lower ",
                Option("folds"),
                ".",
            )
        follow_ups = np.unique([self.patients, target.time, target.is_case], axis=1).shape[1]
        if follow_ups > self.patients.max() + 1:
            raise InputError(
                "The samples of one patient have different times or events. Correct them, or check the column under ",
                Option("groups"),
                ".",
            )
        varying = np.ptp(target.terms, axis=0) > 0
        if (terms := count_terms(target.names[varying])) >= events / 2:
            raise InputError(
                f"The covariates make {count_of(terms, 'term')}, too many for {count_of(events, 'event')}. Use fewer.",
                asks="adjust_for",
            )
        if terms:
            # The folds' fits are not reported. This one raises if the model cannot be trusted.
            fit_cox(target.time, target.is_case, pd.DataFrame(target.terms[:, varying], columns=target.names[varying]))
