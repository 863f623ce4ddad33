"""What surrounds the data, and cells that are not what they show."""

import datetime
import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

import xtile_widget as xt
from xtile_widget.core.errors import InputError
from xtile_widget.files import read_expression, read_table


def sheet(rows, merged=(), formats=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for cell, code in (formats or {}).items():
        book.active[cell].number_format = code
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_full_width_digits():
    table = read_table("a,b,c\n１２．５,10²,61%\n－３,4,46 years\n".encode())
    assert table.to_dict("list") == {"a": [12.5, -3], "b": ["10²", "4"], "c": ["61%", "46 years"]}


def test_merged_cells_hold_for_each_of_their_rows():
    rows = [
        [None, "id", "stage", "OS", None, "DFS"],
        [None, None, None, "months", "event", "months", "event"],
        [None, "a", "II", 5, 1, 4, 1],
        [None, "b", None, 6, 0, 6, 0],
        [None, "c", "III", 7, 1, 2, 1],
        [],
        [None, "d", None, 8, None, 3, 1],
    ]
    merged = ["B1:B2", "C1:C2", "D1:E1", "F1:G1", "C3:C4", "D7:E7", *(f"{column}5:{column}6" for column in "BCDEFG")]
    table = read_table(sheet(rows, merged))
    assert table.columns.tolist() == ["id", "stage", "OS months", "OS event", "DFS months", "DFS event"]
    assert table["stage"].fillna("").tolist() == ["II", "II", "III", ""]
    np.testing.assert_array_equal(table["OS event"], [1, 0, 1, np.nan])


@pytest.mark.parametrize(
    ("cells", "code", "expected"),
    [
        ([0.29, 61, 1, 0], "0%", [29, 61, 1, 0]),
        ([0.29, "n.d.", 61, 7], "0.0%;[Red]-0.0%", ["29", "n.d.", "61", "7"]),
        ([0.29, None, 0, 0], "0.00%", [29, np.nan, 0, 0]),
        ([0.29, 0.61, 0.5, 0.07], "0%", ["29%", "0.61", "0.5", "0.07"]),
        ([0.29, 0.5, 61, 0], "0%", ["29%", "0.5", "61", "0"]),
        ([29, 61, 5, 7], '0"%"', [29, 61, 5, 7]),
    ],
)
def test_cells_shown_in_per_cent_share_a_scale_with_unformatted_numbers(cells, code, expected):
    rows = [[], [None, "id", "ki67"], *([None, f"p{at}", cell] for at, cell in enumerate(cells))]
    np.testing.assert_array_equal(read_table(sheet(rows, formats={"C3": code}))["ki67"].tolist(), expected)


def test_cut_points_saved_when_per_cent_was_a_fraction_are_refused():
    rows = [["ki67", "t", "e"], *([at / 50, 1 + at * 7 % 40, 1] for at in range(40))]
    table = read_table(sheet(rows, formats={f"A{row}": "0%" for row in range(2, 42)}))
    old = replace(xt.XTile(table.assign(ki67=table["ki67"] / 100), "ki67", "t", "e").best(1), fingerprints=None)
    for use in (lambda: old.assign(table), lambda: xt.XTile(table, "ki67", "t", "e").prespecified(old)):
        with pytest.raises(InputError, match="Multiply them by 100"):
            use()


def test_a_rate_in_the_footer_leaves_its_column_alone():
    content = sheet([["id", "dead"], ["a", 1], ["b", 0], ["Mean", 0.5]], formats={"B4": "0%"})
    assert read_table(content, footer=1)["dead"].tolist() == [1, 0]


def test_old_workbooks_have_per_cent_and_merged_cells_too():
    book, content = xlwt.Workbook(), io.BytesIO()
    page = book.add_sheet("data")
    page.write(0, 0, "stage")
    page.write(0, 1, "ki67")
    page.write_merge(1, 2, 0, 0, "II")
    page.write(1, 1, 0.39, xlwt.easyxf(num_format_str="0%"))
    page.write(2, 1, 61)
    book.save(content)
    assert read_table(content).to_dict("list") == {"stage": ["II", "II"], "ki67": [39, 61]}


def test_numbers_stored_as_text():
    rows = [["a", "b", "c", "d"], [" 12.5", "１２", "0012", "1,2"], [3, "1 234", "7", "1,2,5"]]
    expected = {"a": [12.5, 3], "b": [12, 1234], "c": ["0012", "7"], "d": ["1,2", "1,2,5"]}
    assert read_table(sheet(rows)).to_dict("list") == expected
    with pytest.raises(InputError, match=r"could be 1\.234 or 1234"):
        read_table(sheet([["id", "m"], ["a", "1,234"], ["b", 980]]))


def test_dates_are_dates_unless_other_cells_stand_beside_them():
    day, never = datetime.date(2020, 1, 3), datetime.datetime(9999, 12, 31, 8, 30)
    table = read_table(sheet([["m", "seen", "died"], [1, day, day], [2, never, "alive"], [3, "NA", None]]))
    assert table["seen"].dtype.kind == "M"
    assert table["seen"].tolist() == [pd.Timestamp(day), never, pd.NaT]
    assert table["died"].tolist()[:2] == ["2020-01-03", "alive"]


MATRICES = {
    "GCT 1.3": "#1.3\n2,2,2,2\nid,landmark,pool,a,b\nage,-666,na,51,62\nsex,-666,na,F,M\nX,1,x,1,2\nY,0,y,3,4\n",
    "GCT 1.2": "#1.2\n2,2\nName,Notes,a,b\nX,7,1,2\nY,8,3,4\n",
    "featureCounts": "# Program\nGeneid,Chr,Start,End,Strand,Length,a,b\nX,1,5,9,+,5,1,2\nY,2,15,19,-,5,3,4\n",
    "HTSeq": "gene,a,b\nN_unmapped,7,7\nX,1,2\nY,3,4\n__no_feature,9,9\n",
    "Firehose": "Hybridization REF,a,b\ngene_id,normalized_count,normalized_count\nX,1,2\nY,3,4\n",
    "classes": "gene,a,b,Mittelwert\nclass,poor,good,\nX,1,2,1.5\nY,3,4,3.5\n",
    "Xena": "sample,samples,_PATIENT,OS,OS.time,X,Y\na,a,p,1,30,1,3\nb,b,q,0,40,2,4\n",
}


@pytest.mark.parametrize("source", MATRICES)
def test_annotation_is_neither_gene_nor_sample(source):
    found = read_expression(MATRICES[source].replace(",", "\t").encode(), samples=["a", "b"])
    assert found.to_dict() == {"X": {"a": 1, "b": 2}, "Y": {"a": 3, "b": 4}}
    assert (found.dtypes == "float64").all()


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["event (1: dead, 0: alive): 1|event (1: dead, 0: alive): 0"], {"event (1: dead, 0: alive)": [1, 0]}),
        (["t:n ratio: 2.5|t:n ratio: 3"], {"t:n ratio": [2.5, 3]}),
        (["os 1: dead 0: alive: 1|os 1: dead 0: alive: 0"], {"os 1: dead 0: alive": [1, 0]}),
        (["ihc: er: 1|ihc: pr: 0", "ihc: pr: 1|ihc: er: 0"], {"ihc: er": [1, 0], "ihc: pr": [1, 0]}),
        (["status: 1:DECEASED|status: 0:LIVING"], {"status": ["1:DECEASED", "0:LIVING"]}),
        (["age:51|age:62", "taken: 12:30|taken: 12:45"], {"age": [51, 62], "taken": ["12:30", "12:45"]}),
    ],
)
def test_geo_keys_may_hold_colons(lines, expected):
    text = "!Sample_geo_accession|GSM1|GSM2\n" + "".join(f"!Sample_characteristics_ch1|{line}\n" for line in lines)
    assert read_table(text.replace("|", "\t").encode()).to_dict("list") == expected


def test_features_may_be_named_like_annotation():
    found = read_expression(b"id,Length,Width,Position\na,1,2,3\nb,4,5,6\n", samples=["a", "b"])
    assert found.columns.tolist() == ["Length", "Width", "Position"]


def test_a_footnote_leaves_a_first_column_of_numbers_numeric():
    assert read_table(b"m,t\n1.5,3\n2.5,4\nConfidential\n")["m"].tolist() == [1.5, 2.5]
