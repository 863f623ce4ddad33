"""The signature's page and explorer, through their own controls."""

import html
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.shared_data import shared_path
from support.signature_cohorts import QUICK
from tests.widgets.using import downloaded, is_shown, run_script, shown_code


def upload(app, picker, name, content=None):
    picker.read(name, shared_path(f"data/as_saved/{name}").read_bytes() if content is None else content)
    app.wait()


@pytest.fixture
def app():
    made = xt.explore(pd.DataFrame({"empty": [1]}))
    yield made
    made.close()


def test_a_series_matrix_is_both_files_of_a_discovery(app):
    page = app.signature
    for picker in (page.files.expression, page.files.clinical):
        upload(app, picker, "GSE14520-GPL571_series_matrix.txt")
    page.form.fields["labels"].chosen = next(name for name in page.files.clinical.table if name.lower() == "tissue")
    classes = page.files.clinical.table[page.form.fields["labels"].chosen].value_counts()
    page.form.positive.chosen = classes.index[0]
    page.run()
    app.wait()
    if len(classes) > 2:
        assert "two classes" in page.task.alert.value
        page.form.negative.chosen = classes.index[1]
        page.run()
        app.wait()
    assert len(page.explorer.found.samples) == classes.iloc[:2].sum()
    assert page.explorer.found.nested_auc > 0.9


def test_one_table_serves_a_screen_and_a_discovery_and_the_outcome_cannot_be_searched(app):
    for page in (app.screen, app.signature):
        page.files.clinical.use("GBSG2", xt.example())
        page.features.value = ["age", "pgr", "nodes"]
    app.screen.cuts.value = 2
    app.screen.run()
    page.form.source.value, page.form.fields["poor_before"].value, page.form.fields["good_after"].value = (
        "limits",
        "730",
        "1460",
    )
    page.run()
    app.wait()
    assert app.screen.explorer.screen.table.loc["pgr", "cuts"] == (21, 107)
    assert "pgr" in page.explorer.signature.genes
    page.features.value = ["age", "rfstime"]
    page.run()
    app.wait()
    assert "describes the outcome" in page.task.alert.value


def test_the_signature_explorer():
    expression, table = xt.simulated_example()
    found = xt.discover(expression, table["outcome"], positive="poor", **QUICK)
    widget = found.widget(table)
    assert widget.signature == found.signature
    assert "Nested AUC" in widget.heading.value
    widget.view.canvas.pinned = [0, 18]
    assert widget.cell == (9, 1)
    assert widget.signature.pinned
    assert len(widget.signature.genes) == 2
    assert "does not apply" in widget.view.summary.value
    assert np.isfinite(widget.view.chosen_genes.y).sum() == 4
    assert b'"pinned": true' in downloaded(widget.export, "Signature (JSON)")
    widget.rows.rules.lines[0].column.chosen = "er"
    widget.rows.rules.lines[0].values.children[2].value = True
    widget.rerun()
    widget.wait()
    assert widget.found.nested_auc == found.within(table["er"] == "positive").nested_auc
    assert "in er = positive" in widget.heading.value
    widget.bridge.run()
    widget.wait()
    assert "Descriptive only" in widget.bridge.slot.explorer.view.answer.value
    widget.bridge.patients.index = 2
    for picker, frame in zip(
        (widget.bridge.files.expression, widget.bridge.files.clinical), xt.simulated_example(1), strict=True
    ):
        picker.read("new.csv", frame.to_csv().encode())
    widget.wait()
    widget.bridge.run()
    widget.wait()
    assert "Corrected P" in widget.bridge.slot.explorer.view.answer.value


EXPRESSION, TABLE = xt.simulated_example(patients=160)
GENES = EXPRESSION.iloc[:, :40]


def test_an_error_about_counts_brings_up_their_control():
    app = xt.explore(pd.DataFrame({"empty": [1]}))
    page = app.screen
    expression, table = xt.simulated_example()
    page.files.expression.use("genes", expression.iloc[:, :20] - 100)
    page.files.clinical.use("patients", table)
    assert not page.files.more.switch.value
    page.files.fields["counts"].chosen, page.files.more.switch.value = "yes", False
    page.run()
    app.wait()
    assert "not counts" in page.task.alert.value
    assert page.files.more.switch.value
    app.close()


