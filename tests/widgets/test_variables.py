"""The Variables sheet and the matching of a second table, through the edits that the browser sends."""

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.shared_data import shared_table
from tests.widgets.requests.steps import csv, explore, reopened
from tests.widgets.using import is_shown, mean, press, text_of, tick

G = xt.example()
SHEET = G.assign(pgr=G["pgr"].astype(str).replace("0", "Negative"), size=G["size"].mask(G.index < 3, 999))


@pytest.fixture
def app():
    made = xt.explore(pd.DataFrame({"empty": [1]}))
    yield made
    made.close()


def drop(app, picker, table):
    picker.read("table.csv", csv(table))
    app.wait()


def run(app, page):
    page.run()
    app.wait()
    return text_of(page.task.alert.value)


def row_of(sheet, name):
    return next(row for row in sheet.sheet["columns"] if row["name"] == name)


def test_each_edit_reaches_the_analysis_and_the_saved_work(app):
    page, sheet = app.cut, app.cut.form.sheet
    drop(app, page.picker, SHEET)
    assert row_of(sheet, "pgr")["summary"]["text"].endswith("text in 88 rows")
    sheet.edit("recode", "pgr", "0", "Negative")
    sheet.edit("answer", "size", 0)
    sheet.edit("formula", value="density = pgr / size")
    sheet.edit("label", "density", "PgR per mm")
    sheet.edit("levels", "grade", ["III", "II", "I"])
    sheet.edit("recode", "grade", "II", "I")
    assert (row_of(sheet, "size")["missing"], row_of(sheet, "grade")["order"]) == (3, ["III", "II"])
    page.marker.chosen = "density"
    explore(app)
    expected = xt.XTile(G[3:].eval("density = pgr / size"), "density", "rfstime", "status").best(2)
    assert app.explorer.division.statistic == pytest.approx(expected.statistic)
    assert "PgR per mm" in app.explorer.heading.value

    later = reopened(app.explorer.tabs.export)
    drop(later, later.cut.picker, SHEET)
    assert is_shown(later.cut)
    assert later.cut.form.sheet.stated == sheet.stated
    later.close()


def test_a_faulty_formula_is_explained_and_changes_nothing_else(app):
    sheet = app.cut.form.sheet
    drop(app, app.cut.picker, G)
    sheet.edit("formula", value="age = size * 2")
    assert "already a column" in sheet.sheet["error"]
    sheet.edit("formula", value="z = size / nothing")
    assert "nothing" in row_of(sheet, "z")["question"]
    sheet.edit("formula", "z", "")
    assert sheet.table.columns.tolist() == G.columns.tolist()


def test_names_and_ids_are_not_sent_to_the_browser(app):
    drop(app, app.cut.picker, G[:12].assign(name=[f"Zq{letter}" for letter in "abcdefghijkl"]))
    assert "Zq" not in str(app.cut.form.sheet.sheet)


def test_a_question_is_answered_by_a_button_and_the_answer_can_be_withdrawn(app):
    page, sheet = app.cut, app.cut.form.sheet
    drop(app, page.picker, SHEET)
    page.marker.chosen = "size"
    assert "Are they codes?" in run(app, page)
    press(page.task.alert, "These are real")
    app.wait()
    assert app.explorer.analysis.n == 686
    page.variables.show(True)
    sheet.edit("withdraw", value=0)
    assert not is_shown(page)
    assert "Are they codes?" in run(app, page)


def test_a_new_file_keeps_the_choices_that_fit_and_names_the_others(app):
    page, rule = app.cut, app.cut.form.rows.rules.lines[0]
    drop(app, page.picker, G)
    page.form.sheet.edit("formula", value="ratio = pgr / er")
    page.marker.chosen, rule.column.chosen = "nodes", "menopause"
    tick(rule.values, "Post")
    recipe = page.recipe()
    drop(app, page.picker, G.assign(os_months=1.0, dead=0))
    assert (page.recipe(), page.dropped.value) == (recipe, "")
    drop(app, page.picker, G.drop(columns=["menopause", "er"]))
    assert (page.marker.chosen, page.recipe().where, page.recipe().derive) == ("nodes", (), ())
    assert "menopause" in page.dropped.value
    assert "the formula of ratio" in page.dropped.value


