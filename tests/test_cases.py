"""Each of the small inputs that mislead, with its right result."""

from unittest.mock import ANY

import pytest
from lifelines import KaplanMeierFitter

import xtile_widget as xt
from support.shared_data import shared_path
from xtile_widget.data.follow_up.suggestions import suggest_follow_up

MONTHS = {"time": "months", "event": "event"}
SEER = {"time": "Survival months", "event": "Vital status recode (study cutoff used)"}
SIZE = "CS tumor size (2004-2015)"
GDC = {
    "marker": "demographic.age_at_index",
    "time": ["demographic.days_to_death", "diagnoses.days_to_last_follow_up"],
    "event": "demographic.vital_status",
}
VITAL = {"marker": "marker", "event": "vital_status"}
DATES = {"marker": "CEA", "start": "Date of surgery", "time": "Date of last follow-up", "event": "Status"}
TRIAL = {"marker": "BASE", "time": "AVAL", "event": "CNSR", "event_value": 0}
DAYS = {"time": "days", "event": "dead"}
SURGEON = {"start": "Date of surgery", "time": ["Date of death", "Date of last contact"]}
GDC_DAYS = {"marker": "marker", "time": ["days_to_death", "days_to_last_follow_up"], "event": "vital_status"}
EVERYONE = (36, 23, 10.251)


def case(name, **options):
    return xt.read_table(shared_path(f"cases/{name}"), **options)


def genes(name):
    return xt.read_expression(shared_path(f"cases/{name}"))


def figures(analysis):
    best = analysis.best(1)
    return analysis.n, best.cuts[0], round(best.statistic, 3)


@pytest.mark.parametrize(
    ("name", "options", "right"),
    [
        ("gdc_dotted_ids.tsv", GDC | {"one_row_each": True}, (16, 28, 3.819)),
        ("status_unknown.csv", VITAL | {"time": "months"}, (30, 29, 6.495)),
        ("tcga_time_order.csv", VITAL | {"time": ["days_to_last_follow_up", "days_to_death"]}, EVERYONE),
        ("tcga_time_order.csv", VITAL | {"time": ["days_to_death", "days_to_last_follow_up"]}, EVERYONE),
        ("hospital_dates.xlsx", DATES, EVERYONE),
        ("hospital_serial_dates.csv", DATES, EVERYONE),
        ("seer_size_codes.csv", SEER | {"marker": SIZE, "missing": f"{SIZE} >= 991"}, (29, 25, 4.259)),
        ("seer_unknown.csv", SEER | {"marker": SIZE}, (32, 23, 9.844)),
        ("seer_unknown.csv", SEER | {"marker": "Age recode with single ages and 85+"}, (34, 38, 9.258)),
        ("ki67_percent.csv", MONTHS | {"marker": "Ki-67"}, EVERYONE),
        ("ki67_mixed_percent.xlsx", MONTHS | {"marker": "Ki-67"}, EVERYONE),
        ("adtte.xpt", TRIAL, EVERYONE),
        ("cohort.rds", TRIAL, EVERYONE),
        ("death_date_dashes.xlsx", SURGEON | {"marker": "Age", "event": "Status"}, (ANY, 47, 11.14)),
        ("alive_with_death_day.csv", GDC_DAYS | {"alive_with_death": "dead"}, (ANY, 0.21, 27.131)),
        ("pdl1_negative.csv", DAYS | {"marker": "pdl1", "recode": {"pdl1": {"Negative": 0}}}, (160, 0, 21.885)),
        ("pni_albi.csv", DAYS | {"marker": "PNI", "derive": "PNI = albumin + 5 * lymphocytes"}, (ANY, 47.6, 16.194)),
        (
            "pni_albi.csv",
            DAYS | {"marker": "ALBI", "derive": "ALBI = 0.66 × log10(bilirubin) − 0.085 × albumin"},
            (ANY, ANY, 11.023),
        ),
        ("prefixed_levels.csv", DAYS | {"marker": "ic", "levels": "ic=IC0;IC1;IC2+"}, (160, "IC1", 36.068)),
        (
            "prefixed_levels.csv",
            DAYS | {"marker": "marker", "levels": "grade=WHO II;WHO III;WHO IV", "where": "grade >= WHO III"},
            (108, 0.22, 41.851),
        ),
        (
            "legend_with_commas.csv",
            {"marker": "marker", "time": "days", "event": "Relapse (1, yes; 0, no)", "event_value": 1},
            (ANY, 0.2, 34.789),
        ),
        ("empty_columns.csv", {"marker": "age", "time": "days", "event": "status"}, (ANY, 75, 2.351)),
    ],
)
def test_the_patients_the_cut_and_the_statistic(name, options, right):
    assert figures(xt.XTile(case(name), **options)) == right


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("gdc_dotted_ids.tsv", GDC, "16 patients more than once"),
        ("hospital_serial_dates.csv", DATES | {"start": None}, "holds dates"),
        ("seer_size_codes.csv", SEER | {"marker": SIZE}, "999.*registries"),
        ("ki67_percent.csv", MONTHS | {"marker": "Ki-67 as typed"}, "how to read a limit"),
        ("ki67_percent.csv", MONTHS | {"marker": "Ki-67 as typed", "bounds": "half"}, "how to read a range"),
        ("adtte.xpt", TRIAL | {"event_value": None}, "Which value of 'CNSR'"),
        ("alive_with_death_day.csv", GDC_DAYS, "says that a patient is alive.* 23 rows"),
        ("pdl1_negative.csv", DAYS | {"marker": "pdl1"}, "Read 'Negative' as 0"),
        ("prefixed_levels.csv", DAYS | {"marker": "ic"}, "Order them as IC0 < IC1 < IC2"),
        (
            "death_date_dashes.xlsx",
            SURGEON | {"marker": "Age", "time": "Date of last contact", "event": "Status"},
            "'Date of death' is later than 'Date of last contact'",
        ),
        (
            "age_time_scale.csv",
            {"marker": "sbp", "time": "age_exit", "event": "dead"},
            "Delayed entry.*not supported.*age_exit - age_entry",
        ),
    ],
)
def test_a_doubt_is_asked_about(name, options, cause):
    with pytest.raises(xt.InputError, match=cause):
        xt.XTile(case(name), **options)


