"""The outcome is never a gene."""

import json

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.shared_data import shared_path
from support.signature_cohorts import QUICK, simulate
from xtile_widget.cli import main
from xtile_widget.data.samples.copies import find_copies
from xtile_widget.signatures import prognosis_labels
from xtile_widget.widgets.app.app import App
from xtile_widget.work.recipes import SignatureRecipe

GENES, TABLE = xt.simulated_example(3)
GENES = GENES.iloc[:, -60:]
DISGUISED = {
    "months": (TABLE["years"] * 12).round(),
    "log time": np.log(TABLE["years"] + 1),
    "censored": 1 - TABLE["relapse"],
    "coded": 2 * TABLE["relapse"] + 1,
}
EXPRESSION = GENES.assign(**DISGUISED)


def labels():
    return prognosis_labels(TABLE, "years", "relapse", poor_before=5, good_after=10)


def test_what_the_labels_were_made_from_is_left_out_under_any_name_and_unit():
    joined = labels().rename("group").dropna()[::-1]
    found = xt.discover(EXPRESSION.assign(copy=joined == "good"), joined, positive="poor", **QUICK)
    assert found.study.features.equals(GENES.columns)
    assert "Excluded 5 columns" in repr(found)
    assert found.nested_auc == xt.discover(GENES, joined, positive="poor", **QUICK).nested_auc


@pytest.mark.parametrize("name", DISGUISED)
def test_listing_it_among_the_features_is_refused(name):
    with pytest.raises(xt.InputError, match=f"'{name}' describes the outcome"):
        xt.discover(EXPRESSION, labels(), table=TABLE[["er"]], features=[GENES.columns[0], name], positive="poor")


def test_labels_that_were_joined_to_a_table_no_longer_know_their_sources():
    table, features = EXPRESSION.join(labels()), [GENES.columns[0], "months"]
    assert "months" in xt.discover(table, "prognosis", features=features, positive="poor", **QUICK).study.features
    with pytest.raises(xt.InputError, match="'months' describes the outcome"):
        xt.discover(table.join(TABLE), features=features, time="years", event="relapse", poor_before=5, good_after=10)


@pytest.mark.parametrize("unit", [1, 365])
def test_follow_up_is_recognised_beside_labels_made_by_hand(unit):
    known = TABLE[(TABLE["years"] > 3) | (TABLE["relapse"] == 1)]
    expression = GENES.assign(a=TABLE["years"] * unit, b=TABLE["relapse"])
    assert xt.discover(expression, known["years"] <= 3, **QUICK).study.features.equals(GENES.columns)


def test_a_column_of_the_clinical_table_is_no_gene():
    expression = GENES.assign(x=TABLE["size"], er=TABLE["er"] == "positive")
    study, _ = SignatureRecipe(labels="er", positive="positive").apply(TABLE, expression)
    assert study.features.equals(GENES.columns)


def test_a_real_gene_may_separate_the_classes_perfectly():
    found = xt.discover(*simulate(0, planted=1, shift=12), **QUICK)
    assert "g0" in found.signature.genes
    assert found.notes == ()


def test_the_abundant_genes_of_unlogged_counts_are_kept():
    expression, labels = simulate(0, genes=500)
    counts = expression * np.where(np.arange(500) < 40, 100, 1)
    assert xt.discover(counts, labels, **QUICK).study.features.size == 500


@pytest.mark.parametrize("n", [20, 200])
def test_no_noise_is_taken_for_a_copy(n):
    rng = np.random.default_rng(0)
    noise = np.vstack([rng.normal(size=(5000, n)), rng.poisson(0.02, (5000, n)), rng.poisson(2, (5000, n))])
    for outcome in (rng.exponential(size=n), np.arange(n) % 2.0):
        assert not find_copies(noise, outcome).any()


@pytest.mark.parametrize("max_time", [None, 4])
def test_a_screen_skips_the_outcome_under_any_name(max_time):
    hits = xt.screen(EXPRESSION, TABLE, time="years", event="relapse", max_time=max_time, cuts=1, permutations=19)
    skipped = hits["skipped"].dropna()
    assert set(skipped.index) == set(DISGUISED)
    assert skipped.str.contains("It is the outcome").all()


def test_vdx_as_both_files_in_python_and_on_the_command_line(capsys):
    path = shared_path("data/vdx150.csv.gz")
    poor = prognosis_labels(xt.read_table(path, id="sample"), "t.dmfs", "e.dmfs", poor_before=1826, good_after=1826)
    found = xt.discover(xt.read_expression(path), poor, positive="poor", **QUICK)
    assert not {"t.dmfs", "e.dmfs"} & set(found.study.features)
    assert found.nested_auc < 0.8
    found = xt.discover(xt.read_expression(path).iloc[:, 6:], poor, positive="poor", **QUICK)
    options = "--time t.dmfs --event e.dmfs --poor-before 1826 --good-after 1826 --repeats 1 --permutations 19 --json"
    main(["discover", str(path), str(path), *options.split()])
    assert json.loads(capsys.readouterr().out)["nested_auc"] == pytest.approx(found.nested_auc)


def test_one_table_as_both_files_in_the_app():
    app, both = App(), pd.concat([TABLE[["years", "relapse"]], GENES], axis=1)
    page = app.signature
    page.files.expression.use("both", both)
    page.files.clinical.use("both", both)
    page.form.follow_up.time.chosen, page.form.follow_up.event.chosen = "years", "relapse"
    page.form.source.value = "limits"
    page.form.fields["poor_before"].value, page.form.fields["good_after"].value = "5", "10"
    page.run()
    app.wait()
    assert page.explorer.found.study.features.equals(GENES.columns)
    assert "Excluded 2 columns" in page.explorer.heading.value
