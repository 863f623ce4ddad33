"""Validating the pinned signature and a saved one, through the pages' own controls."""

import pandas as pd

import xtile_widget as xt
from support.random_signatures import proliferating
from support.signature_cohorts import QUICK
from tests.widgets.using import downloaded, is_shown

EXPRESSION, TABLE = proliferating(0)
NEW, NEW_TABLE = proliferating(1)


def run(screen, page):
    page.files.clinical.use("new.csv", NEW_TABLE.join(NEW))
    page.form.source.value, page.form.fields["labels"].chosen = "column", "poor"
    page.form.settings["random_sets"].value = "19"
    page.run()
    screen.wait()


def test_a_result_is_on_show_only_for_its_own_signature_and_choices():
    found = xt.discover(EXPRESSION, TABLE["poor"], folds=3, **QUICK)
    explorer, app = found.widget(), xt.explore(pd.DataFrame({"empty": [1]}))
    page, saved = explorer.validation, app.validation
    explorer.cell = (9, 19)
    run(explorer, page)
    name = f"{found.grid.sizes[9, 19]}-gene signature (selected by the analyst)"
    assert is_shown(page)
    assert f"AUC of the {name}" in page.heading.value
    assert "cell=[9, 19]" in found.code()
    page.form.settings["adjust_genes"].value = "G0"
    assert not is_shown(page)
    page.form.settings["adjust_genes"].value = ""
    assert is_shown(page)

    explorer.tabs.selected_index = explorer.tabs.children.index(explorer.bridge)
    assert explorer.bridge.table is page.validated.clinical

    saved.signature.read("signature.json", downloaded(explorer.export, "Signature (JSON)"))
    run(app, saved)
    assert is_shown(saved)
    assert saved.validated.findings()[1:] == page.validated.findings()
    assert downloaded(saved.export, "Validation report (Word)").startswith(b"PK")
    saved.signature.read("other.json", b"{}")
    explorer.cell = found.cell
    assert saved.signature.alert.value
    assert not is_shown(saved)
    assert not is_shown(page)
    explorer.close()
    app.close()
