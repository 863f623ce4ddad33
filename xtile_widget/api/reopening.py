"""`reopen`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from xtile_widget.api.discovery import Discovery
from xtile_widget.api.screen import Hits
from xtile_widget.api.study import Study
from xtile_widget.api.validating import SignatureValidation
from xtile_widget.api.xtile import XTile
from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import reporting
from xtile_widget.core.saving import FilePath
from xtile_widget.data.columns import check_table
from xtile_widget.data.follow_up.second_cohort import STATUS_OPTIONS
from xtile_widget.data.samples.symbols import Symbols
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.screening import Screening
from xtile_widget.work.statuses import RECODE_OR_START_AGAIN

_KINDS: dict[str, Any] = {
    "cut": XTile,
    "study": Study,
    "screen": Screening,
    "signature": Discovery,
    "validation": SignatureValidation,
}


def reopen(path: FilePath, table: pd.DataFrame, *others: pd.DataFrame | Symbols, changed: bool = False) -> Any:
    """Saved work, run again on the table that it was done on.

    Parameters
    ----------
    path : path
        What `save` wrote, or the app's “Save work”.
    table : DataFrame
        The patients' table.
    *others : DataFrame
        The expression table, if there was one; then the tables of any second cohorts, and the gene symbols of every
        cohort that had them. A validation or replication whose tables are not given keeps the text that it had.
    changed : bool
        Repeat the work although the table is no longer the same. The earlier results stay in the log.

    Returns
    -------
    XTile, Hits, Study, Discovery or signatures.Validation
        Whichever was saved, with its log. Its widget, figure and report start from the saved pin.

    Examples
    --------
    >>> path = xt.XTile(xt.example(), "age", "rfstime", "status").save("work.json")
    >>> xt.reopen(path, xt.example()).marker
    'age'
    """
    check_table(table)
    saved = SavedWork.load(path)
    given = [pd.Series(each) if isinstance(each, Mapping) else each for each in others]
    tables: dict[str, Any] = {"table": table}
    for role, fingerprint in saved.tables.items():
        if role != "table" and given:
            # Tables of symbols may come in any order. Other tables go by position, because they may have changed.
            is_match = [isinstance(each, pd.Series) and fingerprint.changes(each) is None for each in given]
            tables[role] = given.pop(is_match.index(True) if any(is_match) else 0)
    saved.check(tables, changed)
    try:
        with reporting(True, "Reopening") as report:
            work = _KINDS[saved.recipe.kind].reopened(saved, tables, given, report)
    except InputError as error:
        if changed and error.asks in (*STATUS_OPTIONS, "second_event_value"):
            raise InputError(error.message, f" That option is for a new analysis. {RECODE_OR_START_AGAIN}") from error
        raise
    return Hits.of(work) if isinstance(work, Screening) else work
