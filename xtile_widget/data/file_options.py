"""The options of the file readers, declared for the command line and the app. Only the standard library is imported."""

from dataclasses import dataclass

from xtile_widget.core.options import Options, choice_option, option


def _separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


@dataclass(frozen=True, kw_only=True)
class FileOptions(Options):
    id: str | None = option(None, "Id column", "the column of ids", "COLUMN")
    sheet: str | None = option(None, "Sheet", "the sheet of a workbook", "NAME")
    header: int | None = option(None, "Header row", "the row of column names, from 1; 0 for none", "ROW", int)
    unit_rows: int | None = option(None, "Rows of units", "rows to exclude below the header; 0 for none", "N", int)
    footer: int | None = option(None, "Footer rows", "rows to exclude at the end; 0 for none", "N", int)
    separator: str | None = option(None, "Separator", "one character, or tab", "CHARACTER", _separator)
    decimal: str | None = choice_option(None, "Decimal mark", "the decimal mark", {".": "point", ",": "comma"})
    encoding: str | None = option(None, "Encoding", "such as cp1252 or utf-16 (UTF-8)", "NAME")
    codes: bool = option(False, "Labelled values", "keep the codes of SPSS, Stata and R, not their labels", "", bool)
    genes_in: str | None = choice_option(
        None, "Genes are in", "which way round the table is", {"rows": "rows", "columns": "columns"}
    )
    symbols: str | None = option(
        None, "Gene symbols", "GEO's annotation of the platform, or two columns: probe and symbol", "FILE"
    )
    probe_column: str | None = option(None, "Probes", "the column of probes, if its heading does not say", "COLUMN")
    symbol_column: str | None = option(None, "Symbols", "the column of symbols, likewise", "COLUMN")
