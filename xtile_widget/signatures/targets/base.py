"""The interface of an outcome, as tuning, nested cross-validation and the permutation test use it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Generic, Self, TypeVar

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.signatures.fitting.dlda import Model
from xtile_widget.signatures.fitting.filters import SortedGenes

TrainingSet = TypeVar("TrainingSet")


class Target(ABC, Generic[TrainingSet]):
    measure: ClassVar[str]
    """The name of the measure of accuracy, which is 0.5 by chance."""
    is_case: Flags
    """Whether each sample is a case or had the event. Folds are stratified by it."""
    time: Floats | None
    """Each sample's follow-up time, or None for an outcome that has none."""

    @property
    @abstractmethod
    def columns(self) -> list[np.ndarray]:
        """The arrays that define the outcome, each with a value for every sample."""

    @abstractmethod
    def check_sample_size(self, patients: Ints, folds: int, nested: bool, labels: tuple[str, str]) -> None:
        """Raise an `InputError` if these outcomes cannot be cross-validated. `labels` name the cases and controls."""

    @abstractmethod
    def take(self, rows: Ints | Flags) -> Self: ...

    @abstractmethod
    def permuted(self, patients: Ints, rng: np.random.Generator) -> Self: ...

    @abstractmethod
    def training_set(self, rows: Flags) -> TrainingSet:
        """What a fit needs from the outcomes of these rows. It must not depend on any other row's outcome."""

    @abstractmethod
    def least_separation(self, separation: str) -> float:
        """The separation statistic of a constant gene. A gene must exceed it to pass any threshold."""

    @abstractmethod
    def statistics(self, genes: SortedGenes, sets: Sequence[TrainingSet], separation: str) -> tuple[Floats, Floats]:
        """The size and the separation of every gene in each training set, as float32 of shape (sets, genes)."""

    @abstractmethod
    def fit(self, values: Floats, genes: Ints, training: TrainingSet) -> Floats:
        """Estimate the fields of `Model`, shape (4, genes), for some rows of a genes x samples matrix."""

    @abstractmethod
    def accuracy(self, scores: Floats, training: TrainingSet, test: Ints) -> Floats:
        """The AUC or C-index of each column of `scores`, shape (test rows, columns)."""

    def fit_all_rows(self, values: Floats, genes: Ints) -> Model:
        return Model(*self.fit(values, np.ascontiguousarray(genes), self.training_set(np.ones_like(self.is_case))))
