from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import xtile_widget as xt
from tests.studies.cohorts import cohort, run
from xtile_widget.data.ordering import natural_order

TABLE = cohort(0, 400)


def test_each_marker_is_cut_by_its_rule_in_the_training_set_alone():
    study = run(TABLE, ratio=0.7, cuts={"a": 2, "b": [4]})
    training = xt.XTile(TABLE[study.membership == "training"], "a", "time", "cause", event_value=1, min_events=1)
    assert study.cuts == {"a": training.best(2).cuts, "b": (4,)}
    assert training.n == 280
    table = study.cutting.to_frame()
    assert table.loc["a", "p"] == training.test(2, 99).p
    assert table["p_holm"].min() == 2 * table["p"].min()
    assert run(TABLE, ratio=0.7, cuts="auto").cuts["a"] == training.shape().cuts

    held = study.membership == "validation"
    changed = run(TABLE.assign(set=study.membership, time=TABLE["time"].mask(held, TABLE["age"] / 20)), split="set")
    assert changed.risk_score.coefficients == run(TABLE, ratio=0.7).risk_score.coefficients


def test_a_column_and_a_second_table_give_the_same_study_in_any_row_order():
    table = cohort(1, 900).assign(set=np.tile(["Training", "test"], 450))
    by_column = run(table, split="set")
    others = run(table[::2][::-1], validation=table[1::2]), run(table.sample(frac=1, random_state=0), split="set")
    assert all((other.p, other.risk_score) == (by_column.p, by_column.risk_score) for other in others)
    assert by_column.p == pytest.approx(chi2.sf(by_column.test.validation.statistic, 2))
    with pytest.raises(xt.InputError, match="shares patients"):
        run(table, validation=table[:400])


def test_reference_levels():
    study = run(TABLE, covariates=["stage", "site", "smoker", "age"])
    table = study.models().multivariable
    assert [level for _, level in table.index[table["is_reference"]]][2:] == ["I", "south", "0"]
    assert table.loc["age"].index.tolist() == ["per unit"]
    other = run(TABLE, covariates=["stage", "site", "smoker", "age"], reference={"stage": "iii", "a": "high"})
    ratio = other.models().multivariable.loc[("stage", "I"), "hazard_ratio"]
    assert ratio * table.loc[("stage", "III"), "hazard_ratio"] == pytest.approx(1)
    assert other.risk_groups(TABLE).equals(study.risk_groups(TABLE))


@pytest.mark.parametrize(
    "ordered",
    [
        ["IIA", "IIB", "IIIA", "IV"],
        ["T1", "T2", "T10"],
        ["<50", "50-64", "65+"],
        ["Well differentiated; Grade I", "Moderately differentiated; Grade II", "Anaplastic; Grade IV"],
        ["Low", "Medium", "High"],
        ["negative", "positive"],
    ],
)
def test_names_that_show_an_order(ordered):
    assert natural_order(ordered[::-1]) == list(range(len(ordered)))[::-1]
    assert natural_order([*ordered, "other"]) is None


def test_a_saved_score_derives_its_markers_and_scores_new_patients(tmp_path):
    table = TABLE.assign(top=TABLE["a"] * 4, bottom=4).drop(columns="a")
    study = run(table, derive="a = top / bottom", ratio=0.7)
    score = xt.RiskScore.load(study.risk_score.save(tmp_path / "score.json"))
    assert score == study.risk_score
    assert score.score(table).equals(study.groups()["risk_score"])
    new = table.drop(columns=["time", "cause"]).assign(
        site=table["site"].str.upper(), b=table["b"].mask(table.index == 3)
    )
    groups = score.risk_groups(new)
    assert groups.drop(3).equals(study.risk_groups(table).drop(3))
    assert pd.isna(groups[3])
    with pytest.raises(xt.InputError, match="levels of 'smoker'"):
        score.score(new.assign(smoker=2))
    again = xt.reopen(study.save(tmp_path / "work.json"), table)
    scope = {"table": table}
    exec("\n".join(line for line in study.code().splitlines() if not line.startswith("table")), scope)
    assert again.p == scope["study"].p == study.p


def test_version_1_opens_whole():
    score = xt.RiskScore.load(Path(__file__).with_name("score_v1.json"))
    patient = pd.DataFrame({"pgr": [0], "nodes": [20], "grade": ["III"]})
    assert score.score(patient).item() == pytest.approx(sum(score.coefficients[at] for at in (1, 3)))
    assert score.risk_groups(patient).item() == "high"


