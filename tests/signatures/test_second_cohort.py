"""Transferring a signature by its weights, validating it in one call, and the random-gene test."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest

import xtile_widget as xt
from support.random_signatures import FOLLOW_UP, p_values, proliferating
from support.signature_cohorts import QUICK
from xtile_widget import signatures
from xtile_widget.cli import main
from xtile_widget.signatures.signature import fit_signature
from xtile_widget.work.recipes import SignatureRecipe

EXPRESSION, TABLE = proliferating(0)
NEW, NEW_TABLE = proliferating(1)
STUDY = SignatureRecipe(labels="poor").apply(TABLE, EXPRESSION)[0]
SIGNATURE = fit_signature(STUDY, np.array([0, 1, 2, 3]))  # All up.
FEW = {"random_sets": 19, "progress": False}


def validate(signature=SIGNATURE, expression=NEW, table=NEW_TABLE, **options):
    return signatures.validate(
        signature, expression, table, **FEW | ({} if "labels" in options else FOLLOW_UP) | options
    )


def write_for_r(folder):
    NEW_TABLE.join(NEW).to_csv(Path(folder) / "cohort.csv")
    pd.DataFrame({"gene": SIGNATURE.genes, "weight": SIGNATURE.standard_weights}).to_csv(Path(folder) / "weights.csv")


def test_the_figures_are_those_of_r():
    recorded = json.loads(Path(__file__).with_name("second_cohort.json").read_text())
    timed, classes = (
        validate(horizons=3, clinical=["size", "grade"], linear=["size", "grade"]),
        validate(labels="poor", clinical=["size", "grade"], linear=["size", "grade"]),
    )
    ours = {"at_3": timed.accuracy.iloc[0, :3], "concordance": timed.accuracy.iloc[1, :3]}
    ours["classes"] = classes.accuracy.iloc[0, :3]
    for name, added in (("cox", timed.added_value), ("logistic", classes.added_value)):
        ours[name] = [added.statistic, added.hazard_ratio, added.lower, added.upper]
    for name, figures in ours.items():
        np.testing.assert_allclose(figures, recorded[name], rtol=1e-6, err_msg=name)
    for result in (timed, classes):
        ((false, true),) = (curve.to_numpy().T for curve in result.rocs.values())
        assert np.trapezoid(true, false) == pytest.approx(result.accuracy["value"].iloc[0])
        assert result.random_genes.observed == pytest.approx(result.accuracy["value"].iloc[0])


def test_genes_are_standardised_and_keep_their_weights_and_little_coverage_is_refused():
    weights = pd.Series(SIGNATURE.standard_weights, SIGNATURE.genes).drop("G1")
    probes = (NEW.drop(columns="G1") * 2 - 9).add_suffix("_at").assign(narrow_at=NEW["G9"] / 9)
    symbols = {probe: probe.removesuffix("_at").lower() for probe in probes} | {"narrow_at": "G0"}
    moved = signatures.transfer(SIGNATURE, probes, target_symbols=symbols)
    np.testing.assert_allclose(moved.scores, ((NEW - NEW.mean()) / NEW.std())[weights.index] @ weights)
    assert moved.name == "4-gene signature (3 genes found)"
    assert moved.weight_share == pytest.approx(weights.sum() / SIGNATURE.standard_weights.sum())
    with pytest.raises(xt.InputError, match=r"3 of the signature's 4 genes.*At least 90%"):
        signatures.transfer(SIGNATURE, probes, target_symbols=symbols, min_coverage=0.9)
    with pytest.raises(xt.InputError, match=r"0 of the signature's 4 genes.*target_symbols"):
        signatures.transfer(SIGNATURE, probes)


def test_probes_are_matched_by_name_only_where_their_symbols_agree():
    named = replace(SIGNATURE, known_symbols=("A", "B", "C", "D"))
    assert signatures.transfer(named, NEW).table["probe"].tolist() == SIGNATURE.genes
    elsewhere = dict(zip(NEW.columns, "WXYZABCD", strict=False))
    assert signatures.transfer(named, NEW, target_symbols=elsewhere).table["probe"].tolist() == ["G4", "G5", "G6", "G7"]


def test_the_preprocessing_goes_with_the_signature():
    raw, logged = 2**NEW, replace(SIGNATURE, logged=True)
    expected = signatures.transfer(SIGNATURE, signatures.log_intensities(raw)).scores
    np.testing.assert_allclose(signatures.transfer(logged, raw).scores, expected)
    np.testing.assert_allclose(signatures.transfer(logged, signatures.log_intensities(raw)).scores, expected)
    np.testing.assert_allclose(signatures.transfer(SIGNATURE, raw, log=True).scores, expected)
    with pytest.raises(xt.InputError, match="not logs"):
        signatures.transfer(SIGNATURE, raw)
    with pytest.raises(xt.InputError, match="already logs"):
        signatures.transfer(SIGNATURE, NEW.assign(age=70), log=True)


@pytest.mark.parametrize("background", [SIGNATURE.background, None])
def test_no_order_of_rows_or_columns_matters_and_one_table_is_as_good_as_two(background):
    first = validate(replace(SIGNATURE, background=background), adjust_genes="g0, G4 gone")
    turned = replace(SIGNATURE, background=None if background is None else background[::-1])
    both = NEW_TABLE[["years", "status"]].join(NEW).iloc[::-1, ::-1].reset_index()
    second = validate(turned, both, None, adjust_genes=["G4", "G0"])
    for ours, theirs in zip(first.random_tests, second.random_tests, strict=True):
        np.testing.assert_allclose(ours.random, theirs.random)
    pd.testing.assert_series_equal(first.scores, second.scores[::-1], check_index_type=False)
    assert first.random_genes.pool == 150
    assert "small pool" in repr(first)
    assert "lacks 'gone'" in repr(first)
    assert ("principal component" in repr(first)) == (background is None)
    assert not np.allclose(validate(seed=1).random_genes.random, first.random_genes.random)


def test_adjusting_for_its_own_genes_takes_a_signature_to_chance():
    single = validate(fit_signature(STUDY, np.array([0])), adjust_genes="G0")
    assert single.random_genes.observed > 0.6
    assert single.adjusted_random_genes.observed == 0.5


def test_p_is_uniform_for_random_signatures_although_most_beat_chance():
    p = p_values(STUDY, NEW, NEW_TABLE, np.random.default_rng(0), 40, random_sets=19, **FOLLOW_UP)
    assert (p["against chance"] < 0.05).mean() > 0.8
    spread = np.random.default_rng(1).random(len(p)) / 20  # P is a multiple of 1/20.
    assert all(kstest(p[name] - spread, "uniform").pvalue > 0.01 for name in ("random genes", "adjusted"))


def test_training_samples_are_refused_under_any_id_and_from_a_file():
    with pytest.raises(xt.InputError, match="with the training cohort"):
        validate(SIGNATURE, TABLE.join(EXPRESSION).reset_index(drop=True), None)
    with pytest.raises(xt.InputError, match="with the training cohort"):
        validate(xt.Signature.load(SIGNATURE.to_json().encode()), EXPRESSION, TABLE)


def test_repeated_patients_and_the_outcome_as_a_clinical_column_are_refused():
    both = NEW_TABLE.join(NEW).reset_index()
    with pytest.raises(xt.InputError, match="more than once"):
        validate(SIGNATURE, pd.concat([both, both.head(3)]), None)
    with pytest.raises(xt.InputError, match="part of the outcome"):
        validate(clinical="years")


def test_a_validation_is_in_the_discovery_s_report_script_and_saved_work(tmp_path, capsys):
    probes, symbols = EXPRESSION.add_prefix("p"), pd.Series(EXPRESSION.columns, "p" + EXPRESSION.columns)
    found = xt.discover(probes, "poor", table=TABLE, symbols=symbols, folds=3, **QUICK)
    checked = found.validate(NEW, NEW_TABLE, horizons=3, where="size > 1", **FOLLOW_UP, **FEW)
    report = found.report(tmp_path / "report.html").read_text("utf-8")
    assert checked.headline.replace(">", "&gt;") in report
    assert "Venet D" in report
    assert "c1-0" not in report
    exec(
        found.code(), {"expression": probes, "table": TABLE, "symbols": symbols, "cohort_2": NEW, "cohort_3": NEW_TABLE}
    )
    assert checked.headline in capsys.readouterr().out
    again = xt.reopen(found.save(tmp_path / "work.json"), TABLE, probes)
    assert [run.result.sentences()[0] for run in again.further_runs] == [checked.headline]


def test_the_command(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SIGNATURE.save("signature.json")
    NEW_TABLE.join(NEW).to_csv("new.csv")
    options = "--labels poor --clinical size grade --random-sets 19 --adjust-genes G0,G4 --json --out scores.csv"
    assert main(["validate", "signature.json", "new.csv", *options.split()]) == 0
    printed, expected = json.loads(capsys.readouterr().out), validate(labels="poor", clinical=["size", "grade"])
    assert printed["added_value"]["p"] == pytest.approx(expected.added_value.p)
    assert printed["random_genes"]["p"] == expected.random_genes.p
    assert printed["adjusted_random_genes"]
    np.testing.assert_allclose(pd.read_csv("scores.csv", index_col="sample")["4-gene signature"], expected.scores)


def test_a_signature_found_beyond_covariates_is_validated_beyond_them():
    beyond = replace(SIGNATURE, covariates=("size",))
    checked = validate(beyond)
    assert checked.added_value.p == validate(clinical="size").added_value.p
    assert checked.headline.startswith("Added value")
    assert "clinical='size'" in checked.code().replace('"', "'")
    assert "compared by AIC" in str(checked)
    assert "compared by AIC" in " ".join(checked.methods())
    for table in (NEW_TABLE.drop(columns="size"), NEW_TABLE.assign(size=1)):
        unadjusted = validate(beyond, table=table)
        assert unadjusted.added_value is None
        assert "not adjusted for size" in " ".join(unadjusted.findings()[:2])
    assert "found to add to size" in " ".join(validate(beyond, clinical="grade").findings()[:2])


def test_the_methods_say_how_competing_events_count():
    event = FOLLOW_UP["event"]
    table = NEW_TABLE.assign(**{event: np.where(np.arange(len(NEW_TABLE)) % 7, NEW_TABLE[event], 2)})
    methods = " ".join(validate(table=table, event_value=1, competing_value=2, clinical="size").methods())
    assert "never having the event" in methods
    assert "competing events are censored" in methods
