import io
import json
from dataclasses import replace
from pathlib import Path

import ipywidgets as ipw
import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from tests.widgets.using import downloaded, is_shown, mean
from xtile_widget.reports.common.record import run_lines
from xtile_widget.widgets.app.app import App
from xtile_widget.widgets.forms.choices import numbers_in
from xtile_widget.work.recipes import StudyRecipe

TABLE = xt.example().assign(site=lambda table: np.where(table.index % 3, "north", "south"))
OPTIONS = {"markers": ["nodes", "pgr"], "time": "rfstime", "event": "status", "event_value": 1, "permutations": 199}


def csv(table):
    return table.to_csv(index=False).encode()


@pytest.fixture
def app():
    app = App()
    app.study.picker.use("Your table", TABLE)
    yield app
    app.close()


def build(app, **options):
    app.study.load(app.study.table, StudyRecipe(**OPTIONS | options))
    app.study.run()
    app.wait()
    assert app.study.task.alert.value == ""
    assert is_shown(app.study)
    return app.study.explorer


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ratio": 2 / 3, "seed": 7, "cuts": {"nodes": 2, "pgr": "auto"}, "times": [365, 1826.25], "risk_cuts": 1},
        {"split": "site", "training": "north", "fixed": {"nodes": [3, 9]}, "chosen": {"pgr": 20.5}, "min_events": 5},
        {"covariates": ["grade", "age"], "reference": {"grade": "II", "nodes": "high"}, "compare_with": "size"},
        {
            "markers": ["r"],
            "derive": "r = nodes / size",
            "where": ("age", ">=", 40),
            "max_time": 2000,
            "min_group": 0.2,
        },
    ],
)
def test_the_form_gives_back_what_it_was_filled_from(app, options):
    recipe = StudyRecipe(**OPTIONS | options)
    app.study.load(app.study.table, recipe)
    assert app.study.recipe() == recipe


def test_every_tab_and_download_is_that_of_the_same_study_in_python(app):
    options = {"ratio": 0.7, "covariates": ["grade"], "compare_with": "size"}
    explorer, expected = build(app, **options), xt.study(TABLE, **OPTIONS, **options, progress=False)
    assert expected.test.headline in explorer.heading.value
    assert explorer.models.pictures.result.value == ""
    for place, pane in enumerate(explorer.tabs.children[:5]):
        explorer.tabs.selected_index = place
        app.wait()
        assert "<table" in pane.result.value, pane.pictures.task.alert.value
        assert "<img" in pane.pictures.result.value, pane.pictures.task.alert.value
    explorer.models.set.chosen = "validation"
    app.wait()
    assert explorer.models.result.value == expected.models("validation").to_html()
    export = explorer.export
    assert xt.RiskScore.load(downloaded(export, "Score (JSON)")) == expected.risk_score
    groups = pd.read_csv(io.BytesIO(downloaded(export, "Table with groups (CSV)")))
    assert groups["risk_score"].tolist() == pytest.approx(expected.groups()["risk_score"].tolist())


def test_a_competing_event_without_validation_fills_every_tab(app):
    table = TABLE.assign(status=TABLE["status"].mask((TABLE.index % 4 == 0) & (TABLE["status"] == 1), 2))
    app.study.picker.use("Your table", table)
    explorer = build(app, competing_value=2, censored_value=0)
    assert app.study.form.fields["hazard"].layout.display is None
    assert "no validation patients" in explorer.heading.value
    for place, pane in enumerate(explorer.tabs.children[:5]):
        explorer.tabs.selected_index = place
        app.wait()
        assert "<table" in pane.result.value, pane.pictures.task.alert.value
        assert "<img" in pane.pictures.result.value, pane.pictures.task.alert.value
    explorer.patients.by.chosen = "risk group"
    app.wait()
    assert "high risk" in explorer.patients.result.value
    assert "Fine" in explorer.models.result.value