def test_models_with_a_rare_stage_and_a_skewed_covariate():
    rare = xt.XTile(case("rare_stage.csv"), "marker", "months", "dead").adjust("stage", 1)
    assert rare.terms["hazard_ratio"].round(3).tolist() == [1.832, 9.969]
    table = case("skewed_covariate.csv").rename("P{}".format)
    assert round(xt.XTile(table, "x", "t", "e").adjust("ca199", 1, linear="ca199").hazard_ratios[0], 3) == 2.442
    added = xt.signatures.added_value(table["x"], table, time="t", event="e", clinical="ca199", linear="ca199")
    assert round(added.statistic, 1) == 23.3


def test_a_real_gdc_download_counts_each_patient_once():
    table = xt.read_table(shared_path("data/as_saved/gdc_lihc_clinical_2025.tsv.gz"))
    with pytest.raises(xt.InputError, match="more than once"):
        xt.XTile(table, **GDC)
    analysis = xt.XTile(table, **GDC, one_row_each=True)
    assert (analysis.n, analysis.events, round(analysis.best(1).statistic, 2)) == (376, 132, 7.26)
    assert analysis.test(1).p == pytest.approx(0.08, abs=0.01)


def test_tcga_samples_are_joined_to_their_patients():
    options = {"event": "OS", "cuts": 1, "permutations": 99}
    expression, table = genes("tcga_normals_expr.tsv"), case("tcga_normals_surv.tsv", id="sample")
    with pytest.raises(xt.InputError, match="more than once"):
        xt.screen(expression, table, time="OS.time", **options)
    tumours = xt.screen(expression, table, time="OS.time", one_row_each=True, **options)
    assert figures(tumours.analysis("TP53")) == (24, 2.3, pytest.approx(8.37, abs=0.005))
    table = case("tcga_barcodes_clin.tsv", id="bcr_patient_barcode")
    joined = xt.screen(genes("tcga_barcodes_expr.tsv"), table, time="days", **options)
    assert figures(joined.analysis("TP53")) == (36, 2.3, 10.251)


