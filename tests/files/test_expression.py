import io

import numpy as np
import pandas as pd
import pytest

from xtile_widget.core.errors import InputError
from xtile_widget.files import read_expression, read_table
from xtile_widget.files.text import delimited

GENES = ["AAA", "2-Sep", "AAA", "NA"]
VALUES = np.array([[1.5, 7.123, 0.5, np.nan], [-2.25, 8, 2, 1.25], [3.5, 9.5, 4, 6]])
MATRIX = pd.DataFrame(VALUES, ["01", "02", "03"], GENES)
GEO = """!Series_title\t"A series"
!Sample_geo_accession\t"GSM1"\t"GSM2"
!Sample_characteristics_ch1\t"age: 51"\t"Grade: 2"
!Sample_characteristics_ch1\t"grade: 3"\t""
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"1_at"\t1.234\tnull
"2_at"\t980\t2.5
!series_matrix_table_end
"""


def saved(frame, corner="", **options):
    return frame.to_csv(index_label=corner, **options).encode()


def assert_is_matrix(found):
    assert found.index.tolist() == ["01", "02", "03"]
    assert found.columns.tolist() == GENES
    np.testing.assert_array_equal(found, VALUES)


@pytest.mark.parametrize("genes_in", ["rows", "columns"])
def test_orientation_is_settled_by_option_ids_or_heading(genes_in):
    frame, corner = (MATRIX.T, "Gene symbol") if genes_in == "rows" else (MATRIX, "sample_id")
    assert_is_matrix(read_expression(saved(frame), genes_in=genes_in))
    assert_is_matrix(read_expression(saved(frame), samples=["03", "01", "99"]))
    assert_is_matrix(read_expression(saved(frame), samples=pd.DataFrame(index=["02"])))
    assert_is_matrix(read_expression(saved(frame, corner, sep=";", decimal=",")))
    assert read_expression(saved(frame, corner)).attrs["genes_in"] == genes_in


def test_unknown_orientation_is_left_as_it_is():
    found = read_expression(saved(MATRIX.T))
    assert found.attrs["genes_in"] is None
    assert_is_matrix(found.T)


def test_xena_heads_its_genes_sample():
    found = read_expression(b"sample\tTCGA-01\tTCGA-02\tTCGA-03\nAAA\t1.5\t2.5\t3\nBBB\t1\t2\t3\n")
    assert found.columns.tolist() == ["AAA", "BBB"]


@pytest.mark.parametrize("genes_in", ["rows", "columns"])
def test_text_stays_in_its_own_gene(genes_in, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1000)
    values = np.random.default_rng(0).normal(size=(4, 400))
    frame = pd.DataFrame(values, list("abcd"), [f"g{gene}" for gene in range(400)]).astype(object)
    frame["g7"] = ["poor", "good", "poor, late", "good"]
    frame.loc["d", "g399"] = "n.d."
    found = read_expression(saved(frame.T if genes_in == "rows" else frame), genes_in=genes_in)
    assert found.to_numpy().tolist() == frame.to_numpy().tolist()
    assert found.select_dtypes(exclude="float").columns.tolist() == ["g7", "g399"]


def test_descriptions_of_genes_are_not_samples():
    text = b"#1.2\n2\t2\nHugo_Symbol\tEntrez_Gene_Id\tDescription\ta\tb\nX\t1\tone\t1.5\t2\n\t2\ttwo\t3\t4\n"
    found = read_expression(text)
    assert found.to_dict("index") == {"a": {"X": 1.5, "": 3}, "b": {"X": 2, "": 4}}
    assert "'Entrez_Gene_Id', 'Description'" in found.attrs["notes"][1]
    assert read_expression(text, id="Entrez_Gene_Id").columns.tolist() == ["1", "2"]


def test_the_id_column_need_not_be_first():
    found = read_expression(b"a,b,gene\n1,2,X\n3,4,Y\n")
    assert found.to_dict("list") == {"X": [1, 2], "Y": [3, 4]}


def test_samples_may_be_numbered():
    found = read_expression(b"gene,1,2,3\nX,5,6,7\nY,3,4,8\n")
    assert found.index.tolist() == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"A,B\n1.5,2.5\n3.5,4.5\n", "holds measurements"),
        (b"s1,s2,\nX,1,2\nY,3,4\n", "one column too far left"),
        (b"X,1.5,2.5\nY,3.5,4.5\n", "looks like data"),
        (GEO.partition("!series_matrix_table_end")[0].encode(), "cut short"),
        (GEO.replace('"1_at"\t1.234\tnull\n"2_at"\t980\t2.5\n', "").encode(), "no expression values"),
    ],
)
def test_what_is_no_matrix_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_expression(text)


def test_geo_characteristics_go_by_key_not_by_line():
    samples = read_table(GEO.encode())
    assert samples["Grade"].to_dict() == {"GSM1": 3, "GSM2": 2}
    np.testing.assert_array_equal(samples["age"], [51, np.nan])
    np.testing.assert_array_equal(read_expression(GEO.encode()), [[1.234, 980], [np.nan, 2.5]])


def test_workbooks_and_parquet():
    workbook, parquet = io.BytesIO(), io.BytesIO()
    MATRIX.T.to_excel(workbook, index_label="gene")
    MATRIX.T.rename_axis("gene").reset_index().assign(about="text").to_parquet(parquet)
    assert_is_matrix(read_expression(workbook))
    assert_is_matrix(read_expression(parquet))
