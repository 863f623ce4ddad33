"""`explore`: the whole interface."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.saving import FilePath
from xtile_widget.data.samples.expression import check_frame
from xtile_widget.data.snapshots import snapshot
from xtile_widget.widgets.app.cut_page import CutPage
from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.parts import row, styled
from xtile_widget.widgets.common.recipe_page import RecipePage
from xtile_widget.widgets.common.transfer import Upload
from xtile_widget.widgets.cut.explorer import CutExplorer
from xtile_widget.work.saving import SavedWork

if TYPE_CHECKING:
    from xtile_widget.widgets.app.screen_page import ScreenPage
    from xtile_widget.widgets.app.signature_page import SignaturePage
    from xtile_widget.widgets.app.study_page import StudyPage
    from xtile_widget.widgets.signature.validation_page import SavedValidationPage

_NAME = "<h1>xtile</h1><p>Find where to cut a biomarker, or which genes predict outcome, and whether it is real.</p>"
_AnyPage = TypeVar("_AnyPage", bound=ipw.Widget)


class App(Page):
    """Five pages. All but the first are built when first opened, which keeps the start quick."""

    page_names = ("cut", "study", "screen", "signature", "validation")  # By the kind of their recipes.

    def __init__(self) -> None:
        super().__init__()
        self.cut = CutPage(self.lock)
        titles = [
            "Cut one marker",
            "Build a risk score",
            "Screen many markers",
            "Find a gene signature",
            "Test a saved signature",
        ]
        self.tabs = styled(ipw.Tab([self.cut, *(ipw.VBox() for _ in self.page_names[1:])], titles=titles), "xt-pages")
        self.tabs.observe(lambda _: self._open_page(), "selected_index")
        self.saved_work = styled(Upload("Open saved work", self._open_work), "xt-open")
        self.lay_out(styled(row(ipw.HTML(_NAME), self.saved_work), "xt-banner"), self.tabs)
        styled(self, "xt-app")

    @property
    def explorer(self) -> CutExplorer | None:
        """The first page's X-tile explorer, once it has one."""
        return self.cut.explorer

    @cached_property
    def study(self) -> "StudyPage":
        from xtile_widget.widgets.app.study_page import StudyPage

        return self._placed("study", StudyPage(self.lock, self.cut.picker, self.cut.form.sheet))

    @cached_property
    def screen(self) -> "ScreenPage":
        from xtile_widget.widgets.app.screen_page import ScreenPage

        return self._placed("screen", ScreenPage(self.lock))

    @cached_property
    def signature(self) -> "SignaturePage":
        from xtile_widget.widgets.app.signature_page import SignaturePage

        return self._placed("signature", SignaturePage(self.lock))

    @cached_property
    def validation(self) -> "SavedValidationPage":
        from xtile_widget.widgets.signature.validation_page import SavedValidationPage

        return self._placed("validation", SavedValidationPage(self.lock))

    def _placed(self, kind: str, page: _AnyPage) -> _AnyPage:
        self.tabs.children[self.page_names.index(kind)].children = [page]
        return page

    def _open_page(self) -> None:
        if self._page is vars(self).get("study"):
            self.study.offer_first_table()

    @property
    def _page(self) -> RecipePage:
        """The page that is open."""
        return getattr(self, self.page_names[self.tabs.selected_index or 0])

    def _open_work(self, name: str, content: bytes) -> None:
        """An error appears on the open page, and goes as soon as that page's files or choices change."""
        with self.lock, self._page.task.alert.catching():
            saved = SavedWork.load(content)
            self.tabs.selected_index = self.page_names.index(saved.recipe.kind)
            self._page.reopen(saved)


def explore(table: pd.DataFrame | FilePath | None = None) -> App:
    """The whole app, in a notebook.

    Parameters
    ----------
    table : DataFrame or path, optional
        The patients. Without it, the app opens on the GBSG2 example.

    Returns
    -------
    widget
        It is shown when it is the last line of a cell.

    Examples
    --------
    >>> app = xt.explore(xt.example())
    >>> app.close()
    """
    if table is not None and not isinstance(table, str | os.PathLike):
        check_frame(table)
    app = App()
    if table is None:
        app.cut.open_example()
    elif isinstance(table, pd.DataFrame):
        app.cut.picker.use("Your table", snapshot(table))
    else:
        app.cut.picker.read(Path(table).name, Path(table))
    return app