def test_a_footer_is_no_patient():
    assert xt.XTile(case("footer_mean_sd.xlsx"), "c1_used", "os_years", "os_event").n == 295


def test_alive_or_dead_of_another_cause_is_censored():
    analysis = xt.XTile(case("seer_cause.csv"), "age", "Survival months", "SEER cause-specific death classification")
    assert (analysis.n, analysis.best(1).kind) == (35, "survival")
    survival = analysis.curves(analysis.at(38), times=[60])["estimate"]
    assert round(1 - survival.iloc[-1], 3) == 0.756


def test_the_event_is_not_the_receptor_status():
    table = case("xtile_censor_and_er.txt")
    time, event, _ = suggest_follow_up(table)
    assert event == "Censor"
    assert xt.XTile(table, "Marker", time, event, event_value=1).events == 79


def test_depth_of_sequencing_makes_no_hits():
    expression, table = genes("raw_counts.tsv"), case("counts_clin.csv", id="id")
    hits = xt.screen(expression, table, **MONTHS, cuts=1)
    assert len(hits) == 30
    assert not (hits["q"] < 0.05).any()
    assert "depth" in repr(hits.analysis(hits.index[0]))


def test_chinese_columns_are_suggested():
    table = case("chinese_gbk.csv", encoding="gbk")
    time, event, _ = suggest_follow_up(table)
    assert (list(time), event) == (["生存时间(月)"], "生存状态")
    assert figures(xt.XTile(table, "白蛋白", time, event)) == EVERYONE


@pytest.mark.parametrize(
    ("formula", "right"),
    [("Neutrophils / Lymphocytes", (123, 65, 7.187)), ("Neutrophils / Lymphocytes * Platelets", (120, 63, 7.898))],
)
def test_a_surgeons_sheet_without_a_status(formula, right):
    rules = ["II <= Stage <= III", "Date of surgery >= 2015"]
    analysis = xt.XTile(
        case("surgeon_sheet.xlsx"), "m", **SURGEON, event="Date of death", derive={"m": formula}, where=rules
    )
    assert (analysis.n, analysis.events, figures(analysis)[2]) == right


@pytest.mark.parametrize(
    ("name", "event"), [("surgeon_sheet.xlsx", "Date of death"), ("death_date_dashes.xlsx", "Status")]
)
def test_the_suggested_form_times_deaths_at_death(name, event):
    time, suggested_event, start = suggest_follow_up(case(name))
    assert (list(time), suggested_event, start) == (SURGEON["time"], event, SURGEON["start"])


def test_stata_dates_in_any_display_format():
    table = case("stata_date_formats.dta")
    patients = xt.XTile(table, "m", "last_date", "dead", start="surgery_date").cohort.patients
    days = (table["last_date"] - table["surgery_date"]).dt.days
    assert sorted(patients.response) == sorted(days)
    assert KaplanMeierFitter().fit(days, 1 - table["dead"]).median_survival_time_ == 1640


def test_havens_labels_and_missing_values():
    analysis = xt.XTile(case("haven_labels.rds"), "psa", "t", "status")
    assert (case("haven_labels.rds")["status"] == "Dead").sum() == 119
    assert analysis.flow["lost"].sum() == 20


def test_a_survey_is_said_to_be_unweighted():
    analysis = xt.XTile(case("survey_weights.csv"), "marker", "permth_exm", "mortstat")
    assert "unweighted, although WTMEC2YR" in repr(analysis.best(1))


@pytest.mark.parametrize("options", [{}, {"header": 0}])
def test_fixed_width_fields_are_refused(options):
    with pytest.raises(xt.InputError, match="fixed-width"):
        case("fixed_width.dat", **options)
