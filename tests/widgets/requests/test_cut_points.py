"""A page keeps the cut-points that the user chose, and calls only typed ones prespecified."""

import pytest

from tests.widgets.requests.steps import FIRST, SECOND, answer, csv, explore
from tests.widgets.using import is_shown, prespecify, text_of


@pytest.mark.parametrize(("is_prespecified", "origin"), [(True, "Prespecified"), (False, "Selected after inspecting")])
def test_explore_keeps_typed_cut_points_and_the_time_of_survival(app, is_prespecified, origin):
    explorer = app.explorer
    explorer.cut_boxes[1].value, explorer.cut_boxes[0].value = "", "50"
    explorer.is_fixed.value, explorer.view.horizon.value = is_prespecified, "730"
    app.cut.form.fields["max_time"].value = "2000"
    explore(app)
    assert explorer.cuts == (50,)
    assert origin in answer(app)
    assert explorer.view.horizon.value == "730"


@pytest.mark.parametrize(
    "change",
    [
        lambda page: page.picker.read("other.csv", csv(SECOND.drop(columns="age"))),
        lambda page: page.picker.read("same columns.csv", csv(SECOND)),
        lambda page: setattr(page.form.question, "value", "adjusted"),
    ],
)
def test_three_cut_points_are_not_searched_for_in_another_file_or_question(app, change):
    app.explorer.best_buttons[3].click()
    app.wait()
    change(app.cut)
    app.wait()
    app.cut.marker.chosen, app.cut.form.fields["adjust_for"].chosen = "pgr", ["size"]
    explore(app)
    assert len(app.explorer.cuts) == 2
    assert {run.call.option("cuts") for run in app.explorer.analysis.runs} == {2}


@pytest.mark.parametrize("rule", ["fixed", "chosen"])
def test_typed_cut_points_return_with_their_marker(app, rule):
    app.cut.cut_points.rule.value, app.cut.cut_points.cuts.value = rule, "20; 100"
    explore(app)
    before = answer(app)
    for marker in ("age", "pgr"):
        app.cut.marker.chosen = marker
        app.wait()
    assert app.cut.cut_points.shows(rule, (20, 100))
    assert is_shown(app.cut)
    assert answer(app) == before


def test_a_prespecified_cut_point_outlasts_a_corrected_file_and_another_question(app):
    prespecify(app.cut, "20")
    app.cut.marker.chosen = "age"
    app.cut.cut_points.fill(1)
    app.cut.picker.read("first.csv", csv(FIRST[1:]))
    app.wait()
    app.cut.form.question.index = 1
    app.cut.marker.chosen = "pgr"
    assert app.cut.cut_points.shows("fixed", (20,))


@pytest.mark.parametrize("marker_on_show", ["pgr", "age"])
def test_cut_points_that_were_selected_in_one_table_are_not_used_in_the_next(app, marker_on_show):
    app.cut.cut_points.fill("chosen", (20, 100))
    app.cut.marker.chosen = marker_on_show
    app.wait()
    app.cut.picker.read("second.csv", csv(SECOND))
    app.wait()
    app.cut.marker.chosen = "pgr"
    assert app.cut.cut_points.shows(2, ())


def test_only_typed_cut_points_can_be_ticked_as_prespecified(app):
    explorer = app.explorer
    explorer._pin_values((20.0,))
    explorer.is_fixed.value = True
    assert not explorer.is_fixed.value
    assert "selected after inspecting the data" in text_of(explorer.alert.value)
    explorer.cut_boxes[0].value = "10"
    for is_ticked in (True, False, True):
        explorer.is_fixed.value = is_ticked
        app.wait()
        assert ("Prespecified: 10" in answer(app)) == is_ticked


@pytest.mark.parametrize("is_clicked", [False, True])
@pytest.mark.parametrize(("place", "text", "left"), [(0, "10", 107), (0, "", 107), (1, "", 21)])
def test_editing_one_box_does_not_make_the_other_prespecified(app, is_clicked, place, text, left):
    explorer = app.explorer
    if is_clicked:
        explorer._pin_values((21.0, 107.0))
    else:
        left = explorer.cuts[1 - place]
    explorer.cut_boxes[place].value = text
    explorer.is_fixed.value = True
    assert not explorer.is_fixed.value
    assert f"in place of {left}." in text_of(explorer.alert.value)


@pytest.mark.parametrize(("place", "text"), [(1, "1"), (0, "5000"), (0, "abc")])
def test_a_tick_keeps_a_refused_entry_and_its_reason(app, place, text):
    explorer = app.explorer
    explorer.cuts = (20, 50)
    explorer.cut_boxes[place].value = text
    reason = text_of(explorer.alert.value)
    explorer.is_fixed.value = True
    assert text in reason
    assert text_of(explorer.alert.value) == reason
    assert explorer.cut_boxes[place].value == text
    assert not explorer.is_fixed.value


def test_a_typed_cut_point_that_equals_the_best_is_prespecified_with_a_caution(app):
    explorer = app.explorer
    explorer.best_buttons[1].click()
    app.wait()
    best = explorer.cut_boxes[0].value
    explorer.cut_boxes[0].value = ""
    explorer.cut_boxes[0].value = best
    explorer.is_fixed.value = True
    app.wait()
    assert f"Prespecified: {best}" in answer(app)
    assert "gives the same groups" in explorer.view.summary.value
