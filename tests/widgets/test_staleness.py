"""A result is on show only while it is what the files and the form ask for."""

import pytest

import xtile_widget as xt
from tests.widgets.using import downloaded, is_shown, prespecify, press, tick
from xtile_widget.widgets.cut import explorer as explorer_module


@pytest.fixture
def app():
    made = xt.explore()
    made.wait()
    yield made
    made.close()


def report(app):
    return downloaded(app.explorer.tabs.export, "Report").decode()


def test_a_changed_form_puts_the_result_away_until_it_is_changed_back(app):
    page, rule = app.cut, app.cut.form.rows.rules.lines[0]
    assert is_shown(page)
    assert "in the GBSG2 example" in app.explorer.heading.value
    page.form.follow_up.time.chosen = "age"
    assert not is_shown(page)
    assert "Press “Explore”" in page.notice.value
    page.form.follow_up.time.chosen, page.form.follow_up.unit.value = "rfstime", "days"
    assert is_shown(page)
    assert not page.notice.value
    rule.column.chosen = "menopause"
    tick(rule.values, "Post")
    assert not is_shown(page)
    page.run()
    app.wait()
    assert is_shown(page)
    assert "where menopause = Post" in app.explorer.heading.value


def drop(app, table):
    app.cut.picker.read("trial.csv", table.to_csv(index=False).encode())
    app.wait()


def test_a_corrected_file_keeps_the_choices_although_its_statuses_change(app):
    page, rule, table = app.cut, app.cut.form.rows.rules.lines[0], xt.example()
    drop(app, table)
    page.form.follow_up.time.chosen, rule.column.chosen = "age", "menopause"
    prespecify(page, "50")
    tick(rule.values, "Post")
    recipe = page.recipe()
    drop(app, table[1:])
    assert (page.recipe(), page.cut_points.cuts.value) == (recipe, "50")
    assert not is_shown(page)
    drop(app, table.assign(status=table["status"] + 1))
    assert (page.form.follow_up.time.chosen, rule.column.chosen, page.cut_points.cuts.value) == (
        "age",
        "menopause",
        "50",
    )
    assert page.request is None


def test_saved_cuts_are_named_only_while_they_apply(app):
    page = app.cut
    page.saved_cuts.read("cuts.json", app.explorer.division.to_json().encode())
    app.wait()
    assert page.saved_cuts.name == "cuts.json"
    page.marker.chosen = "age"
    assert page.saved_cuts.name == ""


def test_a_typed_unit_stays_until_a_column_names_its_own(app):
    fields = app.cut.form.follow_up
    drop(app, xt.example().assign(os_months=1, dfs_years=2))
    fields.time.chosen, fields.unit.value = "age", "Tage"
    fields.time.chosen = "rfstime"
    assert fields.unit.value == "Tage"
    fields.time.chosen = "os_months"
    assert fields.unit.value == "months"
    fields.time.chosen = "rfstime"
    assert fields.unit.value == ""


def test_a_file_that_waits_on_a_question_is_not_stood_in_for_and_nothing_is_lost(app):
    page = app.cut
    page.picker.read("latin.csv", "é;b\n1;2".encode("cp1252"))
    app.wait()
    page.run()
    assert not is_shown(page)
    assert "answer any question" in page.task.alert.value
    page.picker._back.click()
    assert is_shown(page)
    assert app.explorer.cuts == (21, 107)


def test_results_for_two_cuts_go_with_the_two_cuts(app):
    explorer, tabs = app.explorer, app.explorer.tabs
    tabs.compare.boxes[0].value, tabs.compare.boxes[1].value = "10", "100"
    for action in (tabs.stability.run, tabs.validation.cross_validate, tabs.compare.run):
        action()
        app.wait()
    panes = (tabs.stability, tabs.validation, tabs.compare)
    assert all(pane.result.value for pane in panes)
    assert explorer.view.canvas.paint["cloud"]
    explorer.best_buttons[1].click()
    assert not any(pane.result.value for pane in panes)
    assert explorer.view.canvas.paint["cloud"] is None
    assert "Dots are" not in report(app)
    explorer.best_buttons[2].click()
    assert all(pane.result.value for pane in panes)


def test_explore_keeps_the_limits_and_the_number_of_cuts(app):
    page = app.cut
    assert app.explorer.limits is page.form.limits
    page.form.limits.min_group.value, page.form.limits.min_events.value = 0.3, 20
    app.explorer.best_buttons[1].click()
    page.marker.chosen = "age"
    app.wait()
    recipe = app.explorer.analysis.recipe
    assert (recipe.marker, recipe.min_group, recipe.min_events, len(app.explorer.cuts)) == ("age", 0.3, 20, 1)


def test_passing_over_a_sliders_values_is_no_search_but_stopping_at_one_is(app, monkeypatch):
    monkeypatch.setattr(explorer_module, "_SECONDS_OF_A_LOOK", float("inf"))
    for percent in range(11, 31):
        app.cut.form.limits.min_group.value = percent / 100
    app.wait()
    assert "A total of 2 searches" in report(app)
    monkeypatch.setattr(explorer_module, "_SECONDS_OF_A_LOOK", 0)
    app.cut.form.limits.min_group.value = 0.05
    app.wait()
    assert "A total of 3 searches" in report(app)


def test_a_second_endpoint_is_in_the_record(app):
    app.cut.form.follow_up.time.chosen = "age"
    app.cut.run()
    app.wait()
    press(app.cut.task.alert, "It is the length of follow-up")
    app.wait()
    assert "A total of 2 searches" in report(app)
    assert "Time: rfstime" in report(app)


def test_cuts_fixed_in_the_form_start_no_search(app):
    app.cut.picker.use("again", xt.example())
    app.cut.marker.chosen = "er"
    prespecify(app.cut, "50")
    app.cut.run()
    app.wait()
    assert "P = 0.024" in app.explorer.view.answer.value
    assert "also looked at" not in report(app)


def test_saved_work_waits_for_its_file_and_comes_back_with_its_pin(app):
    content = xt.example().to_csv(index=False).encode()
    app.cut.picker.read("mine.csv", content)
    app.wait()
    app.cut.form.fields["max_time"].value, app.explorer.tabs.adjust.covariates.value = "1000", ["age"]
    app.cut.run()
    app.wait()
    app.explorer.cuts = (10, 100)
    app.explorer.tabs.adjust.covariates.value = ["age"]
    app.explorer.tabs.adjust.run()
    app.wait()
    work = downloaded(app.explorer.tabs.export, "Save work")
    other = xt.explore(xt.example()[:100])
    other._open_work("work.json", work)
    assert "100 rows in place of 686" in other.cut.task.alert.value
    assert "mine.csv" in other.cut.notice.value
    other.cut.picker.read("mine.csv", content)
    other.wait()
    assert is_shown(other.cut)
    assert other.explorer.view.summary.value == app.explorer.view.summary.value
    assert other.explorer.tabs.adjust.result.value == app.explorer.tabs.adjust.result.value != ""
    other.close()


def test_an_expression_file_can_be_removed_and_its_hits_go(app):
    page = app.screen
    page.open_example()
    page.files.expression.use("few", xt.simulated_example()[0].iloc[:, :20])
    page.run()
    app.wait()
    assert is_shown(page)
    page.files.expression.remove()
    assert not is_shown(page)
    assert page._features_row.layout.display is None
