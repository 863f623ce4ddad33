"""A second cohort is other patients, read as they were coded, and it can contradict the first."""

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.cohorts import analyse, simulate
from support.shared_data import shared_table

FIRST, SECOND = (simulate(seed, 300, lambda x: 2 * x) for seed in (0, 1))
EXPECTED = analyse(FIRST).validate(SECOND, 1).p


def shuffled(table):
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("share", [1, 0.6])
def test_the_training_rows_in_another_order_are_no_second_cohort(ties, share):
    for seed in range(10):
        table = simulate(seed, 300, ties=ties)
        with pytest.raises(xt.InputError, match="with the training cohort"):
            analyse(table).validate(shuffled(table)[: int(300 * share)], 1)


@pytest.mark.parametrize("ids", [np.arange(300), [f"TCGA-{number * 7919:X}" for number in range(300)]])
def test_shared_ids_are_found_even_with_newer_follow_up(ids):
    table = FIRST.assign(hospital_number=ids)
    with pytest.raises(xt.InputError, match=r"shares 30 of its 30 samples .* by their ids"):
        analyse(table, patient="hospital_number").validate(shuffled(table.assign(time=table["time"] + 1))[:30], 1)


@pytest.mark.parametrize("ties", [False, True])
def test_other_patients_pass_even_if_both_studies_count_from_one(ties):
    for seed in range(60):
        first, second = (simulate(seed, n, ties=ties).assign(id=range(n)) for n in (300, 120))
        assert analyse(first).validate(second, 1).validation.degrees == 1


def test_a_second_cohort_coded_otherwise_is_asked_about_or_read_by_its_own_words():
    analysis, one_two = analyse(FIRST, event_value=1), SECOND.assign(event=SECOND["event"] + 1)
    with pytest.raises(xt.InputError, match="coded differently in the second cohort"):
        analysis.validate(one_two, 1)
    assert analysis.validate(one_two, 1, second_event_value=2).p == EXPECTED
    assert analysis.validate(SECOND.assign(event=np.where(SECOND["event"], "Dead", "Alive")), 1).p == EXPECTED
    with pytest.raises(xt.InputError, match="coded differently"):
        analyse(FIRST.assign(event=FIRST["event"] + 1), event_value=2).validate(SECOND, 1)


@pytest.mark.parametrize(
    "retime", [lambda time: time * 365.25, lambda time: (12 * time).round(), lambda time: time.clip(upper=0.5)]
)
def test_a_copy_with_other_times_is_no_second_cohort(retime):
    table = FIRST.assign(x=FIRST["x"].round(2), y=FIRST["y"].round(1))
    with pytest.raises(xt.InputError, match="with the training cohort"):
        analyse(table).validate(shuffled(table.assign(time=retime(table["time"]))), 1)


def test_markers_that_are_ranks_in_both_cohorts_are_no_copies():
    for seed in range(20):
        first, second = (simulate(each, 300, ties=True).assign(x=range(300)) for each in (seed, seed + 100))
        assert analyse(first).validate(second, 1).validation.degrees == 1


def test_a_cap_on_follow_up_needs_one_unit():
    with pytest.raises(xt.InputError, match="different units"):
        analyse(FIRST, max_time=1).validate(SECOND.assign(time=SECOND["time"] / 12), 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_p_that_comes_from_a_reversed_step_is_no_success(seed):
    first = simulate(seed, 900, lambda x: 0.7 * np.floor(3 * x))
    second = simulate(seed + 10, 900, lambda x: -1.5 * (np.floor(3 * x) == 1))
    validation = analyse(first).validate(second, 2)
    assert validation.p < 1e-6
    assert repr(validation).startswith("Not validated")


@pytest.mark.parametrize("cuts", [1, 2])
def test_a_reversed_direction_is_no_success(cuts):
    reversed_ = analyse(FIRST).validate(SECOND.assign(x=1 - SECOND["x"]), cuts)
    assert reversed_.p < 0.001
    assert repr(reversed_).startswith("Not validated: the direction is reversed")
    assert repr(analyse(FIRST).validate(SECOND, cuts)).startswith("Validation P")


def test_a_prognostic_tied_marker_does_not_make_other_patients_seem_to_be_copies():
    table = shared_table("rotterdam").assign(nodes=lambda table: table["nodes"].clip(upper=4))
    for seed in range(10):
        first = table.sample(frac=0.5, random_state=seed)
        assert xt.XTile(first, "nodes", "dtime", "death").validate(table.drop(first.index), 1).p < 0.001


def test_a_cut_point_within_the_second_cohorts_top_category_is_refused():
    first, second = xt.example()[::2], xt.example()[1::2]
    second = second.assign(nodes=second["nodes"].astype(object).mask(second["nodes"] >= 6, "6+"))
    analysis, outcome = xt.XTile(first, "nodes", "rfstime", "status"), {"time": "rfstime", "event": "status"}
    for attempt in (
        lambda: analysis.validate(second, analysis.at(3, 6)),
        lambda: analysis.at(3, 6).assign(second["nodes"]),
        lambda: xt.study(first, "nodes", **outcome, fixed={"nodes": [3, 6]}, validation=second, progress=False),
    ):
        with pytest.raises(xt.InputError, match="may lie on either side of the cut-point 6"):
            attempt()
    assert analysis.validate(second, analysis.at(5)).p == analysis.validate(xt.example()[1::2], analysis.at(5)).p


def censored_at(table, end):
    return table.assign(event=table["event"] * (table["time"] <= end), time=table["time"].clip(upper=end))


@pytest.mark.parametrize("unit", [1, 12])
def test_a_copy_that_was_cut_short_is_found_from_a_tied_marker_alone(unit):
    names = {"os_months": "time", "os_event": "event"}
    table = shared_table("metabric_clinical").rename(columns=names)[["npi", "time", "event"]].dropna()
    table = shuffled(table[table["time"] > 0])[:900]
    copy = shuffled(censored_at(table, 60))
    with pytest.raises(xt.InputError, match="with the training cohort"):
        xt.XTile(table, "npi", "time", "event").validate(copy.assign(time=copy["time"] / unit), 1)


def test_separate_cohorts_whose_follow_up_ends_together_are_no_copies():
    random = np.random.default_rng(0)

    def cohort():
        marker = random.integers(0, 2, 1000)
        return censored_at(pd.DataFrame({"x": marker, "time": random.exponential(80 / 4.5**marker), "event": 1}), 60)

    for _ in range(10):
        assert xt.XTile(cohort(), "x", "time", "event").validate(cohort(), 1).p < 0.001
