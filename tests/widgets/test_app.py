"""Files as people save them, through the app's own controls."""

import pandas as pd
import pytest

import xtile_widget as xt
from tests.cutpoints.cohorts import gbsg2
from tests.shared_data import shared_path, shared_table
from tests.widgets.using import tick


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


@pytest.mark.parametrize(
    ("name", "marker", "time", "event", "dead"),
    [
        ("cbioportal_kirc_data_clinical_patient.txt", "AGE", "OS_MONTHS", "OS_STATUS", "1:DECEASED"),
        ("cbioportal_metabric_old_data_clinical_patient.txt", "NPI", "OS_MONTHS", "OS_STATUS", "DECEASED"),
        ("seer_breast_dataport.csv", "Tumor Size", "Survival Months", "Status", "Dead"),
        ("Breast_cancer_survival.sav", "pathsize", "time", "status", "Died"),
    ],
)
def test_the_suggestions_are_shown_and_right(app, name, marker, time, event, dead):
    upload(app, app.cut.picker, name)
    fields = app.cut.form.follow_up
    assert (fields.time.chosen, fields.event.chosen, fields.values.chosen) == (time, event, [dead])
    assert "Suggested" in fields.hint.value and app.explorer is None and "<table" in app.cut.picker.preview.value
    table = xt.read_table(shared_path(f"data/as_saved/{name}"))
    assert explore(app, marker).best().statistic == xt.XTile(table, marker, time, event).best().statistic


def test_stata_with_a_column_named_like_censoring(app):
    upload(app, app.cut.picker, "brcancer.dta")
    app.cut.form.follow_up.time.chosen, app.cut.form.follow_up.event.chosen = "rectime", "censrec"
    assert "Tick the value" in explore(app, "x6")
    tick(app.cut.form.follow_up.values, "1")
    assert explore(app, "x6").best().statistic == gbsg2().best().statistic


def test_gdc_needs_a_second_time_column(app):
    upload(app, app.cut.picker, "gdc_lusc_clinical.tsv")
    assert "second column" in explore(app, "age_at_diagnosis") and app.cut.form.show_more.value
    app.cut.form.follow_up.fill.chosen = ["days_to_last_follow_up"]
    analysis = explore(app, "age_at_diagnosis")
    assert analysis.n > 480 and 200 < analysis.events < 225


def test_a_workbook_asks_for_its_sheet_and_takes_a_subgroup(app):
    upload(app, app.cut.picker, "TCGA-CDR-SupplementalTableS1.xlsx")
    assert "several sheets" in app.cut.picker.task.alert.value
    app.cut.picker.sheet.chosen = "TCGA-CDR"
    app.wait()
    assert (app.cut.form.follow_up.time.chosen, app.cut.form.follow_up.event.chosen) == ("OS.time", "OS")
    app.cut.form.rows.rules[0].column.chosen = "type"
    tick(app.cut.form.rows.rules[0].values, "ACC")
    assert explore(app, "age_at_initial_pathologic_diagnosis").n == 92
    assert "restricted to type = ACC" in app.explorer.heading.value


def test_a_second_cohort_gets_the_subgroup_and_is_asked_about_its_coding(app):
    first, second = xt.example()[::2], xt.example()[1::2]
    app.cut.picker.use("first", first)
    app.cut.form.rows.rules[0].column.chosen = "menopause"
    tick(app.cut.form.rows.rules[0].values, "Post")
    explore(app, "pgr")
    pane = app.explorer.tabs.validation
    upload(app, pane.picker, "second.csv", second.assign(status=second["status"] + 1).to_csv(index=False).encode())
    assert "coded differently" in pane.task.alert.value
    tick(pane.events, "2")
    pane.run(pane.picker.table)
    app.wait()
    expected = xt.XTile(first.query("menopause == 'Post'"), "pgr", "rfstime", "status").validate(
        second.query("menopause == 'Post'")
    )
    assert app.explorer.view.scene.validation.p == expected.p


def test_an_old_workbook_with_a_title(app):
    upload(app, app.cut.picker, "nki295_Table1_ClinicalData_Table.xls")
    fields = app.cut.form.follow_up
    fields.time.chosen, fields.event.chosen, fields.fill.chosen = "TIMEmeta", "EVENTmeta", ["TIMEsurvival"]
    expected = xt.XTile(shared_table("nki295_clinical"), "c1_used", "dm_years", "dm_event").best()
    assert explore(app, "C1used").best().sizes == expected.sizes


def test_repeated_patients_can_be_reduced_to_one_row_each(app):
    table = xt.read_table(shared_path("data/as_saved/xena_TCGA-LUAD.survival.tsv")).assign(marker=range(738))
    upload(app, app.cut.picker, "xena.csv", table.to_csv(index=False).encode())
    assert "738 rows for 509 patients" in explore(app, "marker") and app.cut.form.show_more.value
    app.cut.form.rows.one_row_each.value = True
    assert explore(app, "marker").n == 509 and "229 further rows" in app.explorer.heading.value


def test_an_encoding_is_asked_for_and_a_bad_file_leaves_the_work_intact(app):
    text = "Étude\n\n" + xt.example().rename(columns={"pgr": "récepteur"}).to_csv(sep=";", decimal=",", index=False)
    upload(app, app.cut.picker, "excel.csv", text.encode("cp1252"))
    assert "“Encoding”" in app.cut.picker.task.alert.value and app.cut.picker.show_details.value
    app.cut.picker.options["encoding"].chosen = "cp1252"
    app.wait()
    analysis = explore(app, "récepteur")
    assert analysis.best().statistic == gbsg2().best().statistic
    upload(app, app.cut.picker, "photo.png", b"\x89PNG\r\n\x1a\n\0\0\0")
    assert "xt-error" in app.cut.picker.task.alert.value and "went wrong" not in app.cut.picker.task.alert.value
    app.cut.picker._back.click()
    assert app.explorer.analysis is analysis and explore(app, "age").n == 686
    assert len(list(app.explorer.analysis.log)) == 2
