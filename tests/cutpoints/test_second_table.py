"""The one path by which a second table is read and compared with the first cohort."""

import json

import numpy as np
import pytest

import xtile_widget as xt
from support.cohorts import analyse, simulate
from support.shared_data import shared_table
from xtile_widget.cutpoints.second_cohort import read_second_cohort, second_options
from xtile_widget.data.matching.options import SecondTableOptions

FIRST, SECOND = (simulate(seed, 300, lambda x: 2 * x) for seed in (0, 1))


def read_second(first, table, **stated):
    return read_second_cohort(first, table, SecondTableOptions.of(stated))


def test_status_codes_are_transferred_or_stated():
    first, one_two = analyse(FIRST, event_value=1).cohort, SECOND.assign(event=SECOND["event"] + 1)
    assert read_second(first, SECOND).events == SECOND["event"].sum()
    assert read_second(first, one_two, second_event_value=2).events == SECOND["event"].sum()
    with pytest.raises(xt.InputError, match=r"coded differently.* with second_event_value"):
        read_second(first, one_two)


def test_statements_about_a_replaced_column_are_forgotten():
    first = analyse(FIRST, event_value=0, time_unit="years").cohort
    table = SECOND.assign(months=12 * SECOND["time"], died=SECOND["event"])
    kept = second_options(first, table, {}, SecondTableOptions())
    replaced = second_options(first, table, {"time": "months", "event": "died"}, SecondTableOptions())
    assert (kept.event_value, kept.time_unit) == ((0,), "years")
    assert (replaced.event_value, replaced.time_unit) == ((), None)


@pytest.mark.parametrize("factor", [0.01, 100])
def test_a_marker_in_another_unit_is_refused(factor):
    with pytest.raises(xt.InputError, match="In the second table: 'x' seems to be in another unit"):
        read_second(analyse(FIRST).cohort, SECOND.assign(x=SECOND["x"] * factor))


def test_the_unit_of_time_matters_only_with_a_limit_on_follow_up():
    months = SECOND.assign(time=12 * SECOND["time"])
    assert read_second(analyse(FIRST).cohort, months).n == 300
    with pytest.raises(xt.InputError, match="different units"):
        read_second(analyse(FIRST, max_time=1).cohort, months)


def test_another_kind_of_outcome_is_refused():
    first = xt.XTile(FIRST, "x", outcome="y").cohort
    with pytest.raises(xt.InputError, match="a numeric outcome alone, and the second for a binary outcome"):
        read_second(first, SECOND.assign(y=np.arange(300) % 2))


def test_shared_patients_are_refused():
    with pytest.raises(xt.InputError, match="shares patients"):
        read_second(analyse(FIRST).cohort, FIRST[:200])


@pytest.mark.parametrize("marker", ["age", "nodes", "pgr", "er"])
def test_cohorts_with_another_case_mix_are_accepted(marker):
    rotterdam, gbsg2 = shared_table("rotterdam").rename(columns={"rtime": "rfstime", "recur": "status"}), xt.example()
    for first, second in ((rotterdam, gbsg2), (gbsg2, rotterdam)):
        cohort = xt.XTile(first, marker, "rfstime", "status", max_time=1826).cohort
        assert read_second(cohort, second).n == len(second)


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


def rotterdam_and_reversed():
    table = shared_table("rotterdam")
    return table[::3], table[1::3], table[1::3].assign(death=1 - table["death"])


@pytest.mark.parametrize("stated", [{}, {"event_value": 1}])
def test_a_second_cohort_whose_events_are_coded_the_other_way_round_raises_a_question(stated):
    first, second, reversed_second = rotterdam_and_reversed()
    outcome = {"time": "dtime", "event": "death", **stated}
    analysis = xt.XTile(first, "pgr", **outcome)
    for ask in (
        lambda: analysis.validate(reversed_second, 1),
        lambda: xt.study(first, ["pgr"], validation=reversed_second, **outcome),
        lambda: xt.screen(first, features=["pgr", "nodes"], **outcome).replicate(reversed_second),
    ):
        with pytest.raises(xt.InputError, match="coded the other way round"):
            ask()
    assert analysis.validate(reversed_second, 1, second_event_value=0).p == analysis.validate(second, 1).p


def test_a_saved_study_opens_without_the_question_about_its_second_cohorts_coding(tmp_path):
    first, _, second = rotterdam_and_reversed()
    study = xt.study(first, ["pgr"], "dtime", "death", validation=second, second_event_value=1, permutations=99)
    path = study.save(tmp_path / "work.json")
    saved = json.loads(path.read_text("utf-8"))
    for recipe in (saved["recipe"], saved["log"][0]["recipe"]):
        recipe["options"]["second_event_value"] = []
    path.write_text(json.dumps(saved))
    again = xt.reopen(path, first, second)
    assert (again.p, again.count_analyses()) == (study.p, {"studies": 1})
    assert "coded the other way round, so check them" in repr(again)
    with pytest.raises(xt.InputError, match="coded the other way round"):
        xt.reopen(path, first, second[1:], changed=True)


def test_a_question_about_the_second_tables_values_names_that_table():
    table = xt.example()
    second = table[1::2].assign(size=lambda rows: rows["size"].mask(rows.index % 50 == 1, 999))
    with pytest.raises(xt.InputError, match=r"^In the second table: .*999"):
        xt.XTile(table[::2], "size", "rfstime", "status").validate(second, 1)


def test_saved_work_opens_although_its_pinned_validation_now_raises_a_question(tmp_path):
    first, _, second = rotterdam_and_reversed()
    analysis = xt.XTile(first, "pgr", "dtime", "death")
    validation = analysis.validate(second, 1, second_event_value=1)
    analysis.pin = analysis.select(validation)
    path = analysis.save(tmp_path / "work.json")
    saved = json.loads(path.read_text("utf-8"))
    for call in (saved["pin"], saved["log"][0]["call"]):
        del call["options"]["second_event_value"]
    path.write_text(json.dumps(saved))
    again = xt.reopen(path, first, second)
    assert again.select().grouping.division.cuts == validation.cuts
    assert "coded the other way round" in repr(again)
