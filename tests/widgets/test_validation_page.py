"""Validating the pinned signature and a saved one, through the pages' own controls."""

import pandas as pd

import xtile_widget as xt
from support.random_signatures import proliferating
from support.signature_cohorts import QUICK
from tests.widgets.using import downloaded

EXPRESSION, TABLE = proliferating(0)
NEW, NEW_TABLE = proliferating(1)


def run(screen, page):
    page.files.clinical.use("new.csv", NEW_TABLE.join(NEW))
    page.form.source.value, page.form.labels.chosen = "two classes", "poor"
    page.form.numbers["random_sets"].value = "19"
    page.run()
    screen.wait()


def is_shown(page):
    return "xt-away" not in page.result._dom_classes


def test_a_result_is_on_show_only_for_its_own_signature_and_choices():
    found = xt.discover(EXPRESSION, TABLE["poor"], folds=3, **QUICK)
    explorer, app = found.widget(), xt.explore(pd.DataFrame({"empty": [1]}))
    page, saved = explorer.validation, app.validation
    explorer.cell = (9, 19)
    run(explorer, page)
    name = f"{found.grid.sizes[9, 19]}-gene signature (pinned by hand)"
    assert is_shown(page) and f"AUC of the {name}" in page.heading.value and "cell=[9, 19]" in found.code()
    page.form.adjust_genes.value = "G0"
    assert not is_shown(page)
    page.form.adjust_genes.value = ""
    assert is_shown(page)

    explorer.tabs.selected_index = explorer.tabs.children.index(explorer.bridge)
    assert explorer.bridge.tables()["table"] is page.files.clinical.table

    saved.read("signature.json", downloaded(explorer.export, explorer.export.save_signature))
    run(app, saved)
    assert is_shown(saved) and saved.validated.findings() == page.validated.findings()
    assert downloaded(saved.export, lambda: saved.export.save_report("docx")).startswith(b"PK")
    saved.read("other.json", b"{}")
    explorer.cell = found.cell
    assert saved.alert.value and not is_shown(saved) and not is_shown(page)
    explorer.close()
    app.close()
