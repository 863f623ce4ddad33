"""Sums over risk sets, for the Cox model and for the Fine-Gray model of the subdistribution hazard."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.execution.kernels import kernel


@kernel()
def _running_sums(values: Floats, stratum: Ints) -> Floats:
    sums = values.copy()
    for row in range(1, len(values)):
        if stratum[row] == stratum[row - 1]:
            for column in range(values.shape[1]):
                sums[row, column] += sums[row - 1, column]
    return sums


def _scale_rows(factors: Floats, values: Floats) -> Floats:
    return (factors * values.T).T


@dataclass(frozen=True, eq=False)
class RiskSets:
    """The risk sets of patients who are sorted by stratum and then by time.

    Each distinct time within each stratum has one risk set. Patient i is in it with weight 1 up to their own time t_i.
    At a later time t the weight is G(t-) / G(t_i-) if they had a competing event, and otherwise 0, where G is the
    survival function of the censoring times.

    Attributes
    ----------
    time_index : ndarray, shape (n_patients,)
        The index of each patient's time among the distinct times.
    starts : ndarray, shape (n_times,)
        The first patient with each time.
    stratum : ndarray, shape (n_times,)
    censoring_survival : ndarray, shape (n_times,)
        G(t-).
    inverse_censoring : ndarray, shape (n_patients,)
        1 / G(t_i-) for a patient with a competing event, and otherwise 0.
    """

    time_index: Ints
    starts: Ints
    stratum: Ints
    censoring_survival: Floats
    inverse_censoring: Floats

    @classmethod
    def of(cls, time: Floats, stratum: Ints) -> Self:
        """Build the ordinary risk sets, which a patient leaves at their own time."""
        is_new = np.append(True, (time[1:] != time[:-1]) | (stratum[1:] != stratum[:-1]))
        starts = np.flatnonzero(is_new)
        return cls(
            np.cumsum(is_new) - 1, starts, stratum[starts].astype(np.int64), np.ones(starts.size), np.zeros(time.size)
        )

    def with_competing(
        self, is_competing: Flags, is_censored: Flags, events_first: bool, among: Flags | bool = True
    ) -> "RiskSets":
        """Return the Fine-Gray risk sets, with G the Kaplan-Meier estimate `among` the chosen patients.

        With `events_first`, events precede censorings at the same time, as in R's `finegray`. In cmprsk's `crr` they do
        not.
        """
        censored, events = (self.sum_by_time((each & among).astype(float)) for each in (is_censored, ~is_censored))
        at_risk = self.backward_sums(censored + events) - events * events_first
        log_factors = np.log(np.maximum(1 - censored / np.maximum(at_risk, 1), 1e-30))
        censoring_survival = np.exp(self.forward_sums(log_factors) - log_factors)
        return RiskSets(
            self.time_index,
            self.starts,
            self.stratum,
            censoring_survival,
            (is_competing & among) / censoring_survival[self.time_index],
        )

    def sum_by_time(self, by_patient: Floats) -> Floats:
        """Sum over the patients who have each distinct time."""
        return np.add.reduceat(by_patient, self.starts)

    def forward_sums(self, by_time: Floats) -> Floats:
        """Sum over the times of the stratum up to and including each time."""
        columns = np.ascontiguousarray(by_time.reshape(len(by_time), by_time[0].size), float)
        return _running_sums(columns, self.stratum).reshape(by_time.shape)

    def backward_sums(self, by_time: Floats) -> Floats:
        """Sum over the times of the stratum from each time onwards."""
        columns = np.ascontiguousarray(by_time.reshape(len(by_time), by_time[0].size)[::-1], float)
        return _running_sums(columns, self.stratum[::-1].copy())[::-1].reshape(by_time.shape)

    def competing_before(self, by_patient: Floats) -> Floats:
        """For each time, sum the values divided by G(t_i-) over the patients with an earlier competing event."""
        at_each_time = self.sum_by_time(_scale_rows(self.inverse_censoring, by_patient))
        return self.forward_sums(at_each_time) - at_each_time

    def at_risk(self, by_patient: Floats) -> Floats:
        """For each time, return the weighted sum over its risk set."""
        sums = self.backward_sums(self.sum_by_time(by_patient))
        return (
            sums + _scale_rows(self.censoring_survival, self.competing_before(by_patient))
            if self.inverse_censoring.any()
            else sums
        )

    def sum_while_at_risk(self, by_time: Floats) -> Floats:
        """For each patient, return the weighted sum over the times at which they are at risk."""
        sums = self.forward_sums(by_time)[self.time_index]
        if not self.inverse_censoring.any():
            return sums
        weighted = _scale_rows(self.censoring_survival, by_time)
        return sums + _scale_rows(self.inverse_censoring, (self.backward_sums(weighted) - weighted)[self.time_index])

    def compensator(self, event_count: Floats, risk: Floats, terms: Floats) -> tuple[Floats, Floats, Floats]:
        """Compute each patient's compensator of the score, with Breslow's ties.

        Parameters
        ----------
        event_count : ndarray, shape (n_times,)
            d(t), the number of events.
        risk : ndarray, shape (n_patients,)
            The relative hazards w_i.
        terms : ndarray, shape (n_patients, n_terms)
            The covariates z_i.

        Returns
        -------
        total : ndarray, shape (n_times,)
            W(t), the sum of w over the risk set.
        means : ndarray, shape (n_times, n_terms)
            m(t), the mean of z over the risk set, weighted by w.
        compensator : ndarray, shape (n_patients, n_terms)
            w_i times the sum of (z_i - m(t)) d(t) / W(t) over the times at which patient i is at risk.
        """
        total = np.maximum(self.at_risk(risk), 1e-300)
        means = _scale_rows(1 / total, self.at_risk(_scale_rows(risk, terms)))
        hazard = event_count / total
        centred = _scale_rows(self.sum_while_at_risk(hazard), terms) - self.sum_while_at_risk(
            _scale_rows(hazard, means)
        )
        return total, means, _scale_rows(risk, centred)