def test_a_mended_status_keeps_the_other_meanings(app):
    menus, status = app.cut.form.follow_up.values, G["status"].map({0: "NED", 1: "DOD"})
    drop(app, app.cut.picker, G.assign(status=status.mask(G.index == 0, "DDO")))
    app.cut.form.follow_up.event.chosen = "status"
    mean(menus, event="dod", censored="ned", unknown="ddo")
    drop(app, app.cut.picker, G.assign(status=status))
    assert menus.meanings == {"dod": "event", "ned": "censored"}


def test_a_time_brings_its_event_and_an_event_its_time(app):
    fields, backwards = app.cut.form.follow_up, G[::-1].reset_index(drop=True)
    endpoints = {"OS": G["status"], "OS.time": G["rfstime"], "PFI": backwards["status"], "PFI.time": backwards.rfstime}
    drop(app, app.cut.picker, G[["pgr"]].assign(**endpoints))
    fields.time.chosen = "PFI.time"
    assert fields.event.chosen == "PFI"
    fields.event.chosen = "OS"
    assert fields.time.chosen == "OS.time"


def test_the_same_file_again_keeps_the_endpoint_of_a_validation(app):
    page, table = app.validation, G.assign(id=G.index, os_time=G["rfstime"] + 9, os_status=G["status"])
    drop(app, page.files.clinical, table)
    page.form.follow_up.time.chosen, page.form.follow_up.event.chosen = "rfstime", "status"
    drop(app, page.files.clinical, table)
    assert (page.form.follow_up.time.chosen, page.form.follow_up.event.chosen) == ("rfstime", "status")


def test_rotterdam_is_validated_on_gbsg2(app):
    rotterdam, gbsg2 = shared_table("rotterdam"), shared_table("gbsg2")
    drop(app, app.cut.picker, rotterdam)
    app.cut.marker.chosen, app.cut.form.follow_up.time.chosen = "pgr", "rtime"
    explore(app)
    pane = app.explorer.tabs.validation
    drop(app, pane.picker, gbsg2)
    assert app.explorer.selection.validation is None  # Suggested matches wait for the button.
    pane.run_on_second_cohort()
    app.wait()
    expected = xt.XTile(rotterdam, "pgr", "rtime", "recur").validate(
        gbsg2.assign(rtime=gbsg2.rfstime, recur=gbsg2.status)
    )
    assert app.explorer.selection.validation.p == expected.p
    pane.matching.sheet.edit("match", "pgr", "=er")
    assert app.explorer.selection.validation is None


def test_a_study_of_rotterdam_is_validated_on_gbsg2_with_size_in_the_same_classes(app):
    page, rotterdam, gbsg2 = app.study, shared_table("rotterdam"), shared_table("gbsg2")
    drop(app, page.picker, rotterdam)
    page.form.markers.lines[0].column.chosen, page.form.follow_up.time.chosen = "pgr", "rtime"
    page.form.fields["covariates"].chosen, page.form.split.way.value = ["size"], "file"
    drop(app, page.form.split.second, gbsg2)
    assert "holds numbers" in run(app, page)
    press(page.task.alert, "Divide size at 20 and 50")
    app.wait()
    size = pd.cut(gbsg2["size"], [0, 20, 50, np.inf], labels=["<=20", "20-50", ">50"]).astype(str)
    edited = gbsg2.assign(rtime=gbsg2.rfstime, recur=gbsg2.status, size=size)
    assert page.explorer.study.p == xt.study(rotterdam, "pgr", "rtime", "recur", covariates="size", validation=edited).p


def test_new_patients_are_matched_before_they_are_scored(app):
    pane, score = app.study.applying, xt.study(G, ["nodes", "pgr"], "rfstime", "status", ratio=0.7).risk_score
    pane.saved_score.read("score.json", score.to_json().encode())
    drop(app, pane.picker, pd.DataFrame({"positive": G["nodes"], "P.G.R.": G["pgr"]}))
    pane.matching.edit("match", "nodes", "=positive")
    app.wait()
    assert "Risk group" not in pane.summary.result.value
    pane.confirm.click()
    app.wait()
    assert f"low{(score.risk_groups(G) == 'low').sum()}" in text_of(pane.summary.result.value)


SURGERY = pd.Timestamp("2010-01-01") + pd.to_timedelta(G.index.to_series(), "D")
END = SURGERY + pd.to_timedelta(G["rfstime"], "D")
DATED = G[["pgr"]].assign(
    **{"Date of surgery": SURGERY, "Date of death": END.where(G["status"] == 1), "Date of last contact": END}
)
TIMED = pd.DataFrame({"pgr": G["pgr"], "os_days": G["rfstime"], "dead": G["status"]})
VALIDATED = xt.XTile(TIMED[::2], "pgr", "os_days", "dead").validate(TIMED[1::2])


