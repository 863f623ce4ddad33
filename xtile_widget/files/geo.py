"""GEO series matrices: lines that describe the samples, then a table with the probes in rows."""

from collections import defaultdict

from xtile_widget.core.errors import InputError
from xtile_widget.files.cells import NumberStyle, block_from_rows
from xtile_widget.files.delimited import read_delimited, split_line
from xtile_widget.files.layout import Header, ReadOptions, TextTable
from xtile_widget.files.lines import Lines

SAMPLE_ID = "geo_accession"
_TABLE_BEGIN = "!series_matrix_table_begin"
_TABLE_END = "!series_matrix_table_end"


def is_series_matrix(lines: Lines) -> bool:
    first = lines.take()
    lines.put_back(first)
    return first.lstrip('"').startswith(("!Series_", "!Sample_"))


def _read_sample_lines(lines: Lines) -> list[list[str]]:
    found = []
    for line in lines:
        if line.startswith(_TABLE_BEGIN):
            break
        if line.lstrip('"').startswith("!Sample_"):
            found.append(split_line(line, "\t"))
    return found


def read_samples(lines: Lines) -> TextTable:
    """One row for each sample. Characteristics go by their own key, since their order varies between samples."""
    described = _read_sample_lines(lines)
    ids = next((cells for key, *cells in described if key == f"!Sample_{SAMPLE_ID}"), None)
    if not ids or not all(map(str.strip, ids)):
        raise InputError("The series matrix has no complete !Sample_geo_accession line. Download it again.")
    columns: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in ids])
    spellings: dict[str, str] = {}
    for key, *cells in [[SAMPLE_ID, *ids], *described]:
        field = key.removeprefix("!Sample_")
        if key != SAMPLE_ID and not field.startswith(("title", "source_name", "characteristics", "description")):
            continue
        for sample, cell in enumerate(cells[: len(ids)]):
            name, colon, value = cell.partition(":")
            if not (colon and field.startswith("characteristics")):
                name, value = field, cell
            elif field.endswith("_ch2"):
                name += " (ch2)"
            if cell.strip():
                columns[spellings.setdefault(name.strip().casefold(), name.strip())][sample].append(value.strip())
    rows = [["; ".join(cells) for cells in sample] for sample in zip(*columns.values(), strict=True)]
    header = Header(list(columns), 0, ["These are the sample characteristics of a GEO series matrix."], {})
    return TextTable(header, iter([block_from_rows(rows, len(columns))]), None)


def read_probes(lines: Lines, options: ReadOptions) -> TextTable:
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
