"""Limits on the size of a file. Each is well above a million patients, or 60,000 genes by 2,000 samples."""

from xtile_widget.core.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 1_000_000
MAX_CELLS = 500_000_000
MAX_LINE = 32 * 2**20
MAX_WORKBOOK_CELLS = 100_000_000
MAX_TEXT_IN_MATRIX = 10_000_000
# Real tables compress by a factor of 3 to 50. A higher ratio is refused if the content exceeds ALWAYS_UNPACKED bytes.
MAX_COMPRESSION_RATIO = 100
ALWAYS_UNPACKED = 256 * 2**20


def check_limit(amount: int, most: int, what: str) -> None:
    if amount > most:
        raise InputError(
            f"The file has more than {most:,} {what}, which is the most that can be read. "
            "Save only the rows and columns that you need."
        )


def check_shape(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_COLUMNS, "columns")
    check_limit(rows * columns, MAX_CELLS, "cells")


def check_unpacked(unpacked: int, packed: int) -> None:
    check_limit(unpacked, min(MAX_BYTES, max(ALWAYS_UNPACKED, MAX_COMPRESSION_RATIO * packed)), "bytes once unpacked")
