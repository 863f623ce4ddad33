"""A page keeps what the user chose, and each result and error belongs to the request that produced it."""

import pandas as pd
import pytest

import xtile_widget as xt
from support.signature_cohorts import QUICK
from tests.widgets.using import downloaded, is_shown, prespecify, text_of, tick
from xtile_widget.work.log import Call
from xtile_widget.work.recipes import CutRecipe

FIRST, SECOND = xt.example()[::2], xt.example()[1::2]


def csv(table):
    return table.to_csv(index=False).encode()


@pytest.fixture
def app():
    made = xt.explore(pd.DataFrame({"empty": [1]}))
    made.cut.picker.read("first.csv", csv(FIRST))
    made.wait()
    made.cut.marker.chosen = "pgr"
    explore(made)
    yield made
    made.close()


def explore(app):
    app.cut.run()
    app.wait()
    assert is_shown(app.cut), app.cut.task.alert.value


def answer(app):
    return text_of(app.explorer.view.answer.value)


def add_second_cohort(app, table=SECOND):
    app.explorer.tabs.validation.picker.read("second.csv", csv(table))
    app.wait()


def test_the_result_goes_when_the_prespecified_cut_points_change(app):
    prespecify(app.cut, "20")
    assert not is_shown(app.cut)
    explore(app)
    assert "Prespecified: 20" in answer(app)
    prespecify(app.cut, "30")
    assert not is_shown(app.cut)


@pytest.mark.parametrize(
    "change",
    [
        lambda pane: pane.picker.remove(),
        lambda pane: pane.picker.read("photo.png", b"\x89PNG\r\n\x1a\n\0\0\0"),
        lambda pane: tick(pane.events, "0"),
    ],
)
def test_a_validation_goes_when_its_cohort_is_removed_replaced_or_recoded(app, change):
    add_second_cohort(app)
    assert "Validation P" in answer(app)
    change(app.explorer.tabs.validation)
    app.wait()
    assert "Corrected P" in answer(app)
    assert app.explorer.tabs.validation.result.value == ""


def test_an_error_goes_with_its_file(app):
    pane = app.explorer.tabs.validation
    add_second_cohort(app, SECOND.drop(columns="pgr"))
    assert "pgr" in pane.task.alert.value
    pane.picker.remove()
    assert pane.task.alert.value == ""
    app.cut.saved_cuts.read("cuts.json", b"{}")
    assert app.cut.saved_cuts.alert.value
    app.cut.picker.read("other.csv", csv(SECOND.drop(columns="age")))
    app.wait()
    assert app.cut.saved_cuts.alert.value == ""


def test_a_signature_under_open_saved_work_is_sent_to_its_page(app):
    expression, table = xt.simulated_example(patients=160)
    found = xt.discover(expression.iloc[:, :30], table["outcome"], positive="poor", **QUICK)
    app._open_work("signature.json", found.signature.to_json().encode())
    alert = app.cut.task.alert
    assert "Add it on the page “Test a saved signature”" in alert.value
    assert is_shown(app.cut)
    app.cut.marker.chosen = "age"
    assert alert.value == ""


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


def test_under_a_validation_no_tab_describes_the_whole_cohort(app):
    tabs = app.explorer.tabs
    for pane in (tabs.stability, tabs.continuous, tabs.validation):
        pane.run()
        app.wait()
    assert (tabs.stability.result.value, tabs.continuous.result.value) == ("", "")
    for pane in (tabs.stability, tabs.continuous):
        pane.run()
        app.wait()
    validation = app.explorer.selection.validation
    assert f"{sum(validation.training.sizes)} patients in the training set" in text_of(tabs.stability.result.value)
    assert f"{sum(validation.validation.sizes)} patients in the validation set" in text_of(tabs.continuous.result.value)


def test_reopened_work_repeats_its_validation_once_the_second_cohort_is_added(app):
    add_second_cohort(app)
    work, later = downloaded(app.explorer.tabs.export, "Save work"), xt.explore(pd.DataFrame({"empty": [1]}))
    later._open_work("work.json", work)
    later.cut.picker.read("first.csv", csv(FIRST))
    later.wait()
    assert "also used second.csv" in later.explorer.heading.value
    add_second_cohort(later)
    assert answer(later) == answer(app)
    assert later.explorer.heading.value == app.explorer.heading.value
    assert later.explorer.analysis.count_analyses()["validations"] == 1
    later.close()


def test_a_study_stays_in_the_log_when_the_second_file_is_switched_off(app):
    page = app.study
    page.take_over.click()
    page.form.markers.lines[0].column.chosen, page.form.split.way.value = "nodes", "file"
    page.form.split.second.read("second.csv", csv(SECOND))
    app.wait()
    for way in ("file", "random"):
        page.form.split.way.value = way
        page.run()
        app.wait()
    assert "A total of 2 studies" in page.explorer.heading.value


