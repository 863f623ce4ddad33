"""A score and its tables mean what they print, and refuse to score what they cannot."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from scipy.stats import t

import xtile_widget as xt
from support.shared_data import shared_table

G = xt.example()
GBSG2 = {"time": "rfstime", "event": "status", "progress": False}
SEER = {"time": "survival_months", "event": "event", "ratio": 0.7, "progress": False}


@pytest.fixture(scope="module")
def study():
    return xt.study(G, "pgr", **GBSG2, covariates=["size", "age", "nodes", "grade"], ratio=0.7)


def test_a_doubtful_value_costs_only_its_own_row_its_score(study):
    new = G[:30].astype({"grade": object, "nodes": float})
    new.loc[0, "age"], new.loc[1, "grade"], new.loc[2, "size"], new.loc[3, "nodes"] = 600, 9, -4, np.nan
    predicted = study.risk_score.predict(new)
    causes = ["age is 600, far outside", "grade has the unknown level 9", "size is -4, far outside", "nodes is missing"]
    assert all(flag.startswith(cause) for flag, cause in zip(predicted["flag"][:4], causes, strict=True))
    assert predicted[["risk_score", "risk_group"]][:4].isna().all(axis=None)
    assert predicted[4:].equals(study.risk_score.predict(G[:30])[4:])
    assert predicted["flag"][4:].isna().all()


def test_a_column_in_another_unit_is_asked_about(study):
    in_centimetres = G.assign(size=G["size"] / 10)
    with pytest.raises(xt.InputError, match="Is 'size' in another unit"):
        study.risk_groups(in_centimetres)
    assert study.risk_groups(in_centimetres, check_scale=False).notna().all()
    assert study.risk_groups(G[G["size"] > 50]).notna().all()


def test_version_2_opens_whole():
    path = Path(__file__).with_name("score_v2.json")
    score = xt.RiskScore.load(path)
    assert score.to_json() == path.read_text("utf-8").replace('"version": 2', '"version": 3')
    assert score.risk_groups(G).notna().all()


def points_as_printed(rows, values):
    """What a reader of the table would give each patient."""
    levels, points = rows["Level"].tolist(), rows["Points"].astype(float).to_numpy()
    numbers = [float(re.search(r"[\d.]*$", level)[0] or "nan") for level in levels]
    if levels[0].startswith("at "):
        return np.interp(values, numbers, points)
    if levels[0].startswith("per "):
        return points[0] * (values - numbers[0])
    if levels[0].startswith("≤"):
        return points[np.searchsorted(numbers[:-1], values)]
    return values.astype(str).map(dict(zip(levels, points, strict=True))).to_numpy()


@pytest.mark.parametrize("linear", [(), ("age", "nodes")])
@pytest.mark.parametrize("covariates", [["grade", "meno"], ["age", "nodes", "grade"]])
def test_the_printed_points_and_limits_give_every_patients_risk_group(covariates, linear):
    rotterdam = shared_table("rotterdam")
    options = {"covariates": covariates, "linear": [name for name in linear if name in covariates], "cuts": 2}
    score = xt.study(rotterdam, ["pgr", "er"], "rtime", "recur", **options, ratio=0.7, progress=False).risk_score
    patients = pd.concat([rotterdam, shared_table("gbsg2").query("grade > 1")], ignore_index=True)
    printed = score.readable_frame()
    names = printed.index.to_series().replace("", None).ffill().to_numpy()
    total = sum(points_as_printed(rows, patients[name]) for name, rows in printed.groupby(names))
    limits = [float(each) for each in re.findall(r"risk score ≤ (-?[\d.]+\d)", score.sentences()[1])]
    groups = score.risk_groups(patients).cat.codes
    assert (groups >= 0).mean() > 0.99
    assert (np.searchsorted(limits, total.round(10)) == groups)[groups >= 0].all()


def test_a_spline_has_the_row_that_adjust_gives_it(study):
    training = xt.XTile(G[study.membership == "training"], "pgr", "rfstime", "status")
    terms = training.adjust(["size", "age", "nodes", "grade"], training.at(*study.cuts["pgr"])).terms
    ours = study.models().multivariable.loc[("nodes", "7 against 1 (spline)")]
    theirs = terms.loc["nodes: 7 against 1 (spline)"]
    columns = ["hazard_ratio", "lower", "upper", "p_uncorrected"]
    assert list(ours[columns]) == pytest.approx(list(theirs[columns]))


def test_the_comparison_with_stage_has_the_same_patients_in_every_column():
    table = G.assign(grade=G["grade"].mask(G["nodes"] > 6))
    study = xt.study(table, ["pgr", "nodes"], **GBSG2, ratio=0.7, compare_with="grade", times=1500)
    figures = study.accuracy().to_frame()
    assert list(figures["estimate"] - figures["rival_estimate"]) == pytest.approx(list(figures["difference_estimate"]))
    assert "Every column excludes" in repr(study.accuracy())


def test_the_order_of_the_markers_in_seer():
    seer, markers = shared_table("seer_breast_4024"), ["age", "tumor_size_mm", "nodes_positive"]
    first, second = (xt.study(seer, each, **SEER, compare_with="stage_ajcc6") for each in (markers, markers[::-1]))
    pd.testing.assert_frame_equal(first.accuracy().to_frame(), second.accuracy().to_frame())


def test_a_level_with_one_patient_has_no_hazard_ratio():
    early = G.query("status == 1")["rfstime"].nsmallest(10).index[-1]
    table = G.assign(site=np.where(G.index == early, "rare", np.where(G.index % 2, "east", "west")))
    study = xt.study(table, "pgr", **GBSG2, covariates="site", permutations=19)
    assert np.isnan(study.models().multivariable.loc[("site", "rare"), "hazard_ratio"])
    assert "only 1 training patient" in study.risk_score.predict(table)["flag"][early]
    adjustment = xt.XTile(table, "pgr", "rfstime", "status").adjust("site", 1)
    assert adjustment.terms["hazard_ratio"].isna().sum() == 1
    assert "fewer than 5" in repr(adjustment)


def test_a_node_ratio_beside_lodds_is_warned_of():
    seer = shared_table("seer_breast_4024").eval("ratio = nodes_positive / nodes_examined")
    seer["lodds"] = np.log((seer["nodes_positive"] + 0.5) / (seer["nodes_examined"] - seer["nodes_positive"] + 0.5))
    assert "collinear" in repr(xt.study(seer, ["ratio", "lodds"], **SEER, seed=1).models())
    with pytest.raises(xt.InputError, match=r"No score can be made.*nearly collinear"):  # Their groups are the same.
        xt.study(seer, ["ratio", "lodds"], **SEER)
    assert "collinear" not in repr(xt.study(seer, ["ratio", "age"], **SEER).models())


def test_the_median_follow_up_is_not_capped():
    expected = KaplanMeierFitter().fit(G["rfstime"], 1 - G["status"]).median_survival_time_
    baseline = xt.study(G, "pgr", **GBSG2, max_time=1000, permutations=19).baseline()
    assert f"{expected:,.0f}" in baseline.to_string()
    analysis = xt.XTile(G, "pgr", "rfstime", "status", max_time=1000)
    assert analysis.cohort.outcome.median_follow_up(analysis.cohort.patients) == expected


@pytest.mark.parametrize("flag", [G["age"] > 50, np.float32([0.1, 0.4])[1 * (G["age"] > 50)]])
def test_a_covariate_with_two_values_of_any_type_can_be_scored(flag):
    table = G.assign(older=flag)
    study = xt.study(table, "pgr", **GBSG2, covariates="older", ratio=0.7)
    assert study.score(table).equals(study.groups()["risk_score"])
    assert all(study.score(table.astype({"older": kind})).equals(study.score(table)) for kind in (str, float))


def test_a_value_that_may_be_a_code_is_flagged_and_refuses_no_other_row(study):
    new = G[G["size"] < 40][:60].reset_index(drop=True)
    new.loc[:1, "size"], new.loc[2:7, "nodes"] = 99, 999
    predicted = study.risk_score.predict(new)
    assert predicted["risk_score"].notna().tolist() == [True] * 2 + [False] * 6 + [True] * 52
    assert predicted["flag"][:2].str.contains("may be a code").all()


def test_another_unit_of_a_skewed_marker_is_known_by_its_tail(study):
    for factor in (24, 0.01):
        with pytest.raises(xt.InputError, match="Is 'pgr' in another unit"):
            study.score(G.assign(pgr=G["pgr"] * factor))


@pytest.mark.parametrize("column", ["risk_score", "risk_group", "survival_at_1000"])
def test_no_column_that_a_study_adds_passes_for_a_marker(column):
    groups = xt.study(G, "pgr", **GBSG2, times=1000, permutations=19).groups()
    with pytest.raises(xt.InputError, match="the outcomes of these patients"):
        xt.XTile(groups, column, "rfstime", "status")
    with pytest.raises(xt.InputError, match="the outcomes of these patients"):
        xt.study(groups, "er", **GBSG2, compare_with=column)


def test_searched_groups_are_asked_about_wherever_they_would_get_an_ordinary_p(study):
    by_study, by_search = study.groups(), xt.XTile(G, "pgr", "rfstime", "status").best(1).add_groups(G)
    for table in (by_study, by_study.drop(columns=["pgr", "set", "risk_score"]), by_search):
        with pytest.raises(xt.InputError, match="Were the groups in 'pgr_group' chosen on the outcomes"):
            xt.study(table, "er", **GBSG2, covariates="pgr_group", ratio=0.7, seed=3)
    with pytest.raises(xt.InputError, match="Were the groups in 'pgr_group'"):
        xt.XTile(by_search, "pgr_group", "rfstime", "status")
    for by, where in (("pgr_group", ()), ("risk_group", "age >= 0"), ("risk_group", "set = training")):
        with pytest.raises(xt.InputError, match=f"Were the groups in '{by}'"):
            xt.survival_figure(by_study, by, "rfstime", "status", where=where)


@pytest.mark.parametrize(
    "options", [{"where": "set = validation"}, {"fitted_on": "others"}, {"by": "age_group"}], ids=str
)
def test_other_groups_raise_no_question(study, options):
    table = study.groups().assign(age_group=np.where(G["age"] > 50, "older", "younger"))
    assert xt.survival_figure(table, **{"by": "risk_group"} | options, time="rfstime", event="status").axes


def test_groups_are_judged_by_their_own_column_of_sets(study):
    first = study.groups()
    twice = xt.study(first, "er", **GBSG2, ratio=0.7, seed=5).groups()
    assert xt.survival_figure(twice, "risk_group", "rfstime", "status", where="set = validation").axes
    searched = xt.XTile(first, "age", "rfstime", "status", where="set = validation").groups(1)
    later = xt.XTile(xt.XTile(G, "er", "rfstime", "status").groups(1), "age", "rfstime", "status")
    for table, by, where in (
        (twice, "risk_group", "set_new = validation"),
        (searched, "age_group", ()),
        (later.groups(later.validate(cuts=1)), "er_group", "set = validation"),
    ):
        with pytest.raises(xt.InputError, match="Were the groups"):
            xt.survival_figure(table, by, "rfstime", "status", where=where)


def test_a_figure_refuses_groups_that_are_said_to_be_fitted_on_its_patients():
    with pytest.raises(xt.InputError, match="fitted on these patients cannot be used"):
        xt.survival_figure(G, "grade", "rfstime", "status", fitted_on="these")


def test_text_that_is_no_number_costs_only_its_own_row_its_score(study):
    new = G[:6].astype({"pgr": str})
    new.loc[:1, "pgr"] = "<0.5", "haemolysed"
    predicted = study.risk_score.predict(new)
    assert predicted["flag"][:2].tolist() == [f"pgr has the unreadable value '{cell}'." for cell in new["pgr"][:2]]
    assert predicted[2:].equals(study.risk_score.predict(G[:6])[2:])
    with pytest.raises(xt.InputError, match="haemolysed"):
        study.risk_score.predict(new.assign(pgr="haemolysed"))


@pytest.mark.parametrize("text", ["≥1", "2 haemolysed", "inf"])
def test_such_text_gets_no_score_alone_or_among_others(study, text):
    new = G[:30].astype({"pgr": object})
    new.loc[0, "pgr"] = text
    assert study.score(new).isna().tolist() == [True] + [False] * 29
    with pytest.raises(xt.InputError, match="not told how to read the text of 'pgr' in 1 row"):
        study.score(new[:1])


def test_the_columns_of_a_derived_marker_are_checked_by_row(tmp_path):
    made = xt.study(G, "ratio", **GBSG2, derive="ratio = nodes / size", covariates="age", ratio=0.7)
    score, new = xt.RiskScore.load(made.risk_score.save(tmp_path / "score.json")), G[:30].astype({"size": object})
    new.loc[0, ["nodes", "size"]], new.loc[1, "size"], new.loc[2, "size"] = 999, "not measured twice", 0
    predicted = score.predict(new)
    causes = ["nodes is 999, far outside", "size has the unreadable value", "ratio is missing or cannot be computed"]
    assert all(flag.startswith(cause) for flag, cause in zip(predicted["flag"][:3], causes, strict=True))
    assert predicted["risk_score"][:3].isna().all()
    assert score.score(new[:1]).isna().all()
    assert predicted[3:].equals(score.predict(G[:30])[3:])
    assert predicted["flag"][3:].isna().all()
    both_rescaled = G.assign(nodes=G["nodes"] * 1024, size=G["size"] * 1024)
    assert score.score(both_rescaled).equals(made.groups()["risk_score"])


def test_a_derived_marker_follows_its_sources_where_the_table_has_both():
    made = xt.study(G, "ratio", **GBSG2, derive="ratio = nodes / size", ratio=0.7)
    corrected = made.groups().assign(nodes=1)
    assert made.score(corrected, False).equals(made.score(corrected.drop(columns="ratio"), False))
    assert made.score(corrected.drop(columns="nodes")).equals(corrected["risk_score"])


@pytest.mark.parametrize("bounds", [None, "missing"])
def test_a_bad_staining_score_or_a_flag_as_text_costs_no_other_row_its_score(bounds):
    table = G.assign(stain=np.array(["0", "1+", "2+", "3+"])[np.minimum(G["pgr"] // 40, 3)], older=G["age"] > 50)
    made = xt.study(table, "H", **GBSG2, derive=["P = stain * size", "H = P + older"], ratio=0.7, bounds=bounds)
    new = table.astype({"older": str})
    new.loc[:2, "stain"] = "n.d.", "99", "9"
    predicted = made.risk_score.predict(new)
    assert predicted["risk_score"][:3].isna().all()
    assert predicted["flag"][:3].str.startswith("stain ").all()
    assert predicted["risk_score"][3:].equals(made.groups()["risk_score"][3:])


def test_a_numeric_staining_score_beyond_its_scale_gets_no_score():
    table = G.assign(intensity=np.minimum(G["pgr"] // 40, 3), extent=np.minimum(G["er"] // 40, 4))
    made = xt.study(table, "IRS", **GBSG2, derive="IRS = intensity * extent", ratio=0.7)
    assert made.score(pd.DataFrame({"intensity": [1, 5, 3], "extent": [10, 1, 4]})).isna().tolist() == [1, 1, 0]


def test_a_tables_own_derived_column_is_checked_for_codes():
    made = xt.study(G, "total", **GBSG2, derive="total = nodes + age", missing=[999], ratio=0.7)
    flags = made.risk_score.predict(pd.DataFrame({"total": [999, -1, 60, 55, 70]}))["flag"]
    assert flags[0] == "total is missing."
    assert flags[1].startswith("total is -1")
    assert flags[2:].isna().all()


def test_a_derived_covariate_is_not_per_unit_of_its_source_and_a_source_is_flagged_once():
    table = G.assign(size=G["size"].astype(str) + " mm")
    options = {"derive": ["log_size = log(size)", "ratio = nodes / size"], "linear": "log_size", "ratio": 0.7}
    made = xt.study(table, "ratio", **GBSG2, covariates="log_size", **options)
    assert made.models().multivariable.loc["log_size"].index.tolist() == ["per unit"]
    assert made.risk_score.predict(G[:1].assign(size=np.nan))["flag"][0] == "size is missing."


def test_a_top_category_is_read_only_if_no_training_value_was_higher(study):
    new = G[:3].assign(age=["70+", 50, 60])
    assert study.score(new).isna().tolist() == [True, False, False]
    capped = G.assign(age=G["age"].astype(object).mask(G["age"] >= 70, "70+"))
    made = xt.study(capped, "pgr", **GBSG2, covariates="age", ratio=0.7)
    assert made.score(new).equals(made.score(new.assign(age=[70, 50, 60])))


def test_a_top_category_is_read_whatever_the_other_rows_hold():
    capped = G.assign(age=G["age"].astype(object).mask(G["age"] >= 70, "70+"))
    made = xt.study(capped, "pgr", **GBSG2, covariates="age", ratio=0.7)
    scores = made.score(G[:5].assign(pgr=10, age=["70+", 70, "75+", 75, 999]))
    assert scores[0] == scores[1]
    assert scores[2] == scores[3]
    assert np.isnan(scores[4])


@pytest.mark.parametrize("role", ["markers", "covariates"])
def test_a_count_with_a_top_category_is_no_staining_score(role):
    table = G.assign(nodes=G["nodes"].astype(object).mask(G["nodes"] >= 4, "4+"))
    roles = {"markers": ["pgr", "nodes"]} if role == "markers" else {"markers": "pgr", "covariates": "nodes"}
    made, as_numbers = (
        xt.study(each.assign(id=G.index), **roles, **GBSG2, ratio=0.7)
        for each in (table, G.assign(nodes=G["nodes"].clip(upper=4)))
    )
    assert made.cuts == as_numbers.cuts
    assert made.p == as_numbers.p
    new = G[:3].assign(pgr=10, nodes=["4+", "3+", 4])
    assert made.score(new).isna().tolist() == [False, True, False]
    assert made.score(new[:1])[0] == made.score(new)[0] == made.score(new)[2]


@pytest.mark.parametrize(("labels", "unseen"), [(["0", "1+", "2+"], "3+"), (["0", "1", "2+"], "1+")])
def test_a_covariates_unseen_score_is_an_unknown_level(labels, unseen):
    table = G.assign(stain=np.array(labels)[np.minimum(G["nodes"] // 3, 2)])
    first, second = table[::2], table[1::2].copy()
    second.loc[1, "stain"] = unseen
    made = xt.study(first, "pgr", **GBSG2, covariates="stain", ratio=0.7)
    assert made.risk_score.predict(second)["flag"][1] == f"stain has the unknown level '{unseen}'."
    with pytest.raises(xt.InputError, match="The levels of 'stain' are"):
        xt.study(first, "pgr", **GBSG2, covariates="stain", validation=second)


def test_a_fraction_of_one_is_not_scored_as_one_per_cent():
    table = G.assign(age=(G["age"].astype(str) + "%").mask(G.index < 5, G["age"] / 100))
    made = xt.study(table, "age", **GBSG2, plain_numbers="fractions", ratio=0.7)
    with pytest.raises(xt.InputError, match="are in fractions"):
        made.score(G[:1].assign(age=1.0), check_scale=False)


def test_a_unit_that_the_training_values_did_not_name_is_not_dropped(study):
    assert study.score(G[:3].assign(size=["3 cm", 20, 30])).isna().tolist() == [True, False, False]
    with_unit = G.assign(size=G["size"].astype(str) + " mm")
    with pytest.raises(xt.InputError, match="Is 'size' in another unit"):
        study.score(with_unit)
    assert study.score(with_unit, check_scale=False).equals(study.score(G))


@pytest.mark.parametrize("code", [999, -1])
def test_a_code_in_a_single_patient_is_no_sign_of_another_unit(study, code):
    assert "far outside" in study.risk_score.predict(G[:1].assign(age=code))["flag"][0]


def test_a_marker_that_is_derived_from_a_fitted_score_is_asked_about(study):
    with pytest.raises(xt.InputError, match="Was 'z' fitted to the outcomes"):
        xt.XTile(study.groups(), "z", "rfstime", "status", derive="z = risk_score * age")


def test_a_prespecified_cut_that_makes_the_groups_of_the_search_gets_a_caution():
    for cut, is_best in ((21, True), (50, False)):
        study = xt.study(G, "pgr", **GBSG2, fixed={"pgr": cut}, permutations=19)
        assert ("gives the same groups" in repr(study)) == is_best


def test_one_patient_is_judged_as_among_others(study):
    highest = study.risk_score.variables[0].span.highest
    new = G[:50].assign(pgr=[highest * 1.1, *G["pgr"][1:50]], age=[99, *G["age"][1:50]])
    among_others, alone = study.risk_score.predict(new)[:1], study.risk_score.predict(new[:1])
    assert among_others.equals(alone)
    assert alone["risk_score"].notna().all()
    assert alone["flag"][0] == "age is 99, which may be a code for a missing value."


def test_the_interval_of_a_difference_in_accuracy_is_that_of_its_test():
    study = xt.study(G, "pgr", **GBSG2, ratio=0.7, compare_with="grade", times=400)
    auc = study.accuracy().to_frame().iloc[1]
    cases = ((G["rfstime"] <= 400) & (G["status"] == 1) & (study.membership == "validation")).sum()
    student = t(cases - 1, auc["difference_estimate"], auc["difference_error"])
    assert (auc["difference_lower"], auc["difference_upper"]) == pytest.approx(student.interval(0.95))
    assert auc["p"] == pytest.approx(2 * min(student.cdf(0), student.sf(0)))


def test_a_rare_lowest_level_is_not_the_reference():
    table = G.drop(G.query("grade == 'I' and status == 0").index).drop(
        G.query("grade == 'I' and status == 1").index[2:]
    )
    models = xt.study(table, "pgr", **GBSG2, covariates="grade", permutations=19).models().multivariable
    assert models.loc["grade", "is_reference"].tolist() == [False, True, False]
    assert np.isfinite(models.loc[("grade", "III"), "hazard_ratio"])


def test_a_cut_by_eye_is_not_validated_on_a_changed_table(study, tmp_path):
    path = study.with_cuts("pgr", 55).save(tmp_path / "work.json")
    assert xt.reopen(path, G).cuts["pgr"] == (55,)
    with pytest.raises(xt.InputError, match="earlier version of the table"):
        xt.reopen(path, G[1:], changed=True)
