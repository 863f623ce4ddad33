"""A binary outcome, predicted by diagonal linear discriminant analysis and assessed by the AUC."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.core.messages import Option
from xtile_widget.signatures.fitting.dlda import SMALLEST_SD
from xtile_widget.signatures.fitting.filters import SortedGenes
from xtile_widget.signatures.fitting.splits import classes_by_patient, fewest_patients, permute_labels
from xtile_widget.signatures.targets.base import Target
from xtile_widget.signatures.targets.class_statistics import class_statistics

_MOST_PAIRS_COMPARED = 50_000


class ClassMembers(NamedTuple):
    cases: Flags
    controls: Flags


@dataclass(frozen=True, eq=False)
class TwoClasses(Target[ClassMembers]):
    measure = "AUC"
    time = None

    is_case: Flags

    @property
    def columns(self) -> list[np.ndarray]:
        return [self.is_case]

    def check_sample_size(self, patients: Ints, folds: int, nested: bool, labels: tuple[str, str]) -> None:
        _, has_case, has_control = classes_by_patient(self.is_case, patients)
        if min(has_case.sum(), has_control.sum()) < (fewest := fewest_patients(folds, nested)):
            unit = "sample" if has_case.size == self.is_case.size else "patient"
            raise InputError(
                f"There are {count_of(has_case.sum(), unit)} in class {quote(labels[0])} and "
                f"{has_control.sum():,} in {quote(labels[1])}, but {'nested ' if nested else ''}{folds}-fold "
                f"cross-validation needs {fewest} in each. Add {unit}s, or lower ",
                Option("folds"),
                ".",
            )

    def take(self, rows: Ints | Flags) -> "TwoClasses":
        return TwoClasses(self.is_case[rows])

    def permuted(self, patients: Ints, rng: np.random.Generator) -> "TwoClasses":
        return TwoClasses(permute_labels(self.is_case, patients, rng))

    def training_set(self, rows: Flags) -> ClassMembers:
        return ClassMembers(self.is_case & rows, ~self.is_case & rows)

    def least_separation(self, separation: str) -> float:
        return 0.5 if separation == "u" else 0.0

    def statistics(self, genes: SortedGenes, sets: Sequence[ClassMembers], separation: str) -> tuple[Floats, Floats]:
        cases, controls = map(np.array, zip(*sets, strict=True))
        return class_statistics(genes, cases, controls, separation)

    def fit(self, values: Floats, genes: Ints, training: ClassMembers) -> Floats:
        return _fit_genes(values, genes, *training)

    def accuracy(self, scores: Floats, training: ClassMembers, test: Ints) -> Floats:
        return auc_of_columns(scores, self.is_case[test])


def auc_of_columns(scores: Floats, is_case: Flags) -> Floats:
    """The AUC of each column of `scores`, shape (samples, columns)."""
    cases, controls = scores[is_case], scores[~is_case]
    pairs = len(cases) * len(controls)
    if pairs <= _MOST_PAIRS_COMPARED:
        twice_u = _count_pairs(cases, controls)
    else:
        columns = zip(np.sort(cases.T), np.sort(controls.T), strict=True)
        twice_u = np.array([(low.searchsorted(high) + low.searchsorted(high, "right")).sum() for high, low in columns])
    return twice_u / (2 * pairs)


@kernel(fastmath={"reassoc"})
def _fit_genes(values: Floats, genes: Ints, cases: Flags, controls: Flags) -> Floats:
    """Estimate the fields of `Model`, shape (4, genes). The pooled variance has a floor."""
    n_cases = n_controls = 0
    for sample in range(cases.size):
        n_cases += cases[sample]
        n_controls += controls[sample]
    fitted = np.empty((4, genes.size))
    for place in range(genes.size):
        row = values[genes[place]]
        case_sum = control_sum = seen_cases = seen_controls = 0.0
        for sample in range(row.size):
            value = row[sample]
            case, control = cases[sample] & (value == value), controls[sample] & (value == value)
            case_sum += value if case else 0.0
            control_sum += value if control else 0.0
            seen_cases += 1.0 if case else 0.0
            seen_controls += 1.0 if control else 0.0
        mean = (case_sum + control_sum) / (seen_cases + seen_controls)
        case_mean = (case_sum + (n_cases - seen_cases) * mean) / n_cases
        control_mean = (control_sum + (n_controls - seen_controls) * mean) / n_controls
        squares = 0.0
        for sample in range(row.size):
            value = row[sample]
            residual = (value if value == value else mean) - (case_mean if cases[sample] else control_mean)
            squares += residual * residual if cases[sample] | controls[sample] else 0.0
        sd = np.sqrt(squares / max(n_cases + n_controls - 2, 1))
        fitted[0, place], fitted[1, place], fitted[2, place] = mean, case_mean, control_mean
        fitted[3, place] = max(sd, SMALLEST_SD * abs(case_mean - control_mean))
    return fitted


@kernel()
def _count_pairs(cases: Floats, controls: Floats) -> Ints:
    """Twice the Mann-Whitney U of each column: 2 for each pair in which the case scores higher, and 1 for each tie."""
    twice_u = np.zeros(cases.shape[1], np.int64)
    for case in range(len(cases)):
        for control in range(len(controls)):
            for cell in range(twice_u.size):
                gap = cases[case, cell] - controls[control, cell]
                twice_u[cell] += (gap > 0) + (gap >= 0)
    return twice_u
