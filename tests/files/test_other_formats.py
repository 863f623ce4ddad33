"""SAS, R and zip files, and files that are no tables."""

import datetime
import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import MessageFormatter
from xtile_widget.files import read_expression, read_table, sheet_names
from xtile_widget.files.text.encodings import ENCODINGS

FROM_R = Path(__file__).parent / "from_r"
TEXT = b"id,m\na,1.5\nb,2.5\n"


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport(version, tmp_path):
    frame = pd.DataFrame({"ID": ["007", ""], "AVAL": [0.1, np.nan], "ADT": [datetime.date(2020, 1, 3)] * 2})
    frame["CNSR"] = [0, 1]
    pyreadstat.write_xport(frame, str(tmp_path / "a"), column_labels={"AVAL": "Days"}, file_format_version=version)
    table = read_table(tmp_path / "a")
    assert table.loc[0].tolist() == ["007", 0.1, pd.Timestamp("2020-01-03"), 0]
    assert table.loc[1, ["ID", "AVAL"]].isna().all()
    assert table.attrs["labels"] == {"AVAL": "Days"}


def test_sas_text_in_another_encoding_is_asked_about(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"SITE": ["Zxrich"], "M": [1.5]}), str(tmp_path / "a"))
    content = (tmp_path / "a").read_bytes().replace(b"Zxrich", "Zürich".encode("cp1252"))
    with pytest.raises(InputError) as caught:
        read_table(content)
    assert caught.value.asks == "encoding"
    assert read_table(content, encoding="cp1252").loc[0, "SITE"] == "Zürich"


def test_a_tibble_keeps_its_types_and_missing_values():
    table = read_table(FROM_R / "cohort.rds")
    expected = {
        "id": ["007", "Zoë", None],
        "marker": [0.1, np.nan, 2.5],
        "nodes": [np.nan, 2, 3],
        "dead": [1, np.nan, 0],
        "grade": pd.Categorical(["high", None, "low"], ["low", "high"], ordered=True),
        "surgery": pd.to_datetime(["2020-01-03", None, "1969-12-31"]).as_unit("us"),
        "seen": pd.to_datetime(["2021-06-01 00:30", None, None]).as_unit("us"),
        "days": [18295, np.nan, 30],
        "scaled": [-1, 0, 1],
        "outcome.time": [5, 6, 7],
        "outcome.status": [1, 0, 1],
    }
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected), check_dtype=False)


def test_the_tables_of_a_workspace_are_chosen_as_sheets_are():
    path = FROM_R / "workspace.RData"
    assert sheet_names(path) == ["genes", "named"]
    with pytest.raises(InputError, match="'genes', 'named'") as caught:
        read_table(path)
    assert caught.value.asks == "sheet"
    assert read_table(path, sheet=1)["m"].to_dict() == {"p1": 1.5, "p2": 2.5}
    assert read_expression(path, sheet="genes")["ESR1"].to_dict() == {"a": 1, "b": 2, "c": 3}
    with pytest.raises(InputError, match="no data frame"):
        read_table(FROM_R / "vector.rds")


def test_a_zip_of_one_table():
    workbook = io.BytesIO()
    read_table(TEXT).to_excel(workbook, index=False)
    beside = {"README.txt": "About", "__MACOSX/._a.csv": "x", "export.dic": "[Export]", "data/": ""}
    for name, content in {"data/a.csv": TEXT, "a.XLSX": workbook.getvalue(), "a.csv.gz": gzip.compress(TEXT)}.items():
        assert read_table(zipped({name: content} | beside))["m"].tolist() == [1.5, 2.5]
    with pytest.raises(InputError, match=r"holds 'a.csv', 'b.csv'"):
        read_table(zipped({"a.csv": TEXT, "b.csv": TEXT}))


DOCUMENTS = {
    "png": (b"\x89PNG\r\n\x1a\n", "a picture"),
    "jpeg": (b"\xff\xd8\xff\xe0", "a picture"),
    "tiff": (b"II*\0\x08", "a picture"),
    "pdf": (b"%PDF-1.7\n%\xe2\xe3", "a PDF"),
    "zipped pdf": (zipped({"a.pdf": b"%PDF-1.7"}), "a PDF"),
    "docx": (zipped({"word/document.xml": "<w/>"}), "a Word document"),
    "doc": (b"\xd0\xcf\x11\xe0" + "WordDocument".encode("utf-16-le"), "a Word document"),
    "rtf": (rb"{\rtf1", "a Word document"),
}


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_documents_are_called_what_they_are(kind):
    content, called = DOCUMENTS[kind]
    with pytest.raises(InputError, match=called) as caught:
        read_table(content, name="cohort.csv")
    assert caught.value.asks is None


def test_names_that_begin_like_a_signature_are_text():
    for name in ("BMI", "X", "RDA2", "GIF", "MM", "BZh"):
        assert read_table(f"{name}\n1\n2\n".encode())[name].tolist() == [1, 2]


def test_the_encoding_question_has_the_words_of_the_menu():
    with pytest.raises(InputError) as caught:
        read_table("编号,年龄\n1,2\n".encode("gbk"))
    in_app = MessageFormatter("app", {"encoding": "Encoding"}).format(caught.value.message)
    for code, words in ENCODINGS.items():
        assert f"“{words}”" in in_app
        assert code not in in_app
        assert f"{code!r} for {words}" in str(caught.value)
