"""Each result and error belongs to the request that produced it."""

import pandas as pd
import pytest

import xtile_widget as xt
from tests.widgets.requests.steps import FIRST, SECOND, add_second_cohort, answer, csv, explore
from tests.widgets.using import downloaded, is_shown, mean, prespecify, text_of
from xtile_widget.work.recipes import CutRecipe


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
        lambda pane: mean(pane.matching.statuses, event="0", censored="1"),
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
    pane.run_on_second_cohort()
    app.wait()
    assert "pgr" in pane.task.alert.value
    pane.picker.remove()
    assert pane.task.alert.value == ""
    app.cut.saved_cuts.read("cuts.json", b"{}")
    assert app.cut.saved_cuts.alert.value
    app.cut.picker.read("other.csv", csv(SECOND.drop(columns="age")))
    app.wait()
    assert app.cut.saved_cuts.alert.value == ""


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
