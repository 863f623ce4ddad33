"""Saved work reopens in the app with its choices, and is repeated on a changed table as the form says."""

import pandas as pd
import pytest

import xtile_widget as xt
from support.signature_cohorts import QUICK
from tests.widgets.requests.steps import FIRST, add_second_cohort, answer, csv, reopened
from tests.widgets.using import downloaded, is_shown, text_of
from xtile_widget.work.log import Call


def test_a_signature_under_open_saved_work_is_sent_to_its_page(app):
    expression, table = xt.simulated_example(patients=160)
    found = xt.discover(expression.iloc[:, :30], table["outcome"], positive="poor", **QUICK)
    app._open_work("signature.json", found.signature.to_json().encode())
    alert = app.cut.task.alert
    assert "Add it on the page “Test a saved signature”" in alert.value
    assert is_shown(app.cut)
    app.cut.marker.chosen = "age"
    assert alert.value == ""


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


@pytest.mark.parametrize("table", [FIRST, FIRST[1:]])
def test_selected_cut_points_are_saved_while_a_split_with_its_own_is_on_show(app, table):
    app.explorer.cuts = (20, 50)
    app.explorer.tabs.validation.run()
    app.wait()
    later = reopened(app.explorer.tabs.export)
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
