"""Recording the source of a table in its `attrs`, so that results can name the file and scripts can read it again."""

import os
import zlib
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from xtile_widget.data.rows import SheetRows

Read = TypeVar("Read", pd.DataFrame, pd.Series)


def record_source(table: Read, reader: str, source: object, name: str | None, **options: Any) -> Read:
    """Store the file's name and path, the public function `reader`, and those of its `options` that are not None.

    The `version` tells apart two files that have one name.
    """
    path = str(Path(source).expanduser().resolve()) if isinstance(source, str | os.PathLike) else None
    if name or path:
        given = {option: value for option, value in options.items() if value is not None}
        table.attrs["source"] = {
            "name": Path(name or str(source)).name,
            "reader": reader,
            "options": given,
            "path": path,
            "version": zlib.crc32(source) if isinstance(source, bytes) else path and (path, Path(path).stat().st_mtime),
        }
    return table


def mark_unmodified(table: pd.DataFrame) -> pd.DataFrame:
    """Mark a table that goes directly from its reader to an analysis, so the user's code cannot have changed it."""
    if "source" in table.attrs:
        table.attrs["source"]["is_untouched"] = True
    if "rows" in table.attrs:
        table.attrs["rows"] = SheetRows.of(table)
    return table
