"""The path that every page follows: file, question, result."""

from collections.abc import Sequence

import ipywidgets as ipw

from xtile_widget.core.results import html_text
from xtile_widget.widgets.common.parts import row, set_visible, styled
from xtile_widget.widgets.guidance.terms import glossary


def _title(number: int, text: str) -> ipw.HTML:
    return ipw.HTML(f'<p class="xt-step"><span>{number}</span>{text}</p>')


class Steps:
    """`columns` stand side by side where there is room: the files and the form, and then the result."""

    def __init__(self, terms: dict[str, str], run_button: ipw.Button) -> None:
        self._action, self._hint, self._has_form = run_button.description, styled(ipw.HTML(), "xt-hint"), False
        self._asking = [glossary(terms), styled(row(run_button), "xt-run")]
        self._side, self._main = styled(ipw.VBox(), "xt-side"), styled(ipw.VBox(), "xt-main")
        self.columns = styled(ipw.HBox([self._side, self._main]), "xt-columns")

    def fill(self, files: Sequence[ipw.Widget], form: Sequence[ipw.Widget], result: Sequence[ipw.Widget]) -> None:
        self._asking[:0] = form
        self.show_form(False)
        self._side.children = [_title(1, "Add your data"), *files, _title(2, "Ask your question"), *self._asking]
        self._main.children = [row(_title(3, "Read and download the result"), self._hint), *result]

    def put_first(self, part: ipw.Widget) -> None:
        """Above the result, where a part has more room than beside the form."""
        self._main.children = [part, *self._main.children]

    def show_form(self, is_shown: bool) -> None:
        self._has_form = is_shown
        for part in self._asking:
            set_visible(part, is_shown)

    def point_the_way(self, purpose: str, has_started: bool, is_example: bool) -> None:
        """Say what to do next, until there is a result of the user's own."""
        if has_started:
            example = '<p class="xt-example">This is an example. Your own file goes in step 1.</p>'
            self._hint.value = example if is_example else ""
            return
        advice = f"Check the choices in step 2, then press “{self._action}”." if self._has_form else "Start at step 1."
        self._hint.value = f'<p class="xt-next">{html_text(purpose)} <strong>{advice}</strong></p>'
