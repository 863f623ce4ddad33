"""The signature's page and explorer, through their own controls."""

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from tests.shared_data import shared_path
from tests.signatures.cohorts import QUICK


def upload(app, picker, name, content=None):
    picker.read(name, shared_path(f"data/as_saved/{name}").read_bytes() if content is None else content)
    app.wait()


def downloaded(pane, action):
    files = []
    pane.download.save = lambda name, content: files.append(content)
    action()
    pane.task.wait()
    assert files, pane.task.alert.value
    return files[0]


@pytest.fixture
def app():
    made = xt.explore(pd.DataFrame({"empty": [1]}))
    yield made
    made.close()


def test_a_series_matrix_is_both_files_of_a_discovery(app):
    page = app.signature
    for picker in (page.files.expression, page.files.clinical):
        upload(app, picker, "GSE14520-GPL571_series_matrix.txt")
    page.form.labels.chosen = next(name for name in page.files.clinical.table if name.lower() == "tissue")
    classes = page.files.clinical.table[page.form.labels.chosen].value_counts()
    page.form.positive.chosen = classes.index[0]
    page.run()
    app.wait()
    if len(classes) > 2:
        assert "two classes" in page.task.alert.value
        page.form.negative.chosen = classes.index[1]
        page.run()
        app.wait()
    assert len(page.explorer.found.samples) == classes.iloc[:2].sum() and page.explorer.found.nested_auc > 0.9


def test_one_table_serves_a_screen_and_a_discovery_and_the_outcome_cannot_be_searched(app):
    for page in (app.screen, app.signature):
        page.files.clinical.use("GBSG2", xt.example())
        page.features.value = ["age", "pgr", "nodes"]
    app.screen.run()
    page.form.source.index, page.form.poor_before.value, page.form.good_after.value = 1, "730", "1460"
    page.run()
    app.wait()
    assert app.screen.explorer.screen.table.loc["pgr", "cuts"] == (21, 107) and "pgr" in page.explorer.signature.genes
    page.features.value = ["age", "rfstime"]
    page.run()
    app.wait()
    assert "describes the outcome" in page.task.alert.value


def test_the_signature_explorer():
    expression, table = xt.simulated_example()
    found = xt.discover(expression, table["outcome"], positive="poor", **QUICK)
    widget = found.widget(table)
    assert widget.signature == found.signature and "Nested AUC" in widget.heading.value
    widget.view.canvas.pinned = [0, 18]
    assert widget.cell == (9, 1) and widget.signature.pinned and len(widget.signature.genes) == 2
    assert "does not apply" in widget.view.summary.value and np.isfinite(widget.view.chosen_genes.y).sum() == 4
    assert b'"pinned": true' in downloaded(widget.export, widget.export.save_signature)
    widget.rows.rules[0].column.chosen = "er"
    widget.rows.rules[0].values.children[2].value = True
    widget.rerun()
    widget.wait()
    assert widget.found.nested_auc == found.within(table["er"] == "positive").nested_auc
    assert "in er = positive" in widget.heading.value
    widget.bridge.run()
    widget.wait()
    assert "Descriptive only" in widget.bridge.slot.explorer.view.summary.value
    widget.bridge.patients.index = 1
    for picker, frame in zip(
        (widget.bridge.files.expression, widget.bridge.files.clinical), xt.simulated_example(1), strict=True
    ):
        picker.read("new.csv", frame.to_csv().encode())
    widget.wait()
    widget.bridge.run()
    widget.wait()
    assert "Corrected P" in widget.bridge.slot.explorer.view.summary.value
