"""A fitted null model, reduced to the numbers from which the score test of any grouping follows.

Adding the term h_i f_i to the model, where f is a step function of the marker, gives the score r'f and the information
f'Mf:

    M = diag(D) - G - v v'        G_ij = sum over times t of y_i(t) y_j(t) d(t) / W(t)^2

Here h is 1, or the treatment contrast in a test of interaction. y_i(t) is h_i times the patient's relative hazard and
weight in the risk set, W(t) is the total relative hazard at risk, d(t) is the number of events, and v is the whitened
covariance with the model's own terms. A linear or logistic model is the special case of one time in each stratum. See
"The score statistic" in docs/search.md.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.survival.risk_sets import RiskSets

_POLYNOMIALS = 12
_MOST_COORDINATES, _MOST_CELLS = 300, 10_000_000  # Beyond either limit, each stratum gets fewer polynomials.


class InformationMatrix(NamedTuple):
    """The matrix M in O(n) storage, for patients who are sorted by stratum and then by time.

    Attributes
    ----------
    diagonal : ndarray, shape (n_patients,)
        D.
    early, late : ndarray, shape (n_patients, 2)
        For i <= j in one stratum, G_ij = early[i] . late[j]. The second column is for competing events.
    projection : ndarray, shape (n_patients, n_terms)
        v.
    strata : ndarray, shape (n_strata + 1,)
        Stratum s is the slice `strata[s]:strata[s + 1]`.
    """

    diagonal: Floats
    early: Floats
    late: Floats
    projection: Floats
    strata: Ints


class ScoreIncrements(NamedTuple):
    """What the multiplier method needs to simulate scores under the null hypothesis.

    Attributes
    ----------
    increment, interaction : ndarray, shape (n_patients,)
        As in `NullModel`.
    weight : ndarray, shape (n_patients,)
        h times the relative hazard.
    inverse_censoring, censoring_survival : ndarray, shapes (n_patients,) and (n_times,)
        As in `RiskSets`.
    centred : ndarray, shape (n_patients, n_terms)
        The whitened terms, minus their mean over the risk set at the patient's own time.
    projection : ndarray, shape (n_patients, n_terms)
        v.
    score_bias : ndarray, shape (n_patients,)
        The expected score under the null hypothesis.
    starts : ndarray, shape (n_times + 1,)
        The first patient with each time, followed by the number of patients.
    inverse_total : ndarray, shape (n_times,)
        1 / W(t), or 0 at a time without events.
    strata : ndarray, shape (n_strata + 1,)
        The first time of each stratum, followed by the number of times.
    """

    increment: Floats
    interaction: Floats
    weight: Floats
    inverse_censoring: Floats
    centred: Floats
    projection: Floats
    score_bias: Floats
    starts: Ints
    inverse_total: Floats
    censoring_survival: Floats
    strata: Ints


@dataclass(frozen=True, eq=False)
class NullModel:
    """A model that has been fitted without the marker.

    Attributes
    ----------
    sets : RiskSets
    event_count : ndarray, shape (n_times,)
        d(t), including any correction of the variance for ties. In a linear or logistic model it is the sum of `risk`.
    risk : ndarray, shape (n_patients,)
        The fitted relative hazard or, in a linear or logistic model, the variance function.
    terms : ndarray, shape (n_patients, n_terms)
    interaction : ndarray, shape (n_patients,)
        h.
    increment : ndarray, shape (n_patients,)
        What the multiplier method multiplies by a normal variate: the event indicator, or the residual.
    residual : ndarray, shape (n_patients,)
        r, each patient's contribution to the score.
    bias : ndarray, shape (n_patients,), or float
        The expectation of r under the null hypothesis.
    """

    sets: RiskSets
    event_count: Floats
    risk: Floats
    terms: Floats
    interaction: Floats
    increment: Floats
    residual: Floats
    bias: Floats | float = 0.0

    @cached_property
    def _fit(self) -> tuple[Floats, Floats, Floats, Floats]:
        """W(t) and, in whitened coordinates, the centred terms, the projection v and the terms."""
        total, means, compensator = self.sets.compensator(self.event_count, self.risk, self.terms)
        information = self.terms.T @ compensator
        scale = np.sqrt(np.maximum(np.diag(information), 1e-300))
        # A term that is constant within every risk set has no information, and is dropped.
        expected_events = self.risk * self.sets.sum_while_at_risk(self.event_count / total)
        is_used = np.diag(information) > 1e-12 * expected_events @ self.terms**2
        values, vectors = np.linalg.eigh((information / scale / scale[:, None])[np.ix_(is_used, is_used)])
        basis = vectors[:, values > 1e-10] / np.sqrt(values[values > 1e-10]) / scale[is_used, None]
        centred = (self.terms - means[self.sets.time_index])[:, is_used] @ basis
        return (
            total,
            centred,
            self.interaction[:, None] * (compensator[:, is_used] @ basis),
            self.terms[:, is_used] @ basis,
        )

    @cached_property
    def information(self) -> InformationMatrix:
        sets, (total, _, projection, _), weight = self.sets, self._fit, self.interaction * self.risk
        steps = self.event_count / total / total
        squares = steps * sets.censoring_survival**2
        cumulative = sets.forward_sums(steps)[sets.time_index]
        weighted = sets.forward_sums(steps * sets.censoring_survival)[sets.time_index]
        later = (sets.backward_sums(squares) - squares)[sets.time_index]
        early = np.column_stack(
            [weight * (cumulative - sets.inverse_censoring * weighted), weight * sets.inverse_censoring]
        )
        late = np.column_stack([weight, weight * (weighted + sets.inverse_censoring * later)])
        diagonal = self.interaction * weight * sets.sum_while_at_risk(self.event_count / total)
        starts = np.append(sets.starts, weight.size)[self._stratum_times]
        return InformationMatrix(diagonal, early, late, np.ascontiguousarray(projection), starts)

    def adjust_scores(self, scores: Floats) -> Floats:
        """Subtract from other scores the part that fitting the model's own terms would remove."""
        _, _, projection, terms = self._fit
        return scores - projection @ (scores @ terms)

    def adjust_terms(self, added: Floats) -> Floats:
        """Multiply further terms by h, and subtract their projection on the model's own terms."""
        _, _, projection, terms = self._fit
        return self.interaction[:, None] * added - terms @ (projection.T @ added)

    def increments(self, score_bias: Floats) -> ScoreIncrements:
        """Collect the inputs of the multiplier method, with `score_bias` added to the model's own bias."""
        sets, (total, centred, _, _) = self.sets, self._fit
        return ScoreIncrements(
            self.increment,
            self.interaction,
            self.interaction * self.risk,
            sets.inverse_censoring,
            np.ascontiguousarray(centred),
            self.information.projection,
            score_bias + self.bias,
            np.append(sets.starts, self.risk.size),
            np.where(self.event_count > 0, 1 / total, 0.0),
            sets.censoring_survival,
            self._stratum_times,
        )

    @cached_property
    def factors(self) -> Floats:
        """A matrix Z, shape (n_patients, n_coordinates), such that G + v v' - Z Z' is positive semidefinite.

        A group's fraction of the total hazard changes smoothly with time, so its projection on a few orthonormal
        polynomials accounts for nearly all of G.
        """
        sets = self.sets
        weight = self.interaction * self.risk
        hazard = self.event_count / self._fit[0]
        strata, patients = self._stratum_times, self.information.strata
        room = min(_MOST_COORDINATES, max(_MOST_CELLS // weight.size, _POLYNOMIALS))
        size = min(-(-room // (strata.size - 1)), _POLYNOMIALS)
        factors = np.zeros((weight.size, size * (strata.size - 1)))
        for stratum in range(strata.size - 1):
            times = slice(*strata[stratum : stratum + 2])
            rows = slice(*patients[stratum : stratum + 2])
            steps = hazard[times, None] * _orthonormal_polynomials(self.event_count[times], size)
            weighted = (sets.censoring_survival[times, None] * steps).cumsum(axis=0)
            time_in_stratum = sets.time_index[rows] - strata[stratum]
            after_competing = sets.inverse_censoring[rows, None] * (weighted[-1] - weighted[time_in_stratum])
            sums = steps.cumsum(axis=0)[time_in_stratum] + after_competing
            factors[rows, stratum * size : (stratum + 1) * size] = weight[rows, None] * sums
        return np.hstack([factors, self.information.projection])

    @cached_property
    def _stratum_times(self) -> Ints:
        stratum = self.sets.stratum
        return np.concatenate([[0], np.flatnonzero(stratum[1:] != stratum[:-1]) + 1, [stratum.size]])


def _orthonormal_polynomials(event_count: Floats, size: int) -> Floats:
    """Evaluate polynomials in the cumulative fraction of events that are orthonormal with weights `event_count`.

    The result has shape (n_times, size). If there are too few event times, the surplus columns are 0.
    """
    passed = (2 * event_count.cumsum() - event_count) / max(event_count.sum(), 1)
    polynomials = np.polynomial.legendre.legvander(passed - 1, size - 1)
    values, vectors = np.linalg.eigh(polynomials.T @ (event_count[:, None] * polynomials))
    return polynomials @ (vectors / np.sqrt(np.where(values > 1e-6 * values[-1], values, np.inf)))
