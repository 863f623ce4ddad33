"""Detecting the format of a file from its content."""

import re
import zipfile
from pathlib import PurePosixPath
from typing import IO, Literal

from xtile_widget.core.errors import InputError, list_some, quote

Kind = Literal["text", "workbook", "spss", "stata", "sas", "xport", "r", "parquet"]

ZIP = b"PK\x03\x04"
_OFFICE = b"\xd0\xcf\x11\xe0"
_KINDS: dict[bytes, Kind] = {
    ZIP + b"|" + _OFFICE: "workbook",
    rb"\$FL[23]": "spss",
    rb"<stata_dta>|[h-s][\x01\x02]\x01": "stata",
    rb"\x00{12}\xc2\xea\x81\x60": "sas",
    rb"HEADER RECORD\*{7}LIB": "xport",
    rb"RD[XAB][23]\r?\n[XAB]\r?\n|X\n\x00{3}[\x02\x03]|B\n[\x02\x03]\x00{3}": "r",
    rb"PAR1\x15": "parquet",
}
_COPY_IT = "Copy the table into a spreadsheet, or ask for the file that it came from, and save it as .xlsx or CSV."
_UNPACK_IT = "Unpack it and open the table inside."
_WORD, _SLIDES = "a Word document", "a PowerPoint presentation"
_OTHER_FORMATS = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II[*+]\x00|MM\x00[*+]|BM.{4}\x00{4}": ("a picture", _COPY_IT),
    rb"RIFF.{4}WEBP|\x00.{3}ftyp(hei|mif|avif)|.{128}DICM|(<\?xml.*)?<svg": ("a picture", _COPY_IT),
    rb"\s*%PDF-": ("a PDF document", _COPY_IT),
    rb"\{\\rtf": (_WORD, _COPY_IT),
    rb"Rar!\x1a|7z\xbc\xaf|.{257}ustar[\x00 ]": ("a RAR, 7z or tar archive", _UNPACK_IT),
    rb"\*\*COMPRESSED\*\*": (
        "a SAS CPORT file",
        "Only SAS can open this format. In SAS, save the table as .sas7bdat or .xpt.",
    ),
}
_OFFICE_STREAMS = {"WordDocument": _WORD, "PowerPoint Document": _SLIDES}
_ZIP_PARTS = {"word/document.xml": _WORD, "ppt/presentation.xml": _SLIDES, "Index/Document.iwa": "an iWork document"}
_TABLE_ENDINGS = re.compile(
    r"\.(csv|tsv|tab|txt|dat|gct|xls[xmb]?|ods|z?sav|dta|xpt|sas7bdat|rds|rda|rdata|parquet)(\.gz)?$", re.IGNORECASE
)
_DOCUMENTATION_FILES = re.compile(
    r"read[ _-]?me|licen[cs]e|manifest|liesmich|lisez[ _-]?moi|l[eé]eme|leia-?me|说明", re.IGNORECASE
)


def first_bytes(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    first = stream.read(512)
    stream.seek(0)
    return first


def find_kind(stream: IO[bytes]) -> Kind:
    first = first_bytes(stream)
    return next((kind for signature, kind in _KINDS.items() if re.match(signature, first)), "text")


def refuse_documents(stream: IO[bytes], name: str) -> None:
    first = first_bytes(stream)
    for signature, (what, remedy) in _OTHER_FORMATS.items():
        if re.match(signature, first, re.DOTALL):
            raise _not_a_table(name, what, remedy)
    if first.startswith(_OFFICE):
        content = stream.read()
        stream.seek(0)
        for part, what in _OFFICE_STREAMS.items():
            if part.encode("utf-16-le") in content and "Workbook\0".encode("utf-16-le") not in content:
                raise _not_a_table(name, what)


def table_in(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo | None:
    """Return the only table in a zip archive, or None if the archive is itself a workbook."""
    parts = archive.namelist()
    for part, what in _ZIP_PARTS.items():
        if part in parts:
            raise _not_a_table(name, what)
    if "content.xml" in parts and "mimetype" in parts:
        with archive.open("mimetype") as declared:
            if b"spreadsheet" not in declared.read(100):
                raise _not_a_table(name, "a text document or presentation")
    if any(part.startswith("xl/") or part == "content.xml" for part in parts):
        return None
    names = {part: PurePosixPath(part.filename).name for part in archive.infolist() if not part.is_dir()}
    files = [part for part, file_name in names.items() if not file_name.startswith((".", "~$"))]
    tables = [
        part for part in files if _TABLE_ENDINGS.search(names[part]) and not _DOCUMENTATION_FILES.match(names[part])
    ]
    found = tables or files
    if len(found) != 1:
        listed = list_some((quote(names[part]) for part in found), len(found), most=10) or "nothing"
        raise InputError(f"{name} is a zip archive that holds {listed}. Unpack it and open one table.")
    if found[0].flag_bits & 1:
        raise InputError(f"{name} is a zip archive with a password. {_UNPACK_IT}")
    return found[0]


def _not_a_table(name: str, what: str, remedy: str = _COPY_IT) -> InputError:
    return InputError(f"{name} is {what}, not a table. {remedy}")
