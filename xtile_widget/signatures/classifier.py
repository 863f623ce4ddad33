"""ADA as a scikit-learn estimator. Importing this module imports scikit-learn."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, count_of
from xtile_widget.core.messages import Option
from xtile_widget.data.hashing import sample_hashes
from xtile_widget.data.samples.counts import Depths, find_depths
from xtile_widget.signatures.fitting.filters import gene_blocks, sort_genes
from xtile_widget.signatures.fitting.options import SearchOptions, read_counts_option
from xtile_widget.signatures.fitting.resampling import TuningTask, tune_all_rows
from xtile_widget.signatures.fitting.tuning import choose_cell, one_blas_thread
from xtile_widget.signatures.reading.study import check_sample_count, count_names, order_by_content
from xtile_widget.signatures.signature import fit_signature
from xtile_widget.signatures.targets.classes import TwoClasses
from xtile_widget.signatures.training_data import TrainingData

_ARRAY: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class ADAClassifier(ClassifierMixin, BaseEstimator):
    """The two-way filter and DLDA as a scikit-learn estimator, with the thresholds tuned inside `fit`.

    This is the procedure that `discover` nests and permutes. It runs no test, so it chooses genes even from noise:
    judge it with `cross_val_score`, or use `discover`.

    Parameters
    ----------
    separation, max_genes, min_difference, tolerance, folds, repeats
        As in `discover`.
    random_state : int, RandomState or None
        Of the folds.
    counts : {"auto", "yes", "no"}
        Whether the values are raw read counts, which are normalised for depth. "auto" asks if they could be.

    Attributes
    ----------
    signature_ : Signature or None
        For `classes_[1]`. None if no gene passes any cell, and then every score is 0.
    support_ : ndarray of bool
        The chosen features.
    cv_auc_, cell_
        Each cell's AUC, which is optimistic because tuning uses it, and the chosen cell.

    References
    ----------
    Cheng J et al. BMC Syst Biol 2013;7(Suppl 4):S2.

    Examples
    --------
    >>> labels = clinical["outcome"].dropna()
    >>> model = xt.ADAClassifier(max_genes=20).fit(expression.loc[labels.index], labels)
    >>> calls = model.predict(new_expression)
    """

    def __init__(
        self,
        *,
        separation: str = SearchOptions.separation,
        max_genes: int | None = SearchOptions.max_genes,
        min_difference: float = SearchOptions.min_difference,
        tolerance: float = SearchOptions.tolerance,
        folds: int = SearchOptions.folds,
        repeats: int = SearchOptions.repeats,
        random_state: Any = SearchOptions.seed,
        counts: str | bool = "auto",
    ) -> None:
        self.separation = separation
        self.max_genes = max_genes
        self.min_difference = min_difference
        self.tolerance = tolerance
        self.folds = folds
        self.repeats = repeats
        self.random_state = random_state
        self.counts = counts

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Tune the thresholds and fit the classifier. `groups` gives each row's patient, whose rows share a fold."""
        options = self.get_params()
        seed, counts = options.pop("random_state"), read_counts_option(options.pop("counts"))
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        settings = SearchOptions(seed=int(seed), **options)
        study = self._read_training_data(X, y, groups, counts)
        if self.n_features_in_ == 1:
            # Every cell holds the same feature, so the number of folds cannot change the model.
            settings = replace(settings, folds=2)
        study.check_outcomes(settings.folds, nested=False)
        with one_blas_thread():
            tuning = tune_all_rows(sort_genes(study.values), TuningTask(study.target, study.patients, settings))
        self.cv_auc_, self.cell_ = tuning.accuracy, choose_cell(tuning, settings)
        self._genes = np.empty(0, np.intp) if self.cell_ is None else tuning.filters.passing(self.cell_)
        self._model = study.target.fit_all_rows(study.values, self._genes)
        self.support_ = np.isin(np.arange(self.n_features_in_), self._genes)
        self.signature_ = fit_signature(study, self._genes, with_background=False) if self._genes.size else None
        return self

    def decision_function(self, X: Any) -> Floats:
        """The DLDA score: above 0 predicts `classes_[1]`."""
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, **_ARRAY)
        if self._are_counts:
            values = self._normalised(values, "yes")[0]
        return self._model.score(values[:, self._genes])

    def predict_proba(self, X: Any) -> Floats:
        """DLDA's own probabilities. They assume equal priors and independent genes, so they are overconfident."""
        scores = self.decision_function(X)
        return np.column_stack([expit(-scores), expit(scores)])

    def predict(self, X: Any) -> np.ndarray:
        """Predict the class of each row."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def _normalised(self, values: Floats, counts: str) -> tuple[Floats, Depths | None]:
        frame = pd.DataFrame(values, columns=getattr(self, "feature_names_in_", None), copy=False)
        depths = find_depths(frame, np.arange(frame.shape[1]), counts)
        return values if depths is None else depths.normalise(values.T, np.arange(len(values))).T, depths

    def _read_training_data(self, X: Any, y: Any, groups: Any, counts: str) -> TrainingData:
        X, y = validate_data(self, X, y, **_ARRAY)
        X, depths = self._normalised(X, counts)
        self._are_counts = depths is not None
        check_classification_targets(y)
        check_sample_count(len(y))
        self.classes_, codes = np.unique(y, return_inverse=True)
        if self.classes_.size != 2:
            found = count_of(self.classes_.size, "class", "classes")
            raise InputError(f"Only binary classification is supported, and y has {found}.")
        patients = np.arange(len(y)) if groups is None else np.asarray(groups, dtype=object)
        if patients.shape != y.shape or pd.isna(patients).any():
            raise InputError(Option("groups"), f" must name a patient for each of the {count_of(len(y), 'sample')}.")
        order = order_by_content(X, [codes == 1], patients, sample_hashes)
        values = np.empty(X.shape[::-1])
        for block in gene_blocks(values):
            values[block] = X[order, block].T
        features = pd.Index(getattr(self, "feature_names_in_", range(X.shape[1])))
        occurrence, copies = count_names(features)
        return TrainingData(
            TwoClasses(codes[order] == 1),
            positive=str(self.classes_[1]),
            negative=str(self.classes_[0]),
            values=values,
            features=features,
            occurrence=occurrence,
            copies=copies,
            samples=pd.Index(order),
            patients=pd.factorize(patients[order])[0],
            rows=order,
            counted_genes=0 if depths is None else depths.genes,
        )
