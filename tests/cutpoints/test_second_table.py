"""The one path by which a second table is read and compared with the first cohort."""

import numpy as np
import pytest

import xtile_widget as xt
from support.cohorts import analyse, simulate
from support.shared_data import shared_table
from xtile_widget.cutpoints.second_cohort import read_second_cohort, second_options

FIRST, SECOND = (simulate(seed, 300, lambda x: 2 * x) for seed in (0, 1))


def test_status_codes_are_transferred_or_stated():
    first, one_two = analyse(FIRST, event_value=1).cohort, SECOND.assign(event=SECOND["event"] + 1)
    assert read_second_cohort(first, SECOND).events == SECOND["event"].sum()
    assert read_second_cohort(first, one_two, event_value=2).events == SECOND["event"].sum()
    with pytest.raises(xt.InputError, match=r"coded differently.* with second_event_value"):
        read_second_cohort(first, one_two)


def test_statements_about_a_replaced_column_are_forgotten():
    first = analyse(FIRST, event_value=0, time_unit="years").cohort
    table = SECOND.assign(months=12 * SECOND["time"], died=SECOND["event"])
    kept = second_options(first, table, {})
    replaced = second_options(first, table, {"time": "months", "event": "died"})
    assert (kept.event_value, kept.time_unit) == ((0,), "years")
    assert (replaced.event_value, replaced.time_unit) == ((), None)


@pytest.mark.parametrize("factor", [0.01, 100])
def test_a_marker_in_another_unit_is_refused(factor):
    with pytest.raises(xt.InputError, match="In the second table: 'x' seems to be in another unit"):
        read_second_cohort(analyse(FIRST).cohort, SECOND.assign(x=SECOND["x"] * factor))


def test_the_unit_of_time_matters_only_with_a_limit_on_follow_up():
    months = SECOND.assign(time=12 * SECOND["time"])
    assert read_second_cohort(analyse(FIRST).cohort, months).n == 300
    with pytest.raises(xt.InputError, match="different units"):
        read_second_cohort(analyse(FIRST, max_time=1).cohort, months)


def test_another_kind_of_outcome_is_refused():
    first = xt.XTile(FIRST, "x", outcome="y").cohort
    with pytest.raises(xt.InputError, match="a numeric outcome alone, and the second for a binary outcome"):
        read_second_cohort(first, SECOND.assign(y=np.arange(300) % 2))


def test_shared_patients_are_refused():
    with pytest.raises(xt.InputError, match="shares patients"):
        read_second_cohort(analyse(FIRST).cohort, FIRST[:200])


@pytest.mark.parametrize("marker", ["age", "nodes", "pgr", "er"])
def test_cohorts_with_another_case_mix_are_accepted(marker):
    rotterdam, gbsg2 = shared_table("rotterdam").rename(columns={"rtime": "rfstime", "recur": "status"}), xt.example()
    for first, second in ((rotterdam, gbsg2), (gbsg2, rotterdam)):
        cohort = xt.XTile(first, marker, "rfstime", "status", max_time=1826).cohort
        assert read_second_cohort(cohort, second).n == len(second)


def test_results_say_which_patients_they_describe():
    analysis = analyse(FIRST)
    study = xt.study(FIRST, "x", "time", "event", ratio=0.5, permutations=19)
    for validation, n in (
        (analysis.validate(cuts=1), 150),
        (analysis.validate(SECOND, 1), 300),
        (study.test.validation, 150),
    ):
        assert validation.training.notes[0].startswith(f"{n} patients in the training set: ")
        assert validation.validation.notes[0].startswith(f"{n} patients in the validation set: ")
    assert analysis.best(1).notes[0].startswith("300 patients: ")
