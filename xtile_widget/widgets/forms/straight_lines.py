"""Which numeric covariates must enter a model as straight lines."""

from collections.abc import Hashable, Iterable

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.results import html_text
from xtile_widget.data.columns import as_spelled
from xtile_widget.widgets.common.parts import set_visible, styled
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import first_named


class StraightLines(ipw.HBox):
    """A tick box for each covariate that could be given a spline. Boxes are made as needed and used again."""

    def __init__(self, changes: Changes | None = None) -> None:
        self._changes, self._title = changes or Changes(), ipw.HTML(html_text(LABELS["linear"]))
        self._asked: tuple[int, list[Hashable]] = (0, [])
        self._names: list[Hashable] = []
        self.boxes: list[ipw.Checkbox] = []
        super().__init__([self._title])
        set_visible(styled(self, "xt-row"), False)

    @property
    def chosen(self) -> list[Hashable]:
        return [name for name, box in zip(self._names, self.boxes, strict=False) if box.value]

    def offer(
        self, table: pd.DataFrame, covariates: Iterable[Hashable], ticked: Iterable[Hashable] | None = None
    ) -> None:
        """Without `ticked`, the covariates that stay keep their ticks."""
        asked = id(table), [name for name in dict.fromkeys(covariates) if name is not None]
        if ticked is None and asked == self._asked:
            return
        ticked = self.chosen if ticked is None else [as_spelled(table, name) for name in ticked]
        self._asked, self._names = asked, [name for name in asked[1] if _may_be_numeric(first_named(table, name))]
        with self._changes.together():
            for _ in self._names[len(self.boxes) :]:
                self.boxes.append(ipw.Checkbox(indent=False, description_allow_html=True))
                self._changes.watch(self.boxes[-1])
            for place, box in enumerate(self.boxes):
                is_used = place < len(self._names)
                box.description = html_text(self._names[place]) if is_used else ""
                box.value = is_used and self._names[place] in ticked
                set_visible(box, is_used)
            self.children = [self._title, *self.boxes]
            set_visible(self, bool(self._names))


def _may_be_numeric(column: pd.Series | None) -> bool:
    """Cells such as "46 years" are read as numbers too."""
    cells = pd.Series([] if column is None else column.dropna().astype(str).unique(), dtype=object)
    return len(cells) > 2 and bool(cells.str.match(r"\W*\d").sum() > 2)