def validation_pane(app, first, second):
    drop(app, app.cut.picker, first[::2])
    app.cut.marker.chosen = "pgr"
    explore(app)
    drop(app, app.explorer.tabs.validation.picker, second[1::2])
    return app.explorer.tabs.validation


def validated(app, pane):
    pane.run_on_second_cohort()
    app.wait()
    return text_of(pane.task.alert.value) or app.explorer.selection.validation.p


def test_a_time_and_a_status_stand_for_dates(app):
    pane = validation_pane(app, DATED, TIMED)
    assert pane.matching.sheet.matches == {"Date of death": ("dead",), "Date of last contact": ("os_days",)}
    pane.matching.unit.chosen = "days"
    assert validated(app, pane) == VALIDATED.p


def test_a_rule_on_the_start_date_can_be_withdrawn_and_the_statuses_stay(app):
    pane, rule = validation_pane(app, DATED, TIMED.assign(dead=2 - TIMED["dead"])), app.cut.form.rows.rules.lines[0]
    pane.matching.unit.chosen = "days"
    mean(pane.matching.statuses, event="1", censored="2")
    rule.column.chosen = "Date of surgery"
    rule.number.value = "2010"
    explore(app)
    row = next(row for row in pane.matching.sheet.sheet["matches"] if row["name"] == "Date of surgery")
    assert "none" in dict(row["extras"])
    pane.matching.sheet.edit("match", "Date of surgery", "none")
    assert validated(app, pane) == VALIDATED.p


def test_two_dates_stand_for_a_time(app):
    pane = validation_pane(app, TIMED, DATED)
    pane.matching.start.chosen, pane.matching.blanks.chosen = "Date of surgery", None
    assert "Fill blank times from" in validated(app, pane)
    pane.matching.blanks.chosen = "Date of last contact"
    assert validated(app, pane) == VALIDATED.p


@pytest.mark.parametrize("formula", ["PR = PR * 100", "pgr = PR * 100"])
def test_a_formula_converts_a_matched_column(app, formula):
    pane = validation_pane(app, TIMED, TIMED.assign(PR=TIMED["pgr"] / 100).drop(columns="pgr"))
    pane.matching.sheet.edit("match", "pgr", "=PR")
    pane.matching.sheet.edit("formula", value=formula)
    assert validated(app, pane) == VALIDATED.p


def test_a_time_of_another_endpoint_brings_the_column_that_fills_its_blanks(app):
    fields = app.cut.form.follow_up
    drop(app, app.cut.picker, DATED.assign(**{"Date of relapse": SURGERY.where(G.index % 3 == 0)}))
    fields.event.chosen = "Date of relapse"
    fields.time.chosen = "Date of death"
    assert (fields.event.chosen, fields.fill.chosen) == ("Date of death", ["Date of last contact"])


def test_a_stated_order_survives_marks_and_new_names(app):
    sheet = app.cut.form.sheet
    drop(app, app.cut.picker, G)
    sheet.edit("levels", "grade", ["III", "II", "I"])
    sheet.edit("mark", "grade", True, "III")
    app.cut.marker.chosen = "grade"
    assert app.cut.recipe().apply(G).n == (G["grade"] != "III").sum()
    sheet.edit("mark", "grade", False, "III")
    sheet.edit("recode", "grade", "poor", "III")
    assert row_of(sheet, "grade")["order"] == ["poor", "II", "I"]
    sheet.edit("mark", "grade", True, "III")
    sheet.edit("mark", "grade", False, "III")
    sheet.edit("recode", "grade", "I", "III")
    sheet.edit("recode", "grade", "", "III")
    assert row_of(sheet, "grade")["order"] == ["III", "II", "I"]


def test_an_edit_that_removes_a_ticked_level_says_so(app):
    rule = app.cut.form.rows.rules.lines[0]
    drop(app, app.cut.picker, G)
    rule.column.chosen = "grade"
    tick(rule.values, "I", "III")
    app.cut.form.sheet.edit("recode", "grade", "II", "I")
    app.cut.marker.chosen = "pgr"
    explore(app)
    assert "Subgroup: I" in text_of(app.cut.dropped.value)