def test_a_changed_choice_puts_the_result_away_until_it_is_changed_back(app):
    build(app, ratio=0.7)
    form = app.study.form
    for control, other in [
        (form.split.seed, 1),
        (form.markers.lines[0].cut_points.rule, 2),
        (form.limits.min_events, 9),
    ]:
        before, control.value = control.value, other
        assert not is_shown(app.study)
        control.value = before
        assert is_shown(app.study)
    app.study.picker.use("Fewer", TABLE[:500])
    assert not is_shown(app.study)
    assert app.study.recipe().markers == ("nodes", "pgr")


def test_a_pin_flows_back_only_when_it_is_used(app):
    explorer = build(app, ratio=0.7)
    markers, line, first = explorer.markers, app.study.form.markers.lines[1], explorer.study

    def opened():
        markers.open_buttons[1].click()
        app.wait()
        assert markers.use_button.disabled
        assert markers.slot.explorer.cuts == explorer.study.cuts["pgr"]
        return markers.slot.explorer

    cut = opened()
    cut.cuts = (55,)
    assert cut.analysis.n == first.sets.training.n
    assert explorer.study is first
    markers.use_button.click()
    app.wait()
    assert (line.cut_points.rule.value, line.cut_points.cuts.value, explorer.study.cuts["pgr"]) == (
        "chosen",
        "55",
        (55,),
    )
    opened().best_buttons[2].click()
    markers.use_button.click()
    app.wait()
    assert explorer.study.recipe == replace(first.recipe, cuts={"pgr": 2})
    assert is_shown(app.study)
    assert "3 studies" in explorer.heading.value


def refusal(app, **options):
    app.study.load(app.study.table, StudyRecipe(**OPTIONS | options))
    app.study.run()
    app.wait()
    return app.study.task.alert.value


def test_a_cut_by_eye_is_never_tested_on_the_patients_who_were_inspected_or_relabelled(app):
    page, by_eye = app.study, {"chosen": {"pgr": 55}}
    first = build(app, ratio=0.7, covariates="age").study.membership
    assert build(app, ratio=0.7, **by_eye).study.membership.equals(first)
    assert "who would now validate it" in refusal(app, ratio=0.5, **by_eye)
    assert "cannot now count as prespecified" in refusal(app, ratio=0.7, fixed={"pgr": 55})

    page.picker.read("first.csv", csv(TABLE[::2]))
    page.form.split.way.value = "file"
    page.form.split.second.read("second.csv", csv(TABLE[1::2]))
    app.wait()
    build(app), build(app, **by_eye)
    page.form.split.way.value = "random"
    assert "103 of the 103 patients who would now validate it" in refusal(app, ratio=0.7, **by_eye)


def test_work_in_format_1_opens_without_the_question_about_its_groups(app):
    groups = TABLE["nodes"].gt(3).map({False: "low", True: "high"})
    app._open_work("work.json", (Path(__file__).parents[1] / "work/format_1/study_with_groups.json").read_bytes())
    app.study.picker.read("trial.csv", csv(TABLE.assign(risk_group=groups)))
    app.wait()
    assert app.study.task.alert.value == ""
    assert app.study.explorer.study.p == pytest.approx(6.4466993e-08)


def test_saved_work_waits_for_its_second_file(app):
    first, second = TABLE[::2], TABLE[1::2].assign(status=lambda table: table["status"].map({1: 7, 0: 8}))
    page = app.study
    page.picker.read("first.csv", csv(first))
    app.wait()
    page.form.split.way.value = "file"
    page.form.split.second.read("second.csv", csv(second))
    app.wait()
    page.load(page.table, StudyRecipe(**OPTIONS))
    page.run()
    app.wait()
    assert "coded differently" in page.task.alert.value
    mean(page.form.split.matching.statuses, event="7")
    page.run()
    app.wait()
    work, p = downloaded(page.explorer.export, "Save work"), page.explorer.study.p
    assert list(json.loads(work)["tables"]) == ["table", "validation"]

    later = App()
    later._open_work("work.json", work)
    later.study.picker.read("first.csv", csv(first))
    later.wait()
    assert later.study.explorer is None
    assert "second.csv" in later.study.notice.value
    later.study.form.split.second.read("second.csv", csv(second))
    later.wait()
    assert later.study.explorer.study.p == p
    assert is_shown(later.study)
    later.close()


