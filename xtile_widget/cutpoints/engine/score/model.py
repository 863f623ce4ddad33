"""A fitted null model as numbers for each patient, from which the score test of any division follows.

Adding h_i f_i to the model, for a step function f of the marker, has the score r'f and the information f'Mf:

    M = diag(D) - K - v v'        K_ij = sum over moments t of y_i(t) y_j(t) mass(t) / W(t)^2

y_i(t) is h_i times the patient's risk and weight, and v is the whitened covariance with the model's own terms. For
i before j in one stratum K_ij is early_i . late_j, with two numbers on each side. A linear or logistic model is the
case of one moment in each stratum.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.survival.risk_sets import RiskSets

_POLYNOMIALS = 12
_MOST_AXES, _MOST_CELLS = 300, 10_000_000  # Beyond either, strata get fewer polynomials each.


class Information(NamedTuple):
    """What kernels need of M. Patients are in order of stratum, then of time."""

    diagonal: Floats
    early: Floats
    late: Floats
    projection: Floats
    strata: Ints


class Increments(NamedTuple):
    """What kernels need to draw scores under no effect."""

    jump: Floats  # By patient: their event, or their residual.
    multiplier: Floats  # h.
    weight: Floats  # h times the risk.
    lingering: Floats
    centred: Floats  # Their whitened terms, less the mean of their moment.
    projection: Floats
    drift: Floats  # The score's known bias, if any.
    starts: Ints  # By moment, its first patient; and then the number of patients.
    inverse_total: Floats
    uncensored: Floats
    strata: Ints  # By stratum, its first moment; and then the number of moments.


@dataclass(frozen=True, eq=False)
class NullModel:
    """`mass` is each moment's events. `jump` has variance `mass` within a moment, and `residual` is the score."""

    sets: RiskSets
    mass: Floats
    risk: Floats
    terms: Floats
    multiplier: Floats
    jump: Floats
    residual: Floats
    bias: Floats | float = 0.0  # What the score is expected to be under no effect.

    @cached_property
    def _fit(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The total risks, the centred terms, the projection, and the terms; the last three whitened."""
        total, means, compensation = self.sets.compensation(self.mass, self.risk, self.terms)
        information = self.terms.T @ compensation
        scale = np.sqrt(np.maximum(np.diag(information), 1e-300))
        # A term that nobody at risk tells apart from the others has no information, and is dropped.
        is_used = np.diag(information) > 1e-12 * (self.risk * self.sets.exposure(self.mass / total)) @ self.terms**2
        values, vectors = np.linalg.eigh((information / scale / scale[:, None])[np.ix_(is_used, is_used)])
        basis = vectors[:, values > 1e-10] / np.sqrt(values[values > 1e-10]) / scale[is_used, None]
        centred = (self.terms - means[self.sets.moment])[:, is_used] @ basis
        return (
            total,
            centred,
            self.multiplier[:, None] * (compensation[:, is_used] @ basis),
            self.terms[:, is_used] @ basis,
        )

    @cached_property
    def information(self) -> Information:
        sets, (total, _, projection, _), weight = self.sets, self._fit, self.multiplier * self.risk
        steps = self.mass / total / total
        squares = steps * sets.uncensored**2
        plain, faded = sets.up_to_each(steps)[sets.moment], sets.up_to_each(steps * sets.uncensored)[sets.moment]
        later = (sets.from_each(squares) - squares)[sets.moment]
        early = np.column_stack([weight * (plain - sets.lingering * faded), weight * sets.lingering])
        late = np.column_stack([weight, weight * (faded + sets.lingering * later)])
        diagonal = self.multiplier * weight * sets.exposure(self.mass / total)
        starts = np.append(sets.starts, weight.size)[self._stratum_moments]
        return Information(diagonal, early, late, np.ascontiguousarray(projection), starts)

    def without_terms(self, scores: Floats) -> Floats:
        """Other scores, less what fitting the model's terms would take from them."""
        _, _, projection, terms = self._fit
        return scores - projection @ (scores @ terms)

    def efficient(self, added: Floats) -> Floats:
        """Further terms times the multiplier, less their projection on the model's own."""
        _, _, projection, terms = self._fit
        return self.multiplier[:, None] * added - terms @ (projection.T @ added)

    def increments(self, drift: Floats) -> Increments:
        sets, (total, centred, _, _) = self.sets, self._fit
        return Increments(
            self.jump,
            self.multiplier,
            self.multiplier * self.risk,
            sets.lingering,
            np.ascontiguousarray(centred),
            self.information.projection,
            drift + self.bias,
            np.append(sets.starts, self.risk.size),
            np.where(self.mass > 0, 1 / total, 0.0),
            sets.uncensored,
            self._stratum_moments,
        )

    @cached_property
    def features(self) -> Floats:
        """For each patient, a short vector whose products fall short of K + v v' by a positive semidefinite rest.

        A group's share of the risk changes smoothly as the events go by, so a few polynomials carry nearly all of K.
        """
        sets, weight, hazard = self.sets, self.multiplier * self.risk, self.mass / self._fit[0]
        strata, patients = self._stratum_moments, self.information.strata
        room = min(_MOST_AXES, max(_MOST_CELLS // weight.size, _POLYNOMIALS))
        size = min(-(-room // (strata.size - 1)), _POLYNOMIALS)
        features = np.zeros((weight.size, size * (strata.size - 1)))
        for stratum in range(strata.size - 1):
            moments, rows = slice(*strata[stratum : stratum + 2]), slice(*patients[stratum : stratum + 2])
            steps = hazard[moments, None] * _orthonormal_polynomials(self.mass[moments], size)
            faded = (sets.uncensored[moments, None] * steps).cumsum(axis=0)
            own = sets.moment[rows] - strata[stratum]
            sums = steps.cumsum(axis=0)[own] + sets.lingering[rows, None] * (faded[-1] - faded[own])
            features[rows, stratum * size : (stratum + 1) * size] = weight[rows, None] * sums
        return np.hstack([features, self.information.projection])

    @cached_property
    def _stratum_moments(self) -> Ints:
        stratum = self.sets.stratum
        return np.concatenate([[0], np.flatnonzero(stratum[1:] != stratum[:-1]) + 1, [stratum.size]])


def _orthonormal_polynomials(mass: Floats, size: int) -> Floats:
    """In the share of the events that have passed, under the weights `mass`. Those that it cannot tell apart are 0."""
    passed = (2 * mass.cumsum() - mass) / max(mass.sum(), 1)
    polynomials = np.polynomial.legendre.legvander(passed - 1, size - 1)
    values, vectors = np.linalg.eigh(polynomials.T @ (mass[:, None] * polynomials))
    return polynomials @ (vectors / np.sqrt(np.where(values > 1e-6 * values[-1], values, np.inf)))
