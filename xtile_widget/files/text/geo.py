"""Reading GEO series matrices and platforms, which have lines of metadata followed by a table of probes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from xtile_widget.core.errors import InputError, list_all
from xtile_widget.files import limits
from xtile_widget.files.cells import NumberStyle, TextBlock, block_from_rows
from xtile_widget.files.layout.header import Header, ReadOptions, TextTable, no_rows_error
from xtile_widget.files.text.delimited import BLOCK_CHARACTERS, read_delimited, split_line
from xtile_widget.files.text.lines import LineReader

SAMPLE_ID = "geo_accession"
_TABLE_BEGIN = "!series_matrix_table_begin"
_TABLE_END = "!series_matrix_table_end"
# This matches a SOFT file, an .annot file, or the "full table" unless a spreadsheet has saved it with commas.
_PLATFORM_START = re.compile(r"\^(Annotation|PLATFORM|DATABASE|SERIES)\b|#ID =(?!.*[,;]$)")
_BRACKETS_OR_COLON = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|(:)")


class _Characteristic(NamedTuple):
    """One cell of a sample's characteristics, split at its colons."""

    sample: int
    channel: str
    pieces: list[str]


def _first_line(lines: LineReader) -> str:
    first = lines.take()
    lines.put_back(first)
    return first


def is_series_matrix(lines: LineReader) -> bool:
    return _first_line(lines).lstrip('"').startswith(("!Series_", "!Sample_"))


def is_platform(lines: LineReader) -> bool:
    return _PLATFORM_START.match(_first_line(lines)) is not None


def read_platform(lines: LineReader) -> TextTable:
    """Read a platform's table, with one row for each probe. It is tab-separated, and quotation marks are text."""
    if _first_line(lines).startswith("^"):
        _skip_to_platform_table(lines)
    names = next((line for line in lines if line.strip() and not line.startswith("#")), "").rstrip().split("\t")
    if not _first_line(lines).strip():
        raise no_rows_error()
    header = Header(names, 0, ["This is the table of probes of a GEO platform."], {}, {})
    return TextTable(header, _platform_blocks(lines, len(names)), None)


def _skip_to_platform_table(lines: LineReader) -> None:
    platforms = []
    for line in lines:
        if line.startswith("!Series_platform_id"):
            platforms.append(line.partition("=")[2].strip())
        elif line.startswith("!platform_table_begin"):
            if len(platforms) > 1:
                raise InputError(
                    f"This series has the platforms {list_all(platforms)}. Download the table of the platform that "
                    "you used."
                )
            lines.end_at("!platform_table_end")
            return
    raise InputError("This SOFT file has no table of probes. On the platform's page, choose “Download full table”.")


def _platform_blocks(lines: LineReader, width: int) -> Iterator[TextBlock]:
    first_row = lines.number + 1
    while text := lines.take(BLOCK_CHARACTERS):
        limits.check_shape(lines.number, width)
        rows = [(line.split("\t") + [""] * width)[:width] for line in text.removesuffix("\n").split("\n")]
        yield block_from_rows(rows, width).starting_at(first_row)
        first_row += len(rows)


def _read_sample_lines(lines: LineReader) -> list[list[str]]:
    found = []
    for line in lines:
        if line.startswith(_TABLE_BEGIN):
            break
        if line.lstrip('"').startswith("!Sample_"):
            found.append(split_line(line, "\t"))
    return found


def read_samples(lines: LineReader) -> TextTable:
    """Read one row for each sample. Characteristics are matched by key, because their order varies between samples."""
    described = _read_sample_lines(lines)
    ids = next((cells for key, *cells in described if key == f"!Sample_{SAMPLE_ID}"), None)
    if not ids or not all(map(str.strip, ids)):
        raise InputError("The series matrix has no complete !Sample_geo_accession line. Download it again.")
    columns: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in ids])
    spellings: dict[str, str] = {}
    for name, sample, value in _described_values([[SAMPLE_ID, *ids], *described], len(ids)):
        columns[spellings.setdefault(name.strip().casefold(), name.strip())][sample].append(value.strip())
    rows = [["; ".join(cells) for cells in sample] for sample in zip(*columns.values(), strict=True)]
    header = Header(list(columns), 0, ["These are the sample characteristics of a GEO series matrix."], {}, {})
    return TextTable(header, iter([block_from_rows(rows, len(columns))]), None)


def _described_values(lines: list[list[str]], samples: int) -> Iterator[tuple[str, int, str]]:
    """Yield the column name, the sample's position and the value of each cell."""
    keyed = []
    for key, *cells in lines:
        field = key.removeprefix("!Sample_")
        if key != SAMPLE_ID and not field.startswith(("title", "source_name", "characteristics", "description")):
            continue
        for sample, cell in enumerate(cells[:samples]):
            if field.startswith("characteristics") and len(pieces := _split_at_colons(cell)) > 1:
                keyed.append(_Characteristic(sample, " (ch2)" if field.endswith("_ch2") else "", pieces))
            elif cell.strip():
                yield field, sample, cell
    yield from _by_key(keyed, 1)


def _split_at_colons(cell: str) -> list[str]:
    """Split a cell at its colons, except those within brackets, as in "event (1: dead): 1".

    A colon without a following space, as in "T:N ratio", is ignored if another colon has one.
    """
    colons = [found.start() for found in _BRACKETS_OR_COLON.finditer(cell) if found[1]]
    colons = [at for at in colons if not cell[at + 1 : at + 2].strip()] or colons
    return [cell[start + 1 : end] for start, end in zip([-1, *colons], [*colons, len(cell)], strict=True)]


def _by_key(cells: list[_Characteristic], length: int) -> Iterator[tuple[str, int, str]]:
    """Yield the key, the sample's position and the value of each cell, taking the first `length` pieces as the key.

    A key is extended by one piece if all samples share that piece, or if one sample has the key twice.
    """
    groups = defaultdict(list)
    for cell in cells:
        groups[":".join(cell.pieces[:length]).strip().casefold(), cell.channel].append(cell)
    for group in groups.values():
        if all(len(cell.pieces) > length + 1 for cell in group):
            is_shared = len({cell.pieces[length] for cell in group}) == 1
            varies = len({tuple(cell.pieces) for cell in group}) > 1
            if (is_shared and varies) or len({cell.sample for cell in group}) < len(group):
                yield from _by_key(group, length + 1)
                continue
        for sample, channel, pieces in group:
            yield ":".join(pieces[:length]).strip() + channel, sample, ":".join(pieces[length:])


def read_probes(lines: LineReader, options: ReadOptions) -> TextTable:
    _read_sample_lines(lines)
    start = lines.take() + lines.take()
    if not start or _TABLE_END in start:
        raise InputError(
            "This series matrix has no expression values, as is usual for RNA-seq. "
            "Use the supplementary file of the series for them, and this one for the sample characteristics."
        )
    lines.put_back(start)
    lines.end_at(_TABLE_END)
    raw = read_delimited(lines, options._replace(separator="\t", header=1, decimal=options.decimal or "."), True)
    return raw._replace(style=NumberStyle(options.decimal or ".", grouped=False))