def test_a_cut_by_eye_flows_back_and_is_counted():
    study = run(TABLE, ratio=0.7).with_cuts("a", 0.5, 2)
    assert study.cuts["a"] == (0.5, 2)
    assert "inspection of the data" in repr(study)
    assert "A total of 2 studies" in repr(study)


@pytest.mark.parametrize("options", [{}, {"ratio": 0.7}])
def test_noise_is_seldom_significant(options):
    """The plain search, on the score of its own patients, is significant in about half."""
    p = [run(cohort(4 * seed, 150, effect=0), permutations=39, **options).p for seed in range(40)]
    assert np.sum(np.array(p) <= 0.05) <= 6  # The 99.7% point of 40 tests at the 5% level.


def test_without_validation_patients_all_is_labelled():
    study = run(cohort(2, 300), cuts="auto", permutations=39)
    assert study.p == 1 / 40
    assert all("optimistic" in repr(each) for each in (study, study.models(), study.accuracy()))
    assert study.score_triangle.thresholds == {}


@pytest.mark.parametrize(
    "options, message",
    [
        ({"cuts": {"a": 60}}, "Cut-points go under"),
        ({"fixed": {"age": 60}}, "names none"),
        ({"strata": "site"}, "cannot be used in a study"),
        ({"times": 50}, "only 0 patients followed"),
        ({"reference": {"site": "west"}}, "not a level"),
        ({"covariates": ["a"]}, "twice"),
        ({"covariates": ["rare"]}, "no event"),
    ],
)
def test_mistakes_name_their_cause(options, message):
    with pytest.raises(xt.InputError, match=message):
        run(TABLE.assign(rare=TABLE.index == TABLE.index[TABLE["cause"] == 0][0]), **options)


def test_a_score_from_elsewhere_is_asked_about_and_has_a_valid_route(tmp_path):
    table = cohort(0, 600).rename(columns={"a": "Total points"})
    columns = "Total points", "time", "cause"
    with pytest.raises(xt.InputError, match="fitted to the outcomes") as raised:
        xt.XTile(table, *columns, event_value=1)
    published = xt.XTile(table[:300], *columns, event_value=1, fitted_on="others")
    own = xt.XTile(table[:300], *columns, event_value=1, fitted_on="these")
    assert raised.value.asks == "fitted_on"
    assert np.isnan(own.best().p_uncorrected)
    for invalid in (own.test, own.validate, own.cross_validate):
        with pytest.raises(xt.InputError, match="no valid P"):
            invalid()
    validation = own.validate(table[300:])
    assert validation.p == published.validate(table[300:]).p
    assert validation.headline in own.report(tmp_path / "report.html", validation).read_text("utf-8")


def test_a_small_validation_set_gets_a_permutation_p_near_the_tables():
    """Follow-up differs between the risk groups here, which must not make the P far larger."""
    table = cohort(0, 400)
    follow_up = np.random.default_rng(0).uniform(0, 3, 400) * np.where(table["a"] > 1, 0.3, 1)
    table = table.assign(time=np.minimum(table["time"], follow_up), cause=table["cause"] * (table["time"] < follow_up))
    test = run(table, ratio=0.6).test
    assert test.replicates
    assert test.p == pytest.approx(test.validation.p, rel=0.5, abs=0.005)


def test_a_cut_by_eye_does_not_survive_a_new_split():
    study = run(TABLE, ratio=0.7).with_cuts("a", 1)
    with pytest.raises(xt.InputError, match="held 80 of the 120 patients who would now validate"):
        study.run(replace(study.recipe, seed=1), study.tables, log=study.log)


def test_a_second_table_is_checked_and_listed():
    first, second = cohort(0, 400), cohort(4, 300)
    for wrong, message in (
        (second.assign(age=second["age"] * 12), "another unit"),
        (second.assign(site="west"), "second_recode"),
    ):
        with pytest.raises(xt.InputError, match=f"In the second table.*{message}"):
            run(first, validation=wrong)
    groups = run(first, validation=second).groups()
    assert groups["set"].value_counts().to_dict() == {"training": 400, "validation": 300}
    with pytest.raises(xt.InputError, match="not valid"):
        xt.survival_figure(groups, by="risk_group", time="time", event="cause")


def test_a_cause_specific_prediction_is_not_called_survival():
    study = run(cohort(2, 400), ratio=0.7, hazard="cause-specific", times=1)
    assert "cause_specific_survival_at_1" in study.groups()
    assert "not the proportion" in repr(study.calibration())
