"""Cox's model for any terms."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import Derivatives, Regression, whiten
from xtile_widget.survival.likelihood import Sample, evaluate
from xtile_widget.survival.newton import maximiser
from xtile_widget.survival.proportionality import HazardFit
from xtile_widget.survival.separation import identify, split_strata


@dataclass(frozen=True, eq=False)
class CoxFit(HazardFit):
    """A term with no finite estimate has NaN for its coefficient and covariances. All else is the limiting value."""

    log_likelihood: float
    _patients: int
    _rows: Ints  # The patients who stay in a risk set in the limit.
    _sample: Sample  # Those patients, with the limit's strata and the scaled terms that it needs.
    _terms: list[int]
    _solution: Floats

    @property
    def null_log_likelihood(self) -> float:
        return self.log_likelihood - self.likelihood_ratio / 2

    def limit(self) -> tuple[Floats, Ints]:
        """Each patient's relative risk and stratum in the limit. One who has left every risk set has 0 and -1."""
        predictor = self._sample.predict(self._solution)
        risks, strata = np.zeros(self._patients), np.full(self._patients, -1)
        risks[self._rows], strata[self._rows] = np.exp(np.clip(predictor, -150, 150)), self._sample.stratum
        return risks, strata

    def risk_ranks(self) -> Ints:
        """Numbers that order each event and the patients at risk for it as their fitted hazards do."""
        keys = np.column_stack([-self._sample.stratum, self._sample.predict(self._solution)])
        ranks = np.zeros(self._patients, np.int64)
        ranks[self._rows] = 1 + np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        return ranks

    def weighted_derivatives(self, clock: Floats) -> tuple[list[int], Floats, Floats]:
        size, clock = len(self._terms), clock[self._rows]
        clock = clock - clock[self._sample.event].mean()
        scores, information = np.zeros((3, size)), np.zeros((3, size, size))
        for power in range(3):
            evaluate(self._sample, self._solution, scores[power], information[power], clock**power)
        return self._terms, scores, information


def fit_cox(
    time: Floats,
    event: np.ndarray,
    terms: pd.DataFrame,
    *,
    stratum: Ints | None = None,
    weight: Floats | None = None,
    ties: Literal["efron", "breslow"] = "efron",
) -> CoxFit:
    """Fit Cox's model, with a baseline hazard for each stratum. Patients may come in any order.

    Weights count as cases do: the covariance is the inverse of the information, not a robust one.
    Raises InputError if a term follows from the others, or if convergence cannot be proven.
    """
    n = len(terms)
    time, event = np.asarray(time, float), np.asarray(event, bool)
    stratum = np.zeros(n, np.int64) if stratum is None else np.asarray(stratum, np.int64)
    weight = np.ones(n) if weight is None else np.asarray(weight, float)
    values = terms.to_numpy(float)
    if not event.any():
        raise InputError("A Cox model cannot be fitted to patients with no events.")
    if not (np.isfinite(values).all() and np.isfinite(time + weight).all() and (weight > 0).all()):
        raise InputError("A Cox model needs finite times and terms, and weights above 0.")

    values, scales = _standardise(values, stratum)
    unit = weight[event].mean()
    rows = np.lexsort((~event, time, stratum))
    sample = Sample(time, event, stratum, weight / unit, values, ties == "efron").take(rows)
    null = _log_likelihood(_with_terms(sample, []), np.zeros(0))
    needed, is_estimable = identify(sample)
    if not is_estimable.all():
        whiten(terms, stratum)  # Names a term that follows from the others in all patients, not just those at risk.
    while True:
        model = _with_terms(sample, needed)
        is_proven, solution, inverse = _maximise(model, len(needed))
        if is_proven:
            break
        limit = split_strata(model)
        if limit is None:
            raise InputError(
                "The Cox model did not converge: its terms nearly follow from one another, or some values are "
                "extreme. Leave a term out, or take its logarithm."
            )
        finer, stays = limit
        sample, rows = sample._replace(stratum=finer).take(stays), rows[stays]
        needed, is_estimable = identify(sample)

    coefficients, covariance = np.zeros(scales.size), np.zeros((scales.size, scales.size))
    coefficients[needed], covariance[np.ix_(needed, needed)] = solution, inverse / unit
    scales = np.where(is_estimable, scales, np.nan)
    fitted = _log_likelihood(model, solution)
    return CoxFit(
        coefficients=coefficients / scales,
        covariance=covariance / scales / scales[:, None],
        likelihood_ratio=max(2 * unit * (fitted - null), 0.0),
        log_likelihood=unit * (fitted - event.sum() * np.log(unit)),
        _patients=n,
        _rows=rows,
        _sample=model,
        _terms=needed,
        _solution=solution,
    )


def cox_regression(time: Floats, event: Flags, stratum: Ints | None = None) -> Regression:
    stratum = np.zeros(time.size, np.int64) if stratum is None else np.asarray(stratum, np.int64)
    rows = np.lexsort((~event, time, stratum))
    outcomes = Sample(time, event, stratum, np.ones(time.size), np.zeros((time.size, 0)), True).take(rows)
    null = _log_likelihood(outcomes, np.zeros(0))

    def likelihood(terms: Floats) -> Derivatives:
        sample = outcomes._replace(terms=terms[rows])

        def derivatives(coefficients: Floats) -> tuple[float, Floats, Floats]:
            score, information = np.zeros(coefficients.size), np.zeros((coefficients.size,) * 2)
            return 2 * (evaluate(sample, coefficients, score, information) - null), score, information

        return derivatives

    return Regression(partial(fit_cox, time, event, stratum=stratum), stratum, likelihood)


def ordering_fit(time: Floats, event: Flags, terms: Floats) -> Floats:
    """Newton's last coefficients, proven or not, for terms of about unit size. No ratio may be reported from them."""
    sample = Sample(time, event, np.zeros(time.size, np.int64), np.ones(time.size), terms, True)
    sample, coefficients = sample.take(np.lexsort((~event, time))), np.zeros(terms.shape[1])
    is_proven, solution, _ = _maximise(sample, terms.shape[1])
    if is_proven or solution.any():
        return solution
    needed = identify(sample)[0]  # Some terms follow from the others.
    coefficients[needed] = _maximise(_with_terms(sample, needed), len(needed))[1]
    return coefficients


def _standardise(values: Floats, stratum: Ints) -> tuple[Floats, Floats]:
    """Terms in units of their typical distance from the stratum's median, and those units.

    By the mean and standard deviation, one outlier would squeeze all other patients into rounding error.
    """
    if stratum.min() == stratum.max():  # Grouping would take a third of a small fit's time.
        centred = values - np.median(values, axis=0)
    else:
        centred = values - pd.DataFrame(values).groupby(stratum).transform("median").to_numpy()
    distances = (np.abs(column[column != 0]) for column in centred.T)
    scales = np.array([np.median(each) if each.size else 1.0 for each in distances])
    return centred / scales, scales


def _with_terms(sample: Sample, terms: list[int]) -> Sample:
    return sample._replace(terms=sample.terms.take(np.array(terms, int), axis=1))


def _log_likelihood(sample: Sample, coefficients: Floats) -> float:
    size = coefficients.size
    return evaluate(sample, coefficients, np.zeros(size), np.zeros((size, size)))


def _spread(sample: Sample, step: Floats) -> float:
    return float(np.ptp(sample.predict(step)))


_maximise = maximiser(evaluate, _spread)
