"""Files as people save them, through the app's own controls."""

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.cohorts import gbsg2
from support.shared_data import shared_path, shared_table
from tests.widgets.using import press, tick


def upload(app, picker, name, content=None):
    picker.read(name, shared_path(f"data/as_saved/{name}").read_bytes() if content is None else content)
    app.wait()


def explore(app, marker):
    app.cut.marker.chosen = marker
    app.cut.run()
    app.cut.task.wait()
    return app.cut.task.alert.value or app.explorer.analysis


@pytest.fixture
def app():
    made = xt.explore(pd.DataFrame({"empty": [1]}))
    yield made
    made.close()


def mean(app, value, meaning):
    app.cut.form.follow_up.values.menus[value].chosen = meaning


def zero_is_the_event(app):
    mean(app, "0", "event")


def one_is_the_event(app):
    mean(app, "1", "event")


def keep_one_row_each(app):
    app.cut.form.rows.fields["one_row_each"].value = True


# The counts are those of pandas on the same files.
@pytest.mark.parametrize(
    ("name", "marker", "time", "event", "answer", "counts"),
    [
        ("cbioportal_kirc_data_clinical_patient.txt", "AGE", "OS_MONTHS", "OS_STATUS", None, (512, 170)),
        ("cbioportal_metabric_old_data_clinical_patient.txt", "NPI", "OS_MONTHS", "OS_STATUS", None, (1980, 1143)),
        ("seer_breast_dataport.csv", "Tumor Size", "Survival Months", "Status", None, (2000, 518)),
        ("Breast_cancer_survival.sav", "age", "time", "status", None, (1207, 72)),
        ("gdc_lusc_clinical.tsv", "age_at_diagnosis", "days_to_death", "vital_status", None, (492, 215)),
        ("nki295_Table1_ClinicalData_Table.xls", "C1used", "TIMEsurvival", "EVENTdeath", None, (295, 79)),
        ("brcancer.dta", "x6", "rectime", "censrec", one_is_the_event, (686, 299)),
        ("cdisc_pilot_adtte.xpt", "AGE", "AVAL", "CNSR", zero_is_the_event, (254, 152)),
        (
            "gdc_lihc_clinical_2025.tsv.gz",
            "demographic.age_at_index",
            "demographic.days_to_death",
            "demographic.vital_status",
            keep_one_row_each,
            (376, 132),
        ),
    ],
)
def test_each_file_reaches_its_cohort_with_at_most_one_question(app, name, marker, time, event, answer, counts):
    upload(app, app.cut.picker, name)
    fields = app.cut.form.follow_up
    assert (fields.time.chosen, fields.event.chosen) == (time, event)
    assert fields.hint.value
    assert app.explorer is None
    assert "<table" in app.cut.picker.preview.value
    if answer is not None:
        assert "xt-error" in explore(app, marker)
        answer(app)
    analysis = explore(app, marker)
    assert not isinstance(analysis, str), analysis
    assert (analysis.n, analysis.events) == counts


def test_each_value_has_a_menu_and_a_competing_event_can_be_declined(app):
    table = xt.example().rename(columns={"rfstime": "days"})
    causes = ["Living", "Died of Disease", "Died of Other Causes", "Unknown"]
    table["status"] = [causes[code] for code in table["status"].mask(table["age"] > 70, 2).mask(table["age"] < 30, 3)]
    app.cut.picker.use("causes", table)
    assert "Which value" in explore(app, "pgr")
    mean(app, "died of disease", "event")
    meanings = app.cut.form.follow_up.values.meanings
    assert [meanings[cause.lower()] for cause in causes] == ["censored", "event", "competing", "unknown"]
    assert explore(app, "pgr").cohort.outcome.kind == "subdistribution"
    mean(app, "died of other causes", "censored")
    analysis = explore(app, "pgr")
    assert (analysis.cohort.outcome.kind, analysis.n) == ("survival", (table["age"] >= 30).sum())
    app.cut.picker.use("again", table.copy())
    app.cut.load(app.cut.table, analysis.recipe)
    assert app.cut.recipe() == analysis.recipe


def test_a_status_that_the_recipe_treats_as_missing_needs_no_meaning(app):
    table = xt.example()
    table.loc[:4, "status"] = 9
    app.cut.picker.use("codes", table)
    app.cut.load(app.cut.table, xt.XTile(table, "pgr", "rfstime", "status", missing=["status = 9"]).recipe)
    assert app.cut.form.follow_up.values.meanings == {"0": "censored", "1": "event"}
    assert explore(app, "pgr").n == 681


