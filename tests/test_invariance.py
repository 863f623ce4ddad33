"""No result depends on the order of the rows, the order or the names of the columns, or the labels of levels."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xtile_widget as xt

QUIET = {"progress": False}
LEVELS = ["stage", "site", "sex"]
seeds = st.integers(0, 10_000)


def cohort(seed, n=160):
    """Times and values are heavily tied, so that many patients can be told apart only by their covariates."""
    rng = np.random.default_rng([seed, n])
    x, w, z = rng.poisson(5, n), rng.integers(0, 12, n), np.exp(rng.normal(size=n)).round(1) + 0.1
    stage = rng.choice(["I", "II", "III"], n)
    risk = 0.1 * (x - 5) + 0.5 * np.log(z) + 0.5 * (stage == "III")
    times = np.column_stack([rng.uniform(0, 3, n), rng.exponential(np.exp(-risk)), rng.exponential(3, n)])
    cause = times.argmin(axis=1)
    outcomes = {"time": np.ceil(times.min(axis=1) * 3), "cause": cause, "event": 1 * (cause == 1)}
    groups = {"stage": stage, "site": rng.choice(["east", "west"], n), "sex": rng.choice(["f", "m"], n)}
    others = {"age": rng.integers(50, 60, n), "arm": rng.integers(0, 2, n), "y": (risk + rng.normal(size=n)).round()}
    return pd.DataFrame({"x": x, "w": w, "z": z} | outcomes | groups | others)


class Disguise(NamedTuple):
    """The same table with its rows and columns shuffled, and its columns renamed."""

    table: pd.DataFrame
    names: dict
    rng: np.random.Generator

    @classmethod
    def of(cls, table, seed, relabelled=()):
        rng = np.random.default_rng(seed)
        for name in relabelled:
            levels = table[name].unique()
            table = table.assign(
                **{name: table[name].map(dict(zip(levels, rng.permutation(list("pqr")), strict=False)))}
            )
        names = dict(zip(table, (f"c{each}" for each in rng.permutation(table.shape[1])), strict=True))
        shuffled = table.iloc[rng.permutation(len(table)), rng.permutation(table.shape[1])]
        return cls(shuffled.rename(columns=names).reset_index(drop=True), names, rng)

    def options(self, options):
        def rename(value):
            if isinstance(value, list):
                return [self.names[each] for each in self.rng.permutation(value)]
            return self.names.get(value, value)

        return {option: rename(value) for option, value in options.items()}


SURVIVAL = {"time": "time", "event": "event", "event_value": 1}
CAUSES = {"time": "time", "event": "cause", "event_value": 1, "competing_value": 2}
QUESTIONS = {
    "stratified": SURVIVAL | {"strata": ["site", "sex"]},
    "adjusted": SURVIVAL | {"adjust_for": ["z", "age", "stage", "sex"], "strata": ["site"]},
    "competing": CAUSES | {"adjust_for": ["z", "stage", "sex"]},
    "benefit": SURVIVAL | {"treatment": "arm", "treated_value": 1, "adjust_for": ["stage", "z"], "strata": ["sex"]},
    "numeric": {"outcome": "y", "adjust_for": ["z", "stage"], "strata": ["site", "sex"]},
    "yes/no": {"outcome": "event", "adjust_for": ["age", "stage", "sex"]},
}


def figures_of_one_marker(table, **options):
    analysis = xt.XTile(table, **options)
    tests = [analysis.test(cuts, 99, **QUIET) for cuts in (1, 2)]
    validations = [analysis.validate(cuts=1), analysis.validate(cuts=1, ratio=0.6, seed=4)]
    resampled = analysis.bootstrap(1, 40, **QUIET).to_frame().select_dtypes("number").to_numpy().ravel()
    figures = [*(each.p for each in (*tests, *validations)), *(each.threshold for each in tests), *resampled]
    return [*figures, *tests[1].division.cuts, analysis.prespecified(2).p_uncorrected]


@pytest.mark.parametrize("question", QUESTIONS)
@settings(max_examples=5)
@given(seeds)
def test_the_results_for_one_marker(question, seed):
    table, options = cohort(seed), QUESTIONS[question] | {"marker": "x"}
    disguise = Disguise.of(table, seed, LEVELS)
    theirs = figures_of_one_marker(disguise.table, **disguise.options(options))
    assert theirs == pytest.approx(figures_of_one_marker(table, **options), rel=1e-6, nan_ok=True)


def test_the_order_of_the_strata_in_gbsg2():
    orders = (["menopause", "grade"], ["grade", "menopause"])
    first, second = (xt.XTile(xt.example(), "size", "rfstime", "status", strata=each) for each in orders)
    assert first.validate(cuts=1).p == second.validate(cuts=1).p


@settings(max_examples=5)
@given(seeds)
def test_which_of_two_outcomes_is_called_yes(seed):
    table = cohort(seed)
    first, second = (
        figures_of_one_marker(table.assign(event=event), marker="x", outcome="event")[:6]
        for event in (table["event"], 1 - table["event"])
    )
    assert first == pytest.approx(second, rel=1e-6)


@pytest.mark.parametrize("question", [QUESTIONS["stratified"], QUESTIONS["adjusted"], CAUSES | {"adjust_for": ["sex"]}])
@settings(max_examples=5)
@given(seeds)
def test_a_screen(question, seed):
    table = cohort(seed).assign(holed=lambda table: table["w"].mask(table["age"] == 55))
    options, disguise = question | {"features": ["x", "w", "holed"]}, Disguise.of(table, seed, LEVELS)
    ours, theirs = xt.screen(table, **options, **QUIET), xt.screen(disguise.table, **disguise.options(options), **QUIET)
    for name in options["features"]:
        columns = ["statistic", "p", "q"]
        assert list(theirs.loc[disguise.names[name], columns]) == pytest.approx(list(ours.loc[name, columns]), rel=1e-6)


@settings(max_examples=5)
@given(seeds)
def test_a_replication_with_few_events(seed):
    first, second = cohort(seed), cohort(seed + 1, 70)
    hits = xt.screen(first, features=["x", "w"], **CAUSES, **QUIET)
    ours, theirs = (hits.replicate(each, top=2, **QUIET).to_frame() for each in (second, second[::-1]))
    pd.testing.assert_frame_equal(ours, theirs)


STUDY = SURVIVAL | {"markers": ["x", "w"], "covariates": ["z", "age", "sex"], "compare_with": "stage"}


def figures_of_a_study(table, **options):
    study = xt.study(table, **options, permutations=19, **QUIET)
    accuracy = study.accuracy().to_frame().select_dtypes("number").to_numpy().ravel()
    return [study.p, *study.risk_score.cuts, *accuracy, *np.sort(study.score(table).dropna())]


@pytest.mark.parametrize("ratio", [0.6, None])
@settings(max_examples=5)
@given(seeds, st.booleans())
def test_a_study(ratio, seed, has_ids):
    table = cohort(seed, 300)
    table = table.assign(id=[f"P{row}" for row in range(300)]) if has_ids else table
    options, disguise = STUDY | {"ratio": ratio}, Disguise.of(table, seed)
    theirs = figures_of_a_study(disguise.table, **disguise.options(options))
    assert theirs == pytest.approx(figures_of_a_study(table, **options), rel=1e-6, abs=1e-9, nan_ok=True)


@settings(max_examples=10)
@given(seeds, st.booleans(), st.sets(st.sampled_from(["z", "age", "sex", "stage"])))
def test_no_variable_of_the_model_moves_a_patient_between_sets(seed, has_ids, covariates):
    table = cohort(seed, 300)
    table = table.assign(z=table["z"].mask(table.index % 9 == 0), w=table["w"].mask(table.index % 11 == 0))
    table = table.rename("P{}".format) if has_ids else table
    options = SURVIVAL | QUIET | {"ratio": 0.7, "seed": seed, "permutations": 19}
    whole = xt.study(table, "x", **options).membership
    other = xt.study(table, ["w", "x"], covariates=sorted(covariates), **options).membership
    assert (whole == "training").sum() == 210
    assert other.dropna().equals(whole[other.notna()])


def test_ids_keep_the_split_when_cells_are_corrected_or_columns_added():
    table = cohort(0, 300).assign(id=np.arange(300) + 1000)
    changed = table.assign(x=table["x"] + table["arm"], note="checked")[::-1]
    first, second = (xt.study(each, "x", **SURVIVAL, ratio=0.7, **QUIET).membership for each in (table, changed))
    assert first.equals(second[::-1])
    assert not first.equals(xt.study(table, "x", **SURVIVAL, ratio=0.7, seed=1, **QUIET).membership)


@pytest.mark.parametrize("outcome", [SURVIVAL | {"adjust_for": ["z", "stage", "age"]}, {"labels": "event"}])
@settings(max_examples=3)
@given(seeds)
def test_a_discovery(outcome, seed):
    table = cohort(seed)
    genes = pd.DataFrame(np.random.default_rng(seed).normal(size=(len(table), 12))).add_prefix("G")
    table = table.join(genes.add(0.5 * table["event"], axis=0))
    options = outcome | {"features": list(genes)}
    disguise = Disguise.of(table, seed, LEVELS)
    ours, theirs = (
        xt.discover(each, **given, repeats=1, permutations=19, **QUIET)
        for each, given in ((table, options), (disguise.table, disguise.options(options)))
    )
    measure = "nested_auc" if "labels" in outcome else "nested_c"
    assert (getattr(theirs, measure), theirs.p) == pytest.approx((getattr(ours, measure), ours.p), rel=1e-6)
    assert list(theirs.to_frame().index) == [disguise.names[gene] for gene in ours.to_frame().index]
