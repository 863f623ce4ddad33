"""How results show themselves, and how numbers are written."""

import math
from collections.abc import Collection
from html import escape
from typing import Any, ClassVar

import pandas as pd

from xtile_widget.core.characters import spell_out_controls
from xtile_widget.core.messages import PYTHON, MessageFormatter


def format_p(p: float) -> str:
    """A P value to two significant digits."""
    if math.isnan(p):
        return "not estimable"
    if p < 1e-300:
        return "<1e-300"
    if p < 1e-4:
        return f"{p:.1e}"
    # 0.0496 must not read as 0.050.
    return f"{p:.4f}" if 0.0495 <= p < 0.0505 else f"{p:#.2g}"


def is_bound(p: float, permutations: int) -> bool:
    """When no permutation reached the statistic, P is only the least that so many permutations can give."""
    return permutations > 0 and round(p * (permutations + 1)) == 1


def permutation_p_text(p: float, permutations: int) -> str:
    return f"P ≤ {p:.2g}" if is_bound(p, permutations) else f"P = {format_p(p)}"


def format_number(value: float, digits: int = 3) -> str:
    """A number to `digits` significant digits, but whole numbers in full."""
    if not math.isfinite(value):
        return "not estimable"
    if 10 ** (digits - 1) <= abs(value) < 1e9 or (abs(value) < 1e9 and value == int(value)):
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"


def format_time(time: float) -> str:
    return "not reached" if math.isnan(time) else format_number(time)


def format_estimate(value: float, lower: float, upper: float, pattern: str = ".2f") -> str:
    """An estimate with its interval, such as "0.57 (0.44 to 0.75)"."""
    if not math.isfinite(value):
        return "not estimable"
    # A pattern that keeps trailing zeros also keeps a bare point, as in "123.".
    middle, low, high = (format(number, pattern).removesuffix(".") for number in (value, lower, upper))
    return middle if math.isnan(lower) or math.isnan(upper) else f"{middle} ({low} to {high})"


def html_text(text: object) -> str:
    """Users' text for a page. Jupyter typesets what stands between dollar signs unless they are apart."""
    return escape(spell_out_controls(str(text))).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def table_cells(frame: pd.DataFrame) -> list[list[str]]:
    """A table as it is shown: the row of titles, then each row, headed by its label."""
    body = ([str(label), *map(_cell, cells)] for label, *cells in frame.itertuples(name=None))
    return [list(map(str, [frame.index.name or "", *frame.columns])), *body]


def html_table(frame: pd.DataFrame) -> str:
    """A small table whose index heads its rows. Every cell is escaped."""
    titles, *body = table_cells(frame)
    head = "".join(f'<th scope="col">{html_text(title)}</th>' for title in titles)
    rows = "".join(
        f'<tr><th scope="row">{html_text(label)}</th>'
        + "".join(f"<td>{html_text(cell)}</td>" for cell in cells)
        + "</tr>"
        for label, *cells in body
    )
    return f'<table class="xt-table"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else format_number(value)
    return "" if value is None else str(value)


class Result:
    """Base of the frozen results. Subclasses are dataclasses with `repr=False`."""

    section: ClassVar[str] = "Other results"  # Its heading in a report.

    def sentences(self) -> list[str]:
        """What the result says in sentences, the headline first."""
        raise NotImplementedError

    def log_line(self) -> str:
        """Its line in a list of what was run."""
        return self.sentences()[0]

    def methods(self) -> list[str]:
        """Its sentences of the Methods paragraph."""
        return []

    def concerns(self, selected: Any) -> bool:
        """Whether it belongs beside what is selected, such as a pinned grouping."""
        return True

    def to_frame(self) -> pd.DataFrame:
        """The numbers, unrounded."""
        raise NotImplementedError

    def readable_frame(self) -> pd.DataFrame | None:
        """The table to show under the sentences, if any."""
        return None

    def readable_frames(self) -> list[pd.DataFrame]:
        """That table, and any that continue it because one would be too wide for a page."""
        return [] if (frame := self.readable_frame()) is None else [frame]

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self, omit: Collection[str] = (), formatter: MessageFormatter = PYTHON) -> str:
        tables = [frame.map(_cell).rename_axis(index=None).to_string() for frame in self.readable_frames()]
        return "\n".join(
            [*(formatter.format(sentence) for sentence in self.sentences() if sentence not in omit), *tables]
        )

    def _repr_html_(self) -> str:
        return self.to_html()

    def to_html(self, omit: Collection[str] = (), formatter: MessageFormatter = PYTHON) -> str:
        """The display, less the sentences that the page has already, which it gives as `omit`."""
        headline, *rest = (
            html_text(formatter.format(sentence)) for sentence in self.sentences() if sentence not in omit
        )
        tables = "".join(map(html_table, self.readable_frames()))
        notes = "".join(f"<p>{sentence}</p>" for sentence in rest)
        return f'<div class="xt-result"><p><strong>{headline}</strong></p>{notes}{tables}</div>'
