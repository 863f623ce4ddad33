"""Which row counts when the rows of one patient disagree."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.preparing import prepare
from xtile_widget.data.samples.merging import raw_outcome, refuse_unsettled
from xtile_widget.work.recipes import CutRecipe

RANDOM = np.random.default_rng(0)
FIRST = pd.DataFrame({"mrn": range(60), "x": RANDOM.normal(size=60), "t": RANDOM.integers(1, 80, 60), "e": 1})
LAST = FIRST.assign(x=RANDOM.normal(size=60))
VISITS = pd.concat(
    [FIRST.assign(visit=1, drawn="28.01.2019"), LAST.assign(visit=2, drawn="03.02.2019")], ignore_index=True
)


def analyse(table, **options):
    return xt.XTile(table, "x", "t", "e", one_row_each=True, **options).best(cuts=1)


def question(table, **options):
    with pytest.raises(xt.InputError, match="disagree in 'x'") as error:
        analyse(table, **options)
    return error.value


def test_rows_that_disagree_are_asked_about_with_each_way_to_order_them():
    answers = question(VISITS.assign(weight=range(120))).answers
    assert [tuple(answer.options.values()) for answer in answers] == [
        *((rule, order) for order in ("visit", "drawn") for rule in ("first", "last")),
        *((rule,) for rule in ("first", "last", "complete")),
    ]
    assert [answer.options for answer in answers if answer.was_assumed] == [{"keep_row": "complete"}]


def test_at_most_three_columns_are_offered_and_only_the_stated_one_if_there_is_one():
    table = VISITS.assign(cycle=VISITS["visit"], week=VISITS["visit"])
    assert len(question(table).answers) == 3 * 2 + 3
    assert {answer.options["order_by"] for answer in question(table, order_by="week").answers} == {"week"}


@pytest.mark.parametrize("order_by", ["visit", "drawn"])
@pytest.mark.parametrize(("keep_row", "kept"), [("first", FIRST), ("last", LAST)])
def test_a_stated_order_gives_one_result_for_any_order_of_the_file(order_by, keep_row, kept):
    for table in (VISITS, VISITS[::-1], VISITS.sample(frac=1, random_state=0)):
        found = analyse(table, keep_row=keep_row, order_by=order_by)
        assert found.statistic == analyse(kept).statistic
        assert f"The {keep_row} row by {order_by!r} was used; the rows of 60 patients disagreed" in str(found)


def test_the_order_of_the_file_counts_if_it_is_chosen():
    table = pd.concat([LAST.assign(t=np.nan), FIRST, LAST], ignore_index=True)
    assert analyse(table, keep_row="complete").statistic == analyse(FIRST).statistic
    found = analyse(table, keep_row="last")
    assert found.statistic == analyse(LAST).statistic
    assert "The last row in the file was used" in str(found)


@pytest.mark.parametrize("visit", [1, np.nan])
def test_a_tie_or_a_blank_in_the_order_matters_only_where_the_rows_disagree(visit):
    table = VISITS.assign(visit=VISITS["visit"].where(VISITS.index != 60, visit))
    error = question(table, keep_row="first", order_by="visit")
    assert "'visit' is tied or blank" in str(error)
    assert error.answers[0].options == {"keep_row": "first", "order_by": "drawn"}
    table.loc[60, "x"] = table.loc[0, "x"]
    assert analyse(table, keep_row="first", order_by="visit").statistic == analyse(FIRST).statistic


def test_a_screen_asks_which_sample_of_a_patient_counts():
    table = pd.concat([FIRST, FIRST]).set_axis([f"S{row}" for row in range(120)])
    genes = pd.DataFrame({"gene": VISITS["x"].to_numpy()}, table.index)
    options = {"time": "t", "event": "e", "one_row_each": True, "progress": False}
    with pytest.raises(xt.InputError, match="disagree in 'sample id'"):
        xt.screen(genes, table, **options)
    with pytest.raises(xt.InputError, match="disagree in 'x'"):
        xt.screen(VISITS, features=["x"], **options)
    hits = xt.screen(genes, table, keep_row="last", **options)
    assert hits["statistic"].iloc[0] == pytest.approx(analyse(LAST).statistic)


def test_a_column_that_is_used_after_merging_is_asked_about_if_it_differed():
    steps, settled = Preparation(one_row_each=True), Preparation(one_row_each=True, keep_row="last")
    table = prepare(VISITS, steps).table
    with pytest.raises(xt.InputError, match="disagree in 'x'"):
        refuse_unsettled(table, "x", steps)
    refuse_unsettled(table, "t", steps)
    refuse_unsettled(prepare(VISITS, settled).table, "x", settled)


def test_the_labels_of_groups_are_not_a_column_of_classes():
    assert np.isnan(raw_outcome(FIRST, SimpleNamespace(labels=("x", "t"), labels_name="labels"))).all()
    assert np.array_equal(raw_outcome(FIRST, SimpleNamespace(labels="t", labels_name="column_labels")), FIRST["t"])


@pytest.mark.parametrize(("word", "missing"), [("unknown", ()), ("-", ()), ("xx", {"id": "xx"})])
def test_a_placeholder_is_no_patients_id(word, missing):
    table = xt.example().assign(id=lambda rows: rows.index.map("P{}".format).where(rows.index >= 10, word))
    analysis = xt.XTile(
        pd.concat([table, table[20:]], ignore_index=True),
        "pgr",
        "rfstime",
        "status",
        one_row_each=True,
        missing=missing,
    )
    assert analysis.n == 686
    assert "Each row without an id (10 in all)" in repr(analysis)


@pytest.mark.parametrize("pattern", [None, "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p"])
def test_the_time_of_day_orders_the_rows(pattern):
    drawn = pd.Series(pd.to_datetime(["2020-03-27 14:00", "2020-03-27 08:00"] * 3))
    table = pd.DataFrame(
        {"id": list("aabbcc"), "x": range(6), "drawn": drawn.dt.strftime(pattern) if pattern else drawn}
    )
    steps = CutRecipe(marker="x", outcome="x", one_row_each=True, keep_row="first", order_by="drawn")
    assert prepare(table, steps).table["x"].tolist() == [1, 3, 5]
