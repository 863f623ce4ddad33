import pytest

import xtile_widget as xt
from support.signature_cohorts import QUICK, simulate
from tests.reports.test_cut_outputs import svg_texts

OUTCOME = {"time": "years", "event": "relapse"}


@pytest.fixture(scope="module")
def found():
    expression, table = xt.simulated_example()
    return xt.discover(expression.rename(columns={"G5": "<b>$G5$"}), table["outcome"], positive="poor", **QUICK)


def test_the_nested_auc_is_the_headline_and_a_pinned_cell_does_not_inherit_it(found, tmp_path):
    assert f"Nested AUC {found.nested_auc:.2f} (SE {found.nested_se:.2f})" in svg_texts(found.figure().to_bytes("svg"))
    page = found.report(tmp_path / "r.html").read_text("utf-8")
    assert "was used in tuning" in page
    assert "19 permutations" in page
    assert "does not apply" not in page
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "The nested AUC does not apply to it" in found.report(tmp_path / "r.html", cell=(9, 1)).read_text("utf-8")


def test_further_results_get_sections_and_no_sample_id_appears(found, tmp_path):
    expression, table = xt.simulated_example(1)
    scores = found.signature.score(expression.rename(columns={"G5": "<b>$G5$"}))
    checked = xt.signatures.validate_scores(scores[3:], table, horizons=5, **OUTCOME)
    figure = xt.risk_figure(xt.signatures.risk_groups(scores, table["size"] > 2), table, **OUTCOME)
    assert svg_texts(figure.to_bytes("svg")).count("signature high, clinical low") == 2
    partial = xt.risk_figure(xt.signatures.risk_groups(scores[3:], table["size"] > 2), table, **OUTCOME)
    assert "Excluded: 3 unmatched samples" in svg_texts(partial.to_bytes("svg"))
    page = found.report(tmp_path / "r.html", checked, figure).read_text("utf-8")
    assert "Blanche" in page
    assert "Excluded 3 samples found only in the clinical table." in page
    assert "sim1-" not in page


def test_noise_gets_no_genes(tmp_path):
    found = xt.discover(*simulate(1), **QUICK)
    page = found.report(tmp_path / "r.html").read_text("utf-8")
    assert found.signature is None
    assert "no signature" in page
    assert ">g1" not in page


def test_no_signal_comes_first_everywhere_and_no_cell_lists_a_gene(tmp_path):
    expression, labels = simulate(1)
    found = xt.discover(expression.add_prefix("probe_"), labels, **QUICK)
    explorer = found.widget()
    assert repr(found).startswith("No signal")
    assert explorer.heading.value.startswith("<h2>No signal")
    for cell in (explorer.cell, (9, 19)):
        explorer.cell = cell
        assert explorer.view.table.value == ""
        assert "No signal" in explorer.view.summary.value
        assert "probe_" not in found.report(tmp_path / "r.html", found.important_genes(), cell=cell).read_text("utf-8")
        assert found.verdict in svg_texts(found.figure(cell=cell).to_bytes("svg"))
    assert not any("Genes" in label or "Signature" in label for label in explorer.export.buttons)
    assert explorer.tabs.titles == ("Details", "Download")
