"""Discovery from survival times."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lifelines import CoxPHFitter, NelsonAalenFitter
from lifelines.utils import concordance_index
from scipy import stats

import xtile_widget as xt
from support.signature_cohorts import QUICK
from tests.reports.test_cut_outputs import svg_texts
from tests.signatures.plain import at_rank
from xtile_widget.cli import main
from xtile_widget.signatures.fitting.filters import SEPARATION_RANKS, SIZE_RANKS, sort_genes
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.resampling import TuningTask, run_outer_folds
from xtile_widget.signatures.targets.times import SurvivalTimes
from xtile_widget.widgets.app.app import App

OUTCOME = {"time": "years", "event": "relapse"}
EXPRESSION, TABLE = xt.simulated_example(seed=1, patients=120)
GENES = EXPRESSION.iloc[:, :150]


def discover(expression=GENES, table=TABLE, **options):
    return xt.discover(expression, table, **OUTCOME | QUICK | options)


def times(time, event, terms=None):
    terms = np.zeros((len(time), 0)) if terms is None else terms
    return SurvivalTimes(np.asarray(event, bool), np.asarray(time, float), terms, pd.RangeIndex(terms.shape[1]))


def plain_residuals(time, event):
    hazard = NelsonAalenFitter(nelson_aalen_smoothing=False).fit(time, event).cumulative_hazard_at_times(time)
    return event - hazard.to_numpy()


def plain_statistics(x, residual, separation):
    filled = np.where(np.isnan(x), np.nanmean(x, axis=0), x)
    difference = residual @ filled / residual.clip(0).sum()
    ranks = stats.rankdata(x, axis=0, nan_policy="omit")
    centred = np.nan_to_num(ranks - np.nanmean(ranks, axis=0)) if separation == "u" else filled - filled.mean(axis=0)
    length = np.sqrt(len(x) * np.arange(len(x)).var()) if separation == "u" else np.linalg.norm(centred, axis=0)
    return difference, abs(residual @ centred) / np.linalg.norm(residual) / np.where(length > 1e-9, length, np.inf)


@pytest.fixture(scope="module")
def found():
    return discover()


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([3, 20, 10**6]), st.sampled_from(["u", "t"]), st.sampled_from([0, 0.2]))
def test_both_statistics_equal_scipys_on_lifelines_residuals(seed, levels, separation, missing):
    rng = np.random.default_rng(seed)
    x, time, event = rng.integers(0, levels, (50, 6)).astype(float), rng.integers(1, 12, 50), rng.random(50) < 0.6
    x[:, 0], rows = 7.1, rng.random(50) < 0.8
    x[rng.random(x.shape) < missing] = np.nan
    target = times(time, event)
    size, second = target.statistics(sort_genes(x.T.copy()), [target.training_set(rows)], separation)
    difference, expected = plain_statistics(x[rows], plain_residuals(time[rows], event[rows]), separation)
    np.testing.assert_allclose(size[0], abs(difference), rtol=1e-6, atol=1e-8)
    np.testing.assert_allclose(second[0], expected, atol=2e-6)


def test_every_cell_has_lifelines_concordance_of_the_plain_score():
    table = TABLE.assign(years=np.ceil(TABLE["years"]))
    grid = discover(table=table, folds=2).grid
    x, time, event = GENES.to_numpy(), table["years"].to_numpy(), table["relapse"].to_numpy()
    cells, accuracy = [(0, 0), (2, 5), (5, 3), (4, 12), (9, 19)], []
    for test in grid.tuning.design.folds[0] == np.arange(2)[:, None]:
        difference, second = plain_statistics(x[~test], plain_residuals(time[~test], event[~test]), "u")
        for row, column in cells:
            is_large = abs(difference) >= at_rank(abs(difference), SIZE_RANKS[row])
            genes = is_large & (second >= at_rank(second, SEPARATION_RANKS[column]))
            scores = x[test][:, genes] @ (difference / x[~test].var(axis=0, ddof=1))[genes]
            accuracy.append(concordance_index(time[test], -scores, event[test]))
    np.testing.assert_allclose([grid.accuracy[cell] for cell in cells], np.reshape(accuracy, (2, -1)).mean(axis=0))


def test_adjusted_residuals_are_those_of_lifelines_cox_model():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=80), "b": rng.random(80) < 0.3, "event": rng.random(80) < 0.7})
    frame["time"] = rng.exponential(np.exp(-frame["a"]))
    expected = CoxPHFitter().fit(frame, "time", "event").compute_residuals(frame, "martingale")["martingale"]
    target = times(frame["time"], frame["event"], frame[["a", "b"]].to_numpy(float))
    residual = target.training_set(np.ones(80, bool)).residual
    np.testing.assert_allclose(residual * expected.clip(0).sum(), expected.sort_index(), atol=1e-4)


@pytest.mark.parametrize("steps", [1e6, 1])
def test_a_score_that_repeats_the_covariate_has_an_adjusted_c_of_a_half(steps):
    rng = np.random.default_rng(0)
    covariate, other = rng.normal(size=(2, 3000))
    time, end = np.ceil(steps * np.array([rng.exponential(3 * np.exp(-covariate)), rng.uniform(0, 8, 3000)]))
    target = times(np.minimum(time, end), time <= end, covariate[:, None])
    training = target.training_set(np.ones(3000, bool))
    assert training.residual @ covariate == pytest.approx(0, abs=1e-8)
    accuracy = target.accuracy(np.column_stack([covariate, covariate + other]), training, np.arange(3000))
    assert accuracy == pytest.approx([0.5, 0.5], abs=0.02)


def test_nothing_learnt_for_an_outer_fold_depends_on_its_test_rows():
    test, x = np.arange(120) % 5 == 0, GENES.to_numpy().T.copy()
    time, event, size = (TABLE[name].to_numpy() for name in ("years", "relapse", "size"))
    cohorts = [
        (x, times(time, event, size[:, None])),
        (np.where(test, -x, x), times(np.where(test, 0.1, time), event | test, np.where(test, 9, size)[:, None])),
    ]
    before, after = (
        run_outer_folds(
            sort_genes(values), TuningTask(target, np.arange(120), SearchOptions(repeats=1)), test[None], 0
        )[0]
        for values, target in cohorts
    )
    assert before.genes.size
    assert before.accuracy != after.accuracy
    np.testing.assert_array_equal(before.inner_accuracy, after.inner_accuracy)
    np.testing.assert_array_equal(before.model, after.model)


def test_it_uses_everyone_finds_the_planted_genes_and_never_speaks_of_an_auc(found, tmp_path):
    assert len(found.samples) == 120
    assert found.nested_c > 0.65
    assert np.isin(found.signature.genes, GENES.columns[:12]).mean() > 0.8
    with pytest.raises(AttributeError, match="Use nested_c"):
        _ = found.nested_auc
    texts = [repr(found), repr(found.signature), *found.methods(), repr(found.important_genes(1, progress=False))]
    texts += [repr(found.subgroups(TABLE["er"], progress=False)), *svg_texts(found.figure().to_bytes("svg"))]
    report = found.report(tmp_path / "report.html", cell=(9, 9)).read_text()
    assert "AUC" not in " ".join(texts)
    assert " AUC" not in report
    assert "ROC curve" not in report


def test_any_row_order_and_one_table_give_the_same(found):
    both = GENES.join(TABLE).sample(frac=1, random_state=0)
    again = xt.discover(both, features=GENES.columns, **OUTCOME | QUICK)
    assert (again.nested_c, again.p, again.signature) == (found.nested_c, found.p, found.signature)


def test_noise_has_no_signature_and_neither_have_genes_that_only_repeat_a_skewed_covariate():
    assert discover(EXPRESSION.iloc[:, 100:250]).signature is None
    adjusted = discover(
        table=TABLE.assign(risk=np.exp(GENES.iloc[:, :12] @ np.array([0.15, -0.15] * 6))), adjust_for="risk"
    )
    assert adjusted.signature is None
    assert "adjusted C" in repr(adjusted)


def test_this_endpoint_and_others_are_never_genes(found):
    death = TABLE["relapse"] & (np.arange(120) % 4 > 0)
    others = pd.DataFrame({"days": TABLE["years"] * 365, "os": TABLE["years"] + 3 * TABLE["relapse"], "dead": death})
    again = discover(GENES.join([TABLE["relapse"], others]))
    assert again.nested_c == found.nested_c
    assert "Excluded 4 columns" in repr(again)


def test_excluded_samples_and_competing_events_are_counted():
    table = TABLE.assign(
        relapse=TABLE["relapse"].mask(np.arange(120) < 9, 2), size=TABLE["size"].mask(TABLE["size"] > 4)
    )
    table.iloc[-2:, 0] = np.nan
    text = repr(discover(table=table, event_value=1, competing_value=2, censored_value=0, adjust_for="size"))
    assert "Excluded 2 samples with no time" in text
    assert "with no size" in text
    assert "cause-specific" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": TABLE.assign(relapse=(np.arange(120) < 6).astype(int))}, "6 patients with the event"),
        ({"adjust_for": "years"}, "both a covariate and part of the outcome"),
        ({"table": TABLE.assign(twice=2 * TABLE["size"]), "adjust_for": ["size", "twice"]}, "twice"),
        ({"table": TABLE.assign(patient=np.arange(120) // 2), "groups": "patient"}, "different times or events"),
        ({"poor_before": 5}, "Give both"),
        ({"poor_before": 5, "good_after": 10, "adjust_for": "size"}, "needs survival times"),
    ],
)
def test_what_cannot_be_analysed_is_refused(options, message):
    with pytest.raises(xt.InputError, match=message):
        discover(**options)


def test_a_saved_signature_keeps_its_logs_symbols_and_background(tmp_path):
    symbols = pd.Series({gene: gene.lower() + "x" for gene in GENES.columns[1:]})
    signature = discover(2**GENES, log=True, symbols=symbols).signature
    loaded = xt.Signature.load(signature.save(tmp_path / "signature.json"))
    assert loaded == signature
    assert loaded.background.equals(signature.background)
    assert len(loaded.background) == 150
    assert loaded.symbols == [symbols.get(gene) for gene in loaded.genes]
    assert loaded.standard_weights == pytest.approx(loaded.background["weight"][loaded.genes].to_numpy(), abs=1e-5)
    raw = 2 ** xt.simulated_example(seed=2, patients=30)[0]
    assert loaded.score(raw).equals(loaded.score(xt.signatures.log_intensities(raw)))


def test_the_command_the_app_and_saved_work_give_pythons_numbers(tmp_path, capsys, monkeypatch):
    expected = discover(adjust_for="size")
    monkeypatch.chdir(tmp_path)
    GENES.to_csv("genes.csv")
    TABLE.to_csv("patients.csv")
    flags = "--time years --event relapse --adjust-for size --repeats 1 --permutations 19 --json --save-work work.json"
    main(["discover", "genes.csv", "patients.csv", *flags.split()])
    assert json.loads(capsys.readouterr().out)["nested_c"] == expected.nested_c
    app = App()
    app.signature.files.expression.read("genes.csv", tmp_path / "genes.csv")
    app.signature.files.clinical.read("patients.csv", tmp_path / "patients.csv")
    app.wait()
    app._open_work("work.json", (tmp_path / "work.json").read_bytes())
    app.wait()
    assert app.signature.is_current
    assert app.signature.explorer.found.nested_c == expected.nested_c
    assert f"Nested adjusted C {expected.nested_c:.2f}" in app.signature.explorer.heading.value


def test_a_saved_signature_knows_a_renamed_subgroup_of_its_training_samples(found):
    loaded = xt.Signature.load(found.signature.to_json().encode())
    subgroup = GENES.join(TABLE)[TABLE["er"] == "negative"].rename(index="new {}".format)
    with pytest.raises(xt.InputError, match="shares patients with the training cohort"):
        xt.signatures.validate(loaded, subgroup, **OUTCOME)
    separate = pd.concat(xt.simulated_example(seed=2, patients=120), axis=1)
    assert xt.signatures.validate(loaded, separate, random_sets=19, **OUTCOME).accuracy["value"].iloc[0] > 0.6


def test_one_table_as_both_files_leaves_its_clinical_columns_out(found):
    both = GENES.join(TABLE.assign(relapse=TABLE["relapse"].map({0: "Alive", 1: "Dead"}), nodes=np.arange(120) % 9))
    again = discover(both, both)
    assert again.study.features.equals(GENES.columns)
    assert again.nested_c == found.nested_c


def test_the_app_discovers_again_in_files_with_other_statuses():
    app = App()
    page = app.signature
    page.form.settings["repeats"].value, page.form.settings["permutations"].value = "1", "19"
    page.files.expression.use("genes", GENES)
    for table in (TABLE, TABLE.assign(relapse=TABLE["relapse"].map({0: "Alive", 1: "Dead"}))):
        page.files.clinical.use("patients", table)
        page.form.follow_up.time.chosen, page.form.follow_up.event.chosen = "years", "relapse"
        page.run()
        app.wait()
        assert page.is_current, page.task.alert.value
