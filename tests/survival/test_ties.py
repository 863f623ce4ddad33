"""Efron's approximation, against sums that are small enough to do by hand."""

import numpy as np
from numpy.testing import assert_allclose

from xtile_widget.core.statuses import CENSORED, EVENT
from xtile_widget.survival.baseline import baseline_hazard

TIME = np.array([1.0, 1.0, 1.0, 2.0, 3.0])
STATUS = np.array([EVENT, EVENT, CENSORED, EVENT, CENSORED])
RISK = np.array([1.0, 3.0, 2.0, 4.0, 5.0])
TIMES = np.array([0.5, 1.0, 2.5])


def test_the_second_of_two_tied_events_has_half_of_their_risk_removed():
    first = 1 / 15 + 1 / (15 - 4 / 2)
    hazard = baseline_hazard(TIME, STATUS, np.log(RISK), TIMES, is_subdistribution=False)
    assert_allclose(hazard, [0, first, first + 1 / 9])


def test_the_subdistribution_hazard_has_breslows_ties():
    hazard = baseline_hazard(TIME, STATUS, np.log(RISK), TIMES, is_subdistribution=True)
    assert_allclose(hazard, [0, 2 / 15, 2 / 15 + 1 / 9])