def test_symbols_that_are_added_while_a_discovery_is_hidden_reach_its_genes(app):
    page, (expression, table) = app.signature, xt.simulated_example(patients=160)
    page.files.expression.use("genes", expression.iloc[:, :30])
    page.files.clinical.use("patients", table)
    page.form.settings["repeats"].value, page.form.settings["permutations"].value = "1", "19"
    page.run()
    app.wait()
    page.form.settings["repeats"].value = "2"
    page.files.symbols.file.use(
        "symbols", pd.DataFrame({"probe": list(expression), "symbol": "GENE" + expression.columns})
    )
    page.form.settings["repeats"].value = "1"
    assert is_shown(page)
    assert "GENEG" in page.explorer.view.table.value
    assert all(xt.Signature.load(downloaded(page.explorer.export, "Signature (JSON)")).symbols)


def reopened(downloads):
    later = xt.explore(pd.DataFrame({"empty": [1]}))
    later._open_work("work.json", downloaded(downloads, "Save work"))
    return later


def test_reopened_work_shows_the_adjusted_model_of_its_second_cohort(app):
    add_second_cohort(app)
    app.explorer.tabs.adjust.covariates.value = ["age"]
    app.explorer.tabs.adjust.run()
    app.wait()
    later = reopened(app.explorer.tabs.export)
    later.cut.picker.read("first.csv", csv(FIRST))
    later.wait()
    add_second_cohort(later)
    assert "adjusted for age" in later.explorer.tabs.adjust.result.value
    assert later.explorer.tabs.adjust.result.value == app.explorer.tabs.adjust.result.value
    later.close()


def test_reopened_work_repeats_a_replication_whose_endpoint_is_not_the_forms_default(app):
    def add_files(whole, files, seed):
        expression, table = xt.simulated_example(seed, 160)
        table = table.assign(months=12 * table["years"])
        for picker, each in ((files.expression, expression.iloc[:, :30]), (files.clinical, table)):
            picker.read(f"{seed}-{each.shape[1]}.csv", each.rename_axis("sample").to_csv().encode())
            whole.wait()

    add_files(app, app.screen.files, 0)
    app.screen.run()
    app.wait()
    page = app.screen.explorer.replication
    add_files(app, page.files, 1)
    page.form.follow_up.time.chosen = "months"
    page.run()
    app.wait()
    later = reopened(app.screen.explorer.export)
    add_files(later, later.screen.files, 0)
    add_files(later, later.screen.explorer.replication.files, 1)
    assert is_shown(later.screen.explorer.replication)
    assert later.screen.explorer.replication.heading.value == page.heading.value
    assert later.screen.explorer.heading.value == app.screen.explorer.heading.value
    later.close()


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


@pytest.mark.parametrize(("censored", "event"), [("Alive", "Dead"), (1, 2), (1, 0)])
def test_saved_work_is_repeated_on_a_recoded_table_once_its_statuses_are_confirmed(app, censored, event):
    add_second_cohort(app)
    before = app.explorer.analysis.best(2)
    page, saved = app.cut, app.explorer.analysis.saved_work()
    page.picker.read("recoded.csv", csv(FIRST.assign(status=FIRST["status"].map({0: censored, 1: event}))))
    app.wait()
    page.reopen(saved)
    assert "say in the form what each status means" in text_of(page.task.alert.value)
    page.marker.chosen = "age"
    assert page.repeat_button.layout.display != "none"
    page.repeat_button.click()
    assert "Which value of 'status' means" in text_of(page.task.alert.value)
    page.form.follow_up.values.menus[str(event).lower()].chosen = "event"
    assert page.repeat_button.layout.display != "none"
    page.repeat_button.click()
    app.wait()
    analysis = app.explorer.analysis
    assert is_shown(page)
    assert (analysis.events, analysis.best(2).cuts) == (FIRST["status"].sum(), before.cuts)
    assert analysis.count_analyses()["validations"] == 1
    assert page.repeat_button.layout.display == "none"


def test_work_that_stated_no_coding_is_repeated_once_an_ambiguous_one_is_answered(app):
    page = app.cut
    page.picker.read("recoded.csv", csv(FIRST.assign(status=FIRST["status"] + 1)))
    app.wait()
    page.reopen(xt.XTile(FIRST, "pgr", "rfstime", "status").saved_work())
    page.repeat_button.click()
    assert "Which value of 'status' means" in text_of(page.task.alert.value)
    page.form.follow_up.values.menus["2"].chosen = "event"
    page.repeat_button.click()
    app.wait()
    assert is_shown(page)
    assert "status = 2" in app.explorer.heading.value


def reopen_on_an_undetectable_reversal(app, event_beforehand=None):
    """Neither the follow-up nor the counts show that the codes of this table are exchanged."""
    table = FIRST[:80].assign(rfstime=range(1, 81), status=[0, 1, 0, 0, 1] * 16)
    recoded, page = table.assign(status=1 - table["status"])[1:], app.cut
    page.picker.read("recoded.csv", csv(recoded))
    app.wait()
    if event_beforehand is not None:
        state_event(page, event_beforehand)
    page.reopen(xt.XTile(table, "pgr", "rfstime", "status", event_value=1).saved_work())
    return page