def test_dates_are_suggested_and_their_order_is_asked_for(app):
    rows = np.arange(60)
    start = pd.to_datetime({"year": 2010, "month": rows % 12 + 1, "day": rows % 7 + 1})
    end = pd.to_datetime({"year": 2012 + rows % 5, "month": rows % 11 + 1, "day": rows % 9 + 1})
    dates = {"OP-Datum": start.dt.strftime("%d/%m/%Y"), "Letzter Kontakt": end.dt.strftime("%d/%m/%Y")}
    table = pd.DataFrame({"CEA": rows * 7 % 60, "Status": np.where(rows % 3, "verstorben", "lebt"), **dates})
    app.cut.picker.use("dates", table)
    fields = app.cut.form.follow_up
    assert "Does the day or the month come first" in explore(app, "CEA")
    assert {fields.start, fields.unit} <= set(fields.row.children)
    press(app.cut.task.alert, "Day first")
    app.wait()
    times = explore(app, "CEA").cohort.patients.response
    assert np.sort(times) == pytest.approx(np.sort((end - start).dt.days / 30.4375))


def test_a_workbook_asks_for_its_sheet_and_takes_a_subgroup(app):
    upload(app, app.cut.picker, "TCGA-CDR-SupplementalTableS1.xlsx")
    assert "several sheets" in app.cut.picker.task.alert.value
    app.cut.picker.sheet.chosen = "TCGA-CDR"
    app.wait()
    assert (app.cut.form.follow_up.time.chosen, app.cut.form.follow_up.event.chosen) == ("OS.time", "OS")
    app.cut.form.rows.rules.lines[0].column.chosen = "type"
    tick(app.cut.form.rows.rules.lines[0].values, "ACC")
    assert explore(app, "age_at_initial_pathologic_diagnosis").n == 92
    assert "restricted to type = ACC" in app.explorer.heading.value


def test_a_second_cohort_gets_the_subgroup_and_is_asked_about_its_coding(app):
    first, second = xt.example()[::2], xt.example()[1::2]
    app.cut.picker.use("first", first)
    app.cut.form.rows.rules.lines[0].column.chosen = "menopause"
    tick(app.cut.form.rows.rules.lines[0].values, "Post")
    explore(app, "pgr")
    pane = app.explorer.tabs.validation
    upload(app, pane.picker, "second.csv", second.assign(status=second["status"] + 1).to_csv(index=False).encode())
    assert "coded differently" in pane.task.alert.value
    pane.matching.statuses.menus["2"].chosen = "event"
    pane.run_on_second_cohort()
    app.wait()
    expected = xt.XTile(first.query("menopause == 'Post'"), "pgr", "rfstime", "status").validate(
        second.query("menopause == 'Post'")
    )
    assert app.explorer.selection.validation.p == expected.p


def test_an_old_workbook_with_a_title(app):
    upload(app, app.cut.picker, "nki295_Table1_ClinicalData_Table.xls")
    fields = app.cut.form.follow_up
    fields.time.chosen, fields.event.chosen, fields.fill.chosen = "TIMEmeta", "EVENTmeta", ["TIMEsurvival"]
    expected = xt.XTile(shared_table("nki295_clinical"), "c1_used", "dm_years", "dm_event").best()
    assert explore(app, "C1used").best().sizes == expected.sizes


def test_repeated_patients_can_be_reduced_to_one_row_each(app):
    table = xt.read_table(shared_path("data/as_saved/xena_TCGA-LUAD.survival.tsv")).assign(marker=range(738))
    upload(app, app.cut.picker, "xena.csv", table.to_csv(index=False).encode())
    assert (app.cut.form.follow_up.time.chosen, app.cut.form.follow_up.event.chosen) == ("_OS", "_OS_IND")
    assert "738 rows for 509 patients" in explore(app, "marker")
    assert app.cut.form.more.switch.value
    app.cut.form.rows.fields["one_row_each"].value = True
    assert explore(app, "marker").n == 509
    assert "211 TCGA samples of normal" in app.explorer.heading.value


def test_an_encoding_is_asked_for_and_a_bad_file_leaves_the_work_intact(app):
    text = "Étude\n\n" + xt.example().rename(columns={"pgr": "récepteur"}).to_csv(sep=";", decimal=",", index=False)
    upload(app, app.cut.picker, "excel.csv", text.encode("cp1252"))
    assert "“Encoding”" in app.cut.picker.task.alert.value
    assert app.cut.picker.show_details.value
    app.cut.picker.options["encoding"].chosen = "cp1252"
    app.wait()
    analysis = explore(app, "récepteur")
    assert analysis.best().statistic == gbsg2().best().statistic
    upload(app, app.cut.picker, "photo.png", b"\x89PNG\r\n\x1a\n\0\0\0")
    assert "xt-error" in app.cut.picker.task.alert.value
    assert "went wrong" not in app.cut.picker.task.alert.value
    app.cut.picker._back.click()
    assert app.explorer.analysis is analysis
    assert explore(app, "age").n == 686
    assert len(list(app.explorer.analysis.log)) == 2
