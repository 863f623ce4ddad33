"""Real files as people saved them, against their descriptions and against clean copies from other sources."""

import io

import numpy as np
import pandas as pd
import pytest

from support.shared_data import shared_path, shared_table
from xtile_widget.core.errors import InputError
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.reading import read_follow_up
from xtile_widget.files import read_expression, read_table, sheet_names


def saved(name):
    return shared_path(f"data/as_saved/{name}")


def test_cbioportal_comment_lines_become_labels():
    path = saved("cbioportal_kirc_data_clinical_patient.txt")
    table = read_table(path)
    assert table.shape == (512, 38)
    assert table.attrs["labels"]["AGE"] == "Diagnosis Age"
    assert table.attrs["labels"]["PATIENT_ID"] == "Patient Identifier"
    expected = pd.read_csv(path, sep="\t", skiprows=4, dtype=str)
    np.testing.assert_array_equal(table["OS_MONTHS"], expected["OS_MONTHS"].map(float))
    assert set(table["OS_STATUS"]) == {"0:LIVING", "1:DECEASED"}


def test_metabric_with_bare_carriage_returns():
    path = saved("cbioportal_metabric_old_data_clinical_patient.txt")
    table = read_table(path, id="PATIENT_ID")
    assert table.shape == (2509, 19)
    clean = shared_table("metabric_clinical", index_col="patient")
    known = table.dropna(subset="OS_MONTHS")
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()[5:]]
    assert known["OS_MONTHS"].to_dict() == {row[0]: float(row[1]) for row in rows if row[1] not in ("", "NA")}
    # The clean copy is a later release, in which 20 of the 1,980 times differ.
    assert np.isclose(known["OS_MONTHS"], clean.loc[known.index, "os_months"], atol=1e-4).sum() == 1960
    assert pd.isna(table.loc["MB-0000", "CELLULARITY"])
    assert table.loc["MTS-T0711"].isna().all()


def test_stata_matches_gbsg2():
    table = read_table(saved("brcancer.dta"))
    assert table.shape == (686, 14)
    assert table.attrs["labels"]["x6"] == "progesterone receptor, fmol"
    clean = shared_table("gbsg2")
    assert sorted(table[["rectime", "censrec", "x6"]].to_numpy().tolist()) == sorted(
        clean[["rfstime", "status", "pgr"]].to_numpy().tolist()
    )


def test_xena_keeps_repeated_patients():
    table = read_table(saved("xena_TCGA-LUAD.survival.tsv"))
    assert table.shape == (738, 6)
    assert table["_PATIENT"].nunique() == 509
    assert table.loc[0, ["sample", "_OS", "_OS_IND"]].tolist() == ["TCGA.NJ.A4YI.01A", 4, 1]


def test_gdc_dashes_are_missing():
    table = read_table(saved("gdc_lusc_clinical.tsv"))
    assert table.shape == (504, 28)
    options = FollowUpOptions(time=["days_to_death", "days_to_last_follow_up"], event="vital_status")
    follow_up = read_follow_up(table, options)
    assert follow_up.time[:3].tolist() == [121, 835, 790]
    assert follow_up.event[:3].tolist() == [0, 1, 0]


def test_geo_matrix_and_samples_share_ids():
    path = saved("GSE14520-GPL571_series_matrix.txt")
    expression, samples = read_expression(path), read_table(path)
    expected = pd.read_csv(path, sep="\t", skiprows=78, nrows=600, index_col=0, dtype=str).map(float).T
    assert expression.shape == (43, 600)
    np.testing.assert_array_equal(expression, expected)
    assert expression.columns.tolist() == expected.columns.tolist()
    assert expression.index.tolist() == samples.index.tolist() == expected.index.tolist()
    assert samples["Tissue"].value_counts()[["Liver Tumor Tissue", "Liver Non-Tumor Tissue"]].tolist() == [22, 19]


def test_seer_loses_its_empty_column_and_trailing_spaces():
    table = read_table(saved("seer_breast_dataport.csv"))
    assert table.shape == (2000, 15)
    assert table.columns[:4].tolist() == ["Age", "Race", "Marital Status", "T Stage"]
    clean = shared_table("seer_breast_4024").head(2000)
    assert table["Survival Months"].tolist() == clean["survival_months"].tolist()
    assert table["Status"].tolist() == clean["status"].tolist()


def test_workbook_with_nine_sheets():
    path = saved("TCGA-CDR-SupplementalTableS1.xlsx")
    assert len(sheet_names(path)) == 9
    with pytest.raises(InputError, match="TCGA-CDR_Notes") as caught:
        read_table(path)
    assert caught.value.asks == "sheet"
    table = read_table(path, id="bcr_patient_barcode", sheet="TCGA-CDR")
    expected = pd.read_excel(path, engine="openpyxl", index_col=1)
    assert table.shape == (400, 33)
    for name in ["OS", "OS.time", "DFI.time", "PFI"]:
        np.testing.assert_array_equal(table[name], expected[name])
    assert pd.isna(table.loc["TCGA-OR-A5J1", "histological_grade"])
    assert read_table(path, sheet="TSS_Info").columns.tolist() == ["TSS Code", "Source Site", "Disease type"]


def test_old_workbook_with_a_copyright_line():
    table = read_table(saved("nki295_Table1_ClinicalData_Table.xls"), id="SampleID")
    assert table.shape == (295, 14)
    assert table.attrs["notes"][0].startswith("Row 4 holds")
    clean = shared_table("nki295_clinical", index_col="sample").loc["NKI_" + table.index]
    np.testing.assert_allclose(table["TIMEsurvival"], clean["os_years"], atol=1e-4)
    assert table["EVENTdeath"].sum() == 79
    assert table["TIMEmeta"].notna().sum() == 101


def test_spss_labels_and_declared_missing_codes():
    table = read_table(io.BytesIO(saved("Breast_cancer_survival.sav").read_bytes()))
    assert table.shape == (1207, 11)
    assert table.attrs["labels"]["time"] == "Time (months)"
    assert table["pathsize"].max() == 7
    assert table["histgrad"].max() == 3
    follow_up = read_follow_up(table, FollowUpOptions(time="time", event="status"))
    assert (follow_up.event.sum(), follow_up.reading) == (72, "status = Died")


def test_wide_expression_matches_pandas_exactly():
    path = shared_path("data/vdx150.csv.gz")
    expected = shared_table("vdx150", index_col="sample", dtype=str).map(float)
    for table in (read_expression(path), read_table(path, id="sample")):
        assert table.columns.tolist() == expected.columns.tolist()
        np.testing.assert_array_equal(table, expected)