def state_event(page, value):
    for status, menu in page.form.follow_up.values.menus.items():
        menu.chosen = "event" if status == value else "censored"


def test_work_is_repeated_with_the_statuses_that_the_form_shows(app):
    page = reopen_on_an_undetectable_reversal(app)
    assert page.recipe().marker == "pgr"
    state_event(page, "0")
    page.repeat_button.click()
    app.wait()
    assert is_shown(page)
    assert app.explorer.analysis.events == 32


def test_saved_work_does_not_overrule_statuses_that_the_user_has_stated(app):
    page = reopen_on_an_undetectable_reversal(app, event_beforehand="0")
    page.repeat_button.click()
    app.wait()
    assert not is_shown(page)
    assert "Which value of 'status' means" in text_of(page.task.alert.value)


def test_work_is_not_repeated_with_the_statuses_of_another_column(app):
    page = app.cut
    saved = app.explorer.analysis.saved_work()
    page.picker.read("more.csv", csv(FIRST.assign(death=1 - FIRST["status"])[1:]))
    app.wait()
    page.reopen(saved)
    page.form.follow_up.event.chosen = "death"
    page.repeat_button.click()
    assert "To repeat the saved work, choose 'status'" in text_of(page.task.alert.value)


@pytest.mark.parametrize("is_example", [False, True])
def test_work_cannot_be_repeated_on_a_table_that_lacks_its_columns(app, is_example):
    page = app.cut
    if is_example:
        page.open_example()
        app.wait()
    page.reopen(xt.XTile(FIRST.rename(columns={"pgr": "ki67"}), "ki67", "rfstime", "status").saved_work())
    assert page.repeat_button.layout.display == "none"
    assert ("Use the original" in text_of(page.task.alert.value)) != is_example
    assert "To reopen the saved work, add" in text_of(page.notice.value)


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


@pytest.mark.parametrize("table", [FIRST, FIRST[1:]])
def test_selected_cut_points_are_saved_while_a_split_with_its_own_is_on_show(app, table):
    app.explorer.cuts = (20, 50)
    app.explorer.tabs.validation.run()
    app.wait()
    later = xt.explore(pd.DataFrame({"empty": [1]}))
    later._open_work("work.json", downloaded(app.explorer.tabs.export, "Save work"))
    later.cut.picker.read("first.csv", csv(table))
    later.wait()
    assert later.cut.arguments() == {"cuts": Call.of("at", 20, 50)}
    later.cut.repeat_button.click()
    later.wait()
    assert "Validation P" in answer(later)
    later.explorer.show_validation(None)
    assert later.explorer.cuts == (20, 50)
    assert is_shown(later.cut)
    later.close()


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


@pytest.mark.parametrize(
    ("pin", "expected"),
    [
        (Call.of("prespecified", 20, 50), Call.of("prespecified", 20, 50)),
        (Call.of("at", 20), Call.of("at", 20)),
        (Call.of("best", cuts=1), Call.of("best", cuts=1)),
        (Call.of("validate", cuts=1), Call.of("best", cuts=1)),
        (Call.of("validate", cuts=Call.of("prespecified", 20)), Call.of("prespecified", 20)),
    ],
)
def test_the_form_shows_the_saved_cut_points_when_the_table_has_changed(app, pin, expected):
    app.cut.reopen(xt.XTile(FIRST[1:], "pgr", "rfstime", "status").saved_work(pin))
    assert app.cut.repeat_button.layout.display != "none"
    assert app.cut.arguments() == {"cuts": expected}


def test_the_meaning_of_each_status_is_not_kept_for_a_file_that_contradicts_it(app):
    app.cut.picker.read("reversed.csv", csv(FIRST.assign(status=1 - FIRST["status"])))
    app.wait()
    app.cut.run()
    app.wait()
    assert app.cut.marker.chosen == "pgr"
    assert "Which value of 'status' means" in text_of(app.cut.task.alert.value)
    app.cut.load(app.cut.table, CutRecipe(marker="pgr", time="rfstime", event="status", event_value=0))
    app.cut.picker.read("first.csv", csv(FIRST))
    app.wait()
    explore(app)
    assert "status = 1" in app.explorer.heading.value


def test_a_replication_asks_about_the_screens_own_event_if_its_coding_seems_reversed():
    hits = xt.screen(FIRST, features=["pgr", "nodes"], time="rfstime", event="status").widget()
    other_endpoint = {"os_days": SECOND["rfstime"] + 1, "death": SECOND["status"]}
    page = hits.replication
    page.files.clinical.read("second.csv", csv(SECOND.assign(status=1 - SECOND["status"], **other_endpoint)))
    hits.wait()
    page.run()
    hits.wait()
    assert "Which value of 'status' means" in text_of(page.task.alert.value)
    hits.close()
