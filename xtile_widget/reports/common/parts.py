"""The parts of a report, which are the same in every file format."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from xtile_widget.core.messages import MessageFormatter
from xtile_widget.core.results import Result

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure


@dataclass(frozen=True)
class Picture:
    figure: "JournalFigure"
    caption: str


@dataclass(frozen=True)
class Code:
    text: str


Part: TypeAlias = str | list[str] | pd.DataFrame | Result | Picture | Code
"""A paragraph, a list, a table, a result as it displays itself, a figure, or a script."""

REPORT = MessageFormatter("report")
