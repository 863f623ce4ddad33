import datetime
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from xtile_widget.core.errors import InputError
from xtile_widget.files import read_table, sheet_names

ROWS = [["id", "m", "dead", "seen"], ["007", 0.1, True, datetime.date(2020, 1, 3)], [8, 1.234, False, None]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_workbook_cells_keep_their_values():
    content = saved(workbook(notes=[["Read me"]], data=[[], ["Title"], *ROWS], empty=[]))
    for source in (content, gzip.compress(content)):
        table = read_table(source, id="id")
        assert table.index.tolist() == ["007", "8"]
        assert table["m"].tolist() == [0.1, 1.234]
        assert table.loc["007", ["dead", "seen"]].tolist() == ["True", pd.Timestamp("2020-01-03")]
        assert table.attrs["notes"][0].startswith("Row 3 holds")
    assert read_table(content, header=3).shape == (2, 4)


def test_a_table_may_start_anywhere_in_a_sheet():
    table = read_table(saved(workbook(data=[[], [], *([None, None, *row] for row in ROWS)])))
    assert table.columns.tolist() == ROWS[0]
    assert table["m"].tolist() == [0.1, 1.234]


def test_sheets_are_chosen_by_name_or_position():
    content = saved(workbook(first=ROWS, second=ROWS[:2]))
    assert sheet_names(content) == ["first", "second"]
    assert sheet_names(b"a,b\n1,2\n") == []
    assert len(read_table(content, sheet="SECOND")) == len(read_table(content, sheet=1)) == 1
    for sheet in (None, "third", 2):
        with pytest.raises(InputError, match="'first', 'second'") as caught:
            read_table(content, sheet=sheet)
        assert caught.value.asks == "sheet"


def test_numbers_stored_as_text_with_decimal_commas():
    content = saved(workbook(data=[["a", "m"], ["x", "1,5"], ["y", 1.234]]))
    assert read_table(content)["m"].tolist() == [1.5, 1.234]
    assert read_table(content, decimal=",")["m"].tolist() == [1.5, 1.234]


def test_a_stray_far_cell_is_refused_but_far_formatting_is_not():
    book = workbook(data=ROWS)
    book["data"]["XFD9000"].number_format = "0.00"
    assert read_table(saved(book)).shape == (2, 4)
    book["data"]["XFD9000"] = 1
    with pytest.raises(InputError, match="last filled cell"):
        read_table(saved(book))


def test_spss_value_labels(tmp_path):
    path = tmp_path / "cohort.sav"
    codes = {"id": [1, 2, 3], "size": [1.5, 99, 0], "site": [2, 1, 2], "grade": [3, 1, 9]}
    labels = {
        "size": {99: "Unknown", 0: "No tumour"},
        "site": {1: "Left", 2: "Right"},
        "grade": {1: "Low", 3: "High", 9: "Not known"},
    }
    measures = {"site": "nominal", "grade": "ordinal"}
    pyreadstat.write_sav(pd.DataFrame(codes), str(path), variable_value_labels=labels, variable_measure=measures)
    table = read_table(path, id="id")
    assert table.index.tolist() == ["1", "2", "3"]
    np.testing.assert_array_equal(table["size"], [1.5, np.nan, 0])
    assert table["site"].tolist() == ["Right", "Left", "Right"]
    assert not table["site"].cat.ordered
    assert table["grade"].cat.ordered
    assert table["grade"].cat.categories.tolist() == ["Low", "High"]
    assert "size = 99 ('Unknown')" in table.attrs["notes"][0]
    assert read_table(path, value_labels=False).to_dict("list") == codes


@pytest.mark.parametrize("version", [114, 118])
def test_stata_single_precision_reads_as_typed(version):
    content = io.BytesIO()
    frame = pd.DataFrame({"m": np.float32([0.1, 2.3, np.nan]), "arm": pd.Categorical(["b", "a", None])})
    frame.to_stata(content, write_index=False, version=version, variable_labels={"m": "Marker"})
    table = read_table(content)
    np.testing.assert_array_equal(table["m"], [0.1, 2.3, np.nan])
    assert table["arm"].tolist()[:2] == ["b", "a"]
    assert not table["arm"].cat.ordered
    assert table.attrs["labels"] == {"m": "Marker"}


def test_parquet_keeps_its_index_unless_another_id_is_named():
    content = pd.DataFrame({"no": [5, 6], "m": [0.1, 0.2]}, pd.Index(["a", "b"], name="sample")).to_parquet()
    assert read_table(content).index.tolist() == read_table(content, id="sample").index.tolist() == ["a", "b"]
    assert read_table(content, id="no").loc["6"].tolist() == ["b", 0.2]


@pytest.mark.parametrize("start", [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"$FL2", b"<stata_dta>", b"PAR1\x15"])
def test_damaged_files_are_input_errors(start):
    with pytest.raises(InputError, match="'upload' cannot be read as"):
        read_table(start + b"x" * 300, name="upload")