def add_files(app, files, seed=0):
    """Uploads, which are also written to the working folder for scripts to read."""
    expression, table = xt.simulated_example(seed, 160)
    for picker, name, frame in (
        (files.expression, "genes", expression.iloc[:, :40]),
        (files.clinical, "clinical", table),
    ):
        path = Path(f"{name}{seed}.csv")
        frame.to_csv(path)
        upload(app, picker, path.name, path.read_bytes())


def choose_classes(page):
    page.form.source.value, page.form.fields["labels"].chosen = "column", "outcome"
    page.form.positive.chosen = "poor"


def choose_subgroup(rows, value):
    rows.rules.lines[0].column.chosen = value and "er"
    rows.rules.lines[0].values.tick([value] if value else [])


@pytest.fixture
def page(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = app.signature
    add_files(app, page.files)
    choose_classes(page)
    for name, text in (("repeats", "1"), ("permutations", "19"), ("folds", "3")):
        page.form.settings[name].value = text
    page.run()
    app.wait()
    assert is_shown(page), page.task.alert.value
    return page


def test_a_result_is_on_show_only_while_the_form_asks_for_it(app, page):
    page.form.positive.chosen = "good"
    assert not is_shown(page)
    assert "have changed" in page.notice.value
    page.form.positive.chosen = "poor"
    assert is_shown(page)
    page.files.expression.remove()
    assert not is_shown(page)


def test_the_explorers_own_subgroup_hides_a_result_that_is_not_its_own():
    widget = xt.discover(GENES, TABLE["outcome"], positive="poor", **QUICK).widget(TABLE)
    choose_subgroup(widget.rows, "positive")
    assert not is_shown(widget)
    assert "subgroup has changed" in widget.notice.value
    widget.rerun()
    widget.wait()
    assert is_shown(widget)
    assert widget.found.subgroup == "er = positive"
    assert b"A total of 2 discoveries" in downloaded(widget.export, "Report")
    choose_subgroup(widget.rows, None)
    assert not is_shown(widget)
    widget.close()


def test_the_cut_score_goes_with_its_form_its_files_and_its_pin(app, page):
    explorer, bridge = page.explorer, page.explorer.bridge
    bridge.patients.index = 2
    add_files(app, bridge.files, 1)
    changes = [
        lambda: choose_subgroup(bridge.form.rows, "positive"),
        lambda: setattr(explorer, "cell", (9, 19)),
        lambda: add_files(app, bridge.files, 2),
        lambda: setattr(bridge.patients, "index", 0),
    ]
    for change in changes:
        bridge.run()
        app.wait()
        bridge.form.limits.min_group.value += 0.02
        analysis = bridge.slot.explorer.analysis
        assert is_shown(bridge)
        assert analysis.recipe.min_group == bridge.form.limits.min_group.value
        assert "found only" not in bridge.slot.explorer.heading.value
        assert run_script(analysis.code())["analysis"].best() == analysis.best()
        change()
        assert not is_shown(bridge)


def test_the_genes_file_keeps_its_meaning(app, page):
    export = page.explorer.export
    before = downloaded(export, "Genes (CSV)")
    assert "All important genes (CSV)" not in export.buttons
    page.explorer.genes.run()
    app.wait()
    assert downloaded(export, "Genes (CSV)") == before
    assert b'"round"' in downloaded(export, "All important genes (CSV)")


def test_saved_work_reopens_with_its_form_its_pin_and_its_log(app, page):
    form = page.form
    form.source.value, form.fields["poor_before"].value, form.fields["good_after"].value = "limits", "5", "8"
    choose_subgroup(form.rows, "positive")
    page.run()
    app.wait()
    page.explorer.cell = (9, 19)
    page.explorer.genes.run()
    app.wait()
    export, other = page.explorer.export, xt.explore(pd.DataFrame({"empty": [1]}))
    other._open_work("work.json", downloaded(export, "Save work"))
    add_files(other, other.signature.files)
    other.wait()
    again = other.signature.explorer
    assert is_shown(other.signature)
    assert other.signature.recipe() == page.recipe()
    assert again.cell == (9, 19)
    assert again.heading.value == page.explorer.heading.value
    assert "A total of 2 discoveries" in again.heading.value
    assert again.genes.result.value == page.explorer.genes.result.value != ""
    other.close()


@pytest.mark.parametrize(
    ("name", "text", "expected"), [("folds", "1", "“Folds” must"), ("permutations", "9", "Raise “Largest P”")]
)
def test_errors_name_the_apps_controls(app, page, name, text, expected):
    page.form.settings[name].value = text
    page.run()
    assert expected in page.task.alert.value


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.thorough)])
def test_screen_downloads_and_code_agree_after_any_actions(app, page, seed):
    rng, form, explorer, export = random.Random(seed), page.form, page.explorer, page.explorer.export
    asked = {"files": 0, "er": None, "max_genes": None, "positive": "poor"}
    ran = dict(asked)

    def change_files():
        asked.update(files=rng.choice([0, 3]), positive="poor")  # With the same columns, the subgroup stays.
        ran["files"] = None  # Even the same file, added again, is a new table.
        add_files(app, page.files, asked["files"])
        choose_classes(page)

    def change_form():
        asked.update(er=rng.choice([None, "positive"]), max_genes=rng.choice([None, 6]))
        asked["positive"] = form.positive.chosen = rng.choice(["poor", "good"])
        choose_subgroup(form.rows, asked["er"])
        form.settings["max_genes"].value = str(asked["max_genes"] or "")

    def discover():
        page.run()
        ran.update(asked)

    def pin():
        explorer.cell = tuple(rng.choice(np.argwhere(explorer.found.grid.sizes > 0).tolist()))

    actions = [change_files, change_form, discover, pin, explorer.genes.run, explorer.bridge.run]
    order = [
        action for _ in range(2) for each in rng.sample(actions, 6) for action in [each, discover][: rng.randint(1, 2)]
    ]
    for step, action in enumerate(order):
        action()
        app.wait()
        assert is_shown(page) == (asked == ran)
        assert not page.task.alert.value
        if not is_shown(page):
            continue
        expression, table = xt.simulated_example(asked["files"], 160)
        labels = table["outcome"][table["er"] == asked["er"]] if asked["er"] else table["outcome"]
        options = {"positive": asked["positive"], "max_genes": asked["max_genes"], "folds": 3}
        expected, cell = xt.discover(expression.iloc[:, :40], labels, **options, **QUICK), explorer.cell
        signature, code = expected.signature_at(cell), shown_code(export)
        assert f"AUC {expected.nested_auc:.2f} (SE {expected.nested_se:.2f})" in explorer.heading.value
        assert f"clinical{asked['files']}.csv" in explorer.heading.value
        assert re.findall(r'"row">(G\d+)<', explorer.view.table.value) == signature.genes
        assert downloaded(export, "Signature (JSON)").decode() == signature.to_json()
        assert xt.read_table(downloaded(export, "Genes (CSV)"))["gene"].tolist() == signature.genes
        scores = xt.read_table(downloaded(export, "Out-of-fold scores (CSV)"), id="sample")["score"]
        assert scores[expected.scores_at(cell).sort_values().index].is_monotonic_increasing
        np.testing.assert_allclose(np.sort(scores), np.sort(signature.score(expression.loc[scores.index])))
        again = run_script(code)["found"]
        assert (again.nested_auc, again.p, again.signature_at(cell)) == (expected.nested_auc, expected.p, signature)
        assert (f"signature_at({list(cell)})" in code) == signature.pinned
        assert ("important_genes" in code) == bool(explorer.genes.result.value)
        if is_shown(explorer.bridge):
            marker = explorer.bridge.slot.explorer.analysis.cohort.marker
            np.testing.assert_allclose(np.sort(marker), np.sort(scores))
        if step >= len(order) - 2:
            report = html.unescape(downloaded(export, "Report").decode())
            assert code in report
            assert explorer.view.plot_data.cell_texts(cell)[0] in report


def test_scores_of_a_file_without_ids_are_numbered_as_its_rows(app):
    page, text = app.signature, "A title\n\n" + TABLE.join(GENES).to_csv(index=False)
    upload(app, page.files.clinical, "all.csv", text.encode())
    page.features.value = list(GENES)
    choose_classes(page)
    page.form.settings["permutations"].value, page.form.settings["repeats"].value = "19", "1"
    page.run()
    app.wait()
    scores = xt.read_table(downloaded(page.explorer.export, "Out-of-fold scores (CSV)"))
    assert scores["G0"].tolist() == GENES["G0"].iloc[scores["row in file"] - 4].tolist()
