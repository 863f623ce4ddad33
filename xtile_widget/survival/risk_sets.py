"""Sums over risk sets, in which a patient with a competing event stays on with Fine and Gray's falling weight."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints, kernel


@kernel()
def _running_sums(values: Floats, stratum: Ints) -> Floats:
    sums = values.copy()
    for row in range(1, len(values)):
        if stratum[row] == stratum[row - 1]:
            for column in range(values.shape[1]):
                sums[row, column] += sums[row - 1, column]
    return sums


def _by_row(factors: Floats, values: Floats) -> Floats:
    return (factors * values.T).T


@dataclass(frozen=True, eq=False)
class RiskSets:
    """For patients in order of stratum, then of time. A moment is one distinct time within one stratum.

    Patient i's weight at a later moment t is `lingering[i] * uncensored[t]`, which is G(t) / G(t_i) after a competing
    event and otherwise 0.
    """

    moment: Ints  # By patient.
    starts: Ints  # By moment, its first patient,
    stratum: Ints  # its stratum,
    uncensored: Floats  # and G just before it.
    lingering: Floats

    @classmethod
    def of(cls, time: Floats, stratum: Ints) -> Self:
        is_new = np.append(True, (time[1:] != time[:-1]) | (stratum[1:] != stratum[:-1]))
        starts = np.flatnonzero(is_new)
        return cls(
            np.cumsum(is_new) - 1, starts, stratum[starts].astype(np.int64), np.ones(starts.size), np.zeros(time.size)
        )

    def with_competing(
        self, is_competing: Flags, is_censored: Flags, events_first: bool, among: Flags | bool = True
    ) -> "RiskSets":
        """G is the Kaplan-Meier curve of censoring `among` some patients.

        At a tie R's finegray lets events leave before the censoring, and crr does not.
        """
        censored, ended = (self.at_moments((each & among).astype(float)) for each in (is_censored, ~is_censored))
        at_risk = self.from_each(censored + ended) - ended * events_first
        steps = np.log(np.maximum(1 - censored / np.maximum(at_risk, 1), 1e-30))
        uncensored = np.exp(self.up_to_each(steps) - steps)
        return RiskSets(
            self.moment, self.starts, self.stratum, uncensored, (is_competing & among) / uncensored[self.moment]
        )

    def at_moments(self, by_patient: Floats) -> Floats:
        return np.add.reduceat(by_patient, self.starts)

    def up_to_each(self, by_moment: Floats) -> Floats:
        """Running sums within strata, each with its own moment."""
        columns = np.ascontiguousarray(by_moment.reshape(len(by_moment), by_moment[0].size), float)
        return _running_sums(columns, self.stratum).reshape(by_moment.shape)

    def from_each(self, by_moment: Floats) -> Floats:
        columns = np.ascontiguousarray(by_moment.reshape(len(by_moment), by_moment[0].size)[::-1], float)
        return _running_sums(columns, self.stratum[::-1].copy())[::-1].reshape(by_moment.shape)

    def lingering_before(self, by_patient: Floats) -> Floats:
        """For each moment, the sum of `lingering` times these values over the patients of earlier moments."""
        own = self.at_moments(_by_row(self.lingering, by_patient))
        return self.up_to_each(own) - own

    def at_risk(self, by_patient: Floats) -> Floats:
        """For each moment, the weighted sum over those at risk."""
        sums = self.from_each(self.at_moments(by_patient))
        return sums + _by_row(self.uncensored, self.lingering_before(by_patient)) if self.lingering.any() else sums

    def exposure(self, by_moment: Floats) -> Floats:
        """For each patient, the weighted sum over the moments at which they are at risk."""
        sums = self.up_to_each(by_moment)[self.moment]
        if not self.lingering.any():
            return sums
        faded = _by_row(self.uncensored, by_moment)
        return sums + _by_row(self.lingering, (self.from_each(faded) - faded)[self.moment])

    def compensation(self, mass: Floats, risk: Floats, terms: Floats) -> tuple[Floats, Floats, Floats]:
        """Each moment's total risk W and mean terms, and for each patient risk x the sum of (terms - mean) mass / W."""
        total = np.maximum(self.at_risk(risk), 1e-300)
        means = _by_row(1 / total, self.at_risk(_by_row(risk, terms)))
        hazard = mass / total
        centred = _by_row(self.exposure(hazard), terms) - self.exposure(_by_row(hazard, means))
        return total, means, _by_row(risk, centred)
