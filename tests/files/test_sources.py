"""Where the bytes come from, and how many are accepted."""

import gzip
import io
import zipfile

import pytest

from xtile_widget.core.errors import InputError
from xtile_widget.files import limits, read_expression, read_table

TEXT = b"id,m\na,1.5\nb,2.5\nc,3.5\n"


def test_paths_and_buffers_agree_and_buffers_stay_open(tmp_path):
    path = tmp_path / "cohort.XLS"  # exports often put text under an Excel name
    path.write_bytes(TEXT)
    upload = io.BytesIO(TEXT)
    with path.open("rb") as opened:
        for source in (path, str(path), TEXT, memoryview(TEXT), upload, upload, opened, io.StringIO(TEXT.decode())):
            assert read_table(source)["m"].tolist() == [1.5, 2.5, 3.5]
        assert not opened.closed


def test_what_is_no_file_is_named(tmp_path):
    address = (tmp_path / "cohort.csv").as_uri()
    (tmp_path / "cohort.csv").write_bytes(TEXT)
    cases = [(address, "only local files"), (tmp_path / "x.csv", "no file"), (tmp_path, "folder"), (3, "not a int")]
    for source, message in cases:
        with pytest.raises(InputError, match=message):
            read_table(source)


def test_a_truncated_gzip_is_refused():
    with pytest.raises(InputError, match="damaged or cut short"):
        read_table(gzip.compress(TEXT)[:-6])


@pytest.mark.parametrize("reader", [read_table, read_expression])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_LINE"])
def test_each_limit_is_enforced(reader, limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="more than 1 "):
        reader(TEXT)


def test_small_files_that_unpack_to_something_huge(monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 2**20)
    huge = TEXT + b"d,1\n" * 2**20
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as parts:
        parts.writestr("xl/sharedStrings.xml", huge)
    for content in (gzip.compress(huge), gzip.compress(b"$FL2" + huge), archive):
        with pytest.raises(InputError, match="once unpacked"):
            read_table(content)
