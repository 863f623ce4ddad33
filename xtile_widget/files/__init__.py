"""Reading tables and expression matrices from files, and writing tables for spreadsheets."""

from xtile_widget.files.expression import read_expression
from xtile_widget.files.formats import sheet_names
from xtile_widget.files.symbols import read_symbols
from xtile_widget.files.tables import read_table
from xtile_widget.files.writing import table_bytes

__all__ = ["read_expression", "read_symbols", "read_table", "sheet_names", "table_bytes"]
