"""The Kaplan-Meier estimator of survival, and the Aalen-Johansen estimator of cumulative incidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.core.regression import Z_95
from xtile_widget.core.statuses import COMPETING, EVENT


@kernel()
def _product_limit(time: Floats, status: Ints, spacing: float) -> Floats:
    """Return rows of time, number at risk, number censored, survival S, cumulative incidence F and Var F.

    There is one column for the start of follow-up and one for each distinct time. At event time t_j let N be the number
    at risk, d the number of events of any cause and d_1 the number of events of interest. Var F(t) is the sum over t_j
    <= t of

        (F(t) - F_j)^2 d / (N (N - d)) + S_{j-1}^2 d_1 (N - d_1) / N^3 - 2 (F(t) - F_j) S_{j-1} d_1 / N^2

    which is Greenwood's variance when there are no competing events. Times within `spacing` of a column's first time
    share that column, which then has the estimates of the last of them.
    """
    n = time.size
    steps = np.empty((6, min(n, int(time[-1] / spacing) + 2) + 1 if n and spacing else n + 1))
    for row in range(6):
        steps[row, 0] = 0.0
    steps[1, 0], steps[3, 0] = n, 1.0
    survival, incidence, greenwood, linear, variance = 1.0, 0.0, 0.0, 0.0, 0.0
    first, step, step_start = 0, 0, -np.inf
    while first < n:
        last, events, competing = first, 0.0, 0.0
        while last < n and time[last] == time[first]:
            events += status[last] == EVENT
            competing += status[last] == COMPETING
            last += 1
        at_risk, failed = float(n - first), events + competing
        inverse_at_risk = 1.0 / at_risk
        increment = survival * events * inverse_at_risk
        variance += increment * (
            increment * greenwood + 2 * linear + survival * (at_risk - events) * inverse_at_risk * inverse_at_risk
        )
        linear += increment * (greenwood - inverse_at_risk)
        greenwood += failed * inverse_at_risk / max(at_risk - failed, 1.0)
        incidence += increment
        survival *= (at_risk - failed) / at_risk
        if time[first] - step_start > spacing:
            step, step_start = step + 1, time[first]
            steps[1, step], steps[2, step] = at_risk, 0.0
        steps[0, step], steps[2, step] = time[first], steps[2, step] + last - first - failed
        steps[3, step], steps[4, step], steps[5, step] = survival, incidence, max(variance, 0.0)
        first = last
    return steps[:, : step + 1]


@dataclass(frozen=True, eq=False)
class Curve:
    """The survival or cumulative incidence curve of one group.

    Attributes
    ----------
    time, at_risk, censored, estimate, variance : ndarray, shape (n_steps,)
        The first step is the start of follow-up, and the others are the distinct times.
    has_ended : bool
        Whether the overall survival has reached 0, so that the curve is known at any later time.
    """

    time: Floats
    at_risk: Floats
    censored: Floats
    estimate: Floats
    variance: Floats
    has_ended: bool

    @classmethod
    def fit(cls, time: Floats, status: Ints, incidence: bool = False, spacing: float = 0.0) -> "Curve":
        """Estimate survival or, with `incidence`, the cumulative incidence, from patients sorted by time.

        A positive `spacing` merges steps that are closer than that, and the curve is then suitable only for plotting.
        """
        steps = _product_limit(time, status, spacing)
        return cls(steps[0], steps[1], steps[2], steps[4 if incidence else 3], steps[5], bool(steps[3, -1] == 0))

    def band(self, steps: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """Return the pointwise 95% confidence limits on the log-log scale, NaN where the estimate is 0 or 1."""
        estimate = self.estimate[steps]
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            log = np.log(np.where((estimate > 0) & (estimate < 1 - 1e-12), estimate, np.nan))
            factor = np.exp(Z_95 * np.sqrt(self.variance[steps]) / (estimate * log))
            return np.exp(log / factor), np.exp(log * factor)

    def at(self, time: float) -> tuple[float, float, float]:
        """Return the estimate and its 95% confidence limits at `time`, NaN beyond the last follow-up."""
        if time > self.time[-1] and not self.has_ended:
            return math.nan, math.nan, math.nan
        step = np.searchsorted(self.time, [time], side="right") - 1
        lower, upper = self.band(step)
        return float(self.estimate[step[0]]), float(lower[0]), float(upper[0])

    def to_frame(self, times: Sequence[float] | None = None) -> pd.DataFrame:
        """Tabulate the estimate, its confidence limits and the number at risk, at each step or at `times`."""
        if times is None:
            at, estimates = self.time[1:], np.column_stack([self.estimate, *self.band()])[1:]
        else:
            at = np.atleast_1d(np.asarray(times, float))
            if not (at >= 0).all():
                raise InputError("The times must be numbers of 0 or more.")
            estimates = np.array([self.at(time) for time in at])
        frame = pd.DataFrame(estimates, pd.Index(at, name="time"), ["estimate", "lower", "upper"])
        return frame.assign(at_risk=self.at_risk_at(at))

    def at_risk_at(self, times: Floats) -> Ints:
        """Return the number at risk just before each of `times`."""
        steps = np.searchsorted(self.time[1:], times)
        counts = self.at_risk[np.minimum(steps + 1, self.time.size - 1)]
        return np.where(steps < self.time.size - 1, counts, 0).astype(int)

    def median(self) -> tuple[float, float, float]:
        """Return the median survival time and its 95% confidence limits, each NaN if it is not reached."""
        heights = np.array([self.estimate, *self.band()])
        reached, passed = heights <= 0.5 + 1e-9, heights < 0.5 - 1e-9
        # If a curve is exactly one half over an interval, R reports the middle of that interval.
        ends = np.where(passed.any(axis=1), passed.argmax(axis=1), -1)
        times = np.where(reached.any(axis=1), (self.time[reached.argmax(axis=1)] + self.time[ends]) / 2, np.nan)
        median, lower, upper = times.tolist()
        return median, lower, upper