def test_saved_work_is_repeated_on_a_recoded_second_file_and_keeps_its_log(app):
    first, second, page = TABLE[::2], TABLE[1::2], app.study
    study = xt.study(first, **OPTIONS, validation=second, second_event_value=1, progress=False)
    page.picker.read("first.csv", csv(first))
    app.wait()
    app._open_work("work.json", study.saved_work().to_json().encode())
    page.form.split.second.read("second.csv", csv(second.assign(status=1 - second["status"])))
    app.wait()
    page.repeat_button.click()
    assert "In the second table: Which value" in page.task.alert.value
    mean(page.form.split.matching.statuses, event="0")
    page.repeat_button.click()
    app.wait()
    assert is_shown(page), page.task.alert.value
    assert page.explorer.study.p == study.p
    assert any("earlier version of the table" in line for line in run_lines(page.explorer.study))


def test_a_saved_score_is_applied_without_a_study():
    score = xt.study(TABLE, **OPTIONS, ratio=0.7, progress=False).risk_score
    app, new = App(), pd.DataFrame({"nodes": [1, 20, None], "pgr": [300, 0, 5]})
    pane = app.study.applying
    pane.saved_score.read("score.json", score.to_json().encode())
    pane.picker.read("new.csv", csv(new[["nodes"]]))
    pane.picker.task.wait()
    pane.summary.task.wait()
    assert "pgr" in pane.summary.task.alert.value
    pane.picker.read("new.csv", csv(new))
    pane.picker.task.wait()
    pane.summary.task.wait()
    assert "No score was given for 1 row" in pane.summary.result.value
    scored = pd.read_csv(io.BytesIO(downloaded(pane.export, "Table with scores (CSV)")))
    assert scored["risk_group"].fillna("").tolist() == ["low", "high", ""]
    assert scored["risk_score"].tolist() == pytest.approx(score.score(new).tolist(), nan_ok=True)
    app.close()


def test_a_column_in_another_unit_is_asked_about_for_each_table():
    app = App()
    pane = app.study.applying
    pane.offer(xt.study(TABLE, **OPTIONS, covariates="size", ratio=0.7, progress=False).risk_score)
    for name in ("first.csv", "second.csv"):
        pane.picker.read(name, csv(TABLE.assign(size=TABLE["size"] / 10)))
        pane.picker.task.wait(), pane.summary.task.wait()
        assert "in another unit" in pane.summary.task.alert.value
        assert "Risk group" not in pane.summary.result.value
        pane.same_units.value = True
        pane.summary.task.wait()
        assert pane.summary.task.alert.value == ""
        assert "Risk group" in pane.summary.result.value
    app.close()


def test_the_notebook_widget_runs_the_study_again_itself():
    widget = xt.study(TABLE[::2], validation=TABLE[1::2], **OPTIONS, progress=False).widget()
    before = widget.study
    widget.markers.open_marker("pgr")
    widget.wait()
    widget.markers.slot.explorer.cuts = (55,)
    widget.markers.use_button.click()
    widget.wait()
    assert widget.study.p == before.with_cuts("pgr", 55, progress=False).p != before.p
    widget.close()


def test_two_times_with_a_comma_between_them_are_not_taken_for_one():
    assert [numbers_in(ipw.Text(text)) for text in ("7,5", "3; 5", "2,5; 5", "")] == [[7.5], [3, 5], [2.5, 5], []]
    with pytest.raises(xt.InputError, match="write 36; 60 for two"):
        numbers_in(ipw.Text("36,60"))
