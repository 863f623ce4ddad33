"""By simulation: what is said of a division's shape and hazard ratios is as true as it claims."""

import numpy as np
import pandas as pd
import pytest
from lifelines.statistics import logrank_test

import xtile_widget as xt
from support.cohorts import SURVIVAL, analyse, simulate


def share_called_u(log_hazard):
    """Among the significant ones of 150 cohorts."""
    hits = pd.concat(
        xt.screen(simulate(seed, 300, log_hazard), features=["x"], cuts=2, permutations=99, **SURVIVAL)
        for seed in range(150)
    )
    return hits["direction"][hits["p"] <= 0.05].str.startswith("U").mean()


def test_a_u_shape_is_named_only_on_evidence():
    assert share_called_u(lambda x: np.log(2) * (x > 0.5)) < 0.1
    assert share_called_u(lambda x: 1.2 * x) < 0.1
    assert share_called_u(lambda x: 6 * (x - 0.5) ** 2) > 0.5


def test_a_step_is_the_log_rank_test_of_its_two_groups():
    table = simulate(0, 200, lambda x: 4 * (x - 0.5) ** 2, ties=True)
    grouping = analyse(table).search.grouping_at((0.3, 0.7))
    low, middle, high = (part for _, part in table.groupby(np.searchsorted([0.3, 0.7], table["x"])))
    steps = [logrank_test(side.time, middle.time, side.event, middle.event).test_statistic for side in (low, high)]
    assert grouping.cohort.criterion.smaller_adjacent_statistic(grouping.groups) == pytest.approx(min(steps))


@pytest.mark.parametrize("cuts", [1, 2])
@pytest.mark.parametrize("baseline", [0, -2], ids=["many events", "few events"])
def test_corrected_intervals_cover_and_agree_with_the_corrected_p(cuts, baseline):
    covered = []
    for seed in range(300):
        test = analyse(simulate(seed, 150, lambda x: 0 * x + baseline)).test(cuts, 199, seed)
        holds_one = [low <= 1 <= high for low, high in test.hazard_ratio_intervals if not np.isnan(low)]
        covered += holds_one
        if test.p > 0.05:
            assert all(holds_one)
        elif cuts == 1:
            assert not any(holds_one)
    assert np.mean(covered) >= 0.93


def test_a_group_of_one_patient_has_no_corrected_ratio():
    table = simulate(0, 300)
    table.loc[table["time"].nsmallest(2).index, ["x", "event"]] = [[0.5, 1], [2, 1]]
    resampled = analyse(table, min_group=0).bootstrap(1, 40)
    assert resampled.division.sizes[1] == 1
    assert np.isnan(resampled.hazard_ratios[0])
