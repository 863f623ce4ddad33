"""The top of every result: what it says, what its terms mean, and the way to its downloads."""

from collections.abc import Callable, Iterable

import anywidget
import ipywidgets as ipw

from xtile_widget.core.messages import joined
from xtile_widget.core.results import html_text
from xtile_widget.widgets.common.parts import bundle, paragraph, styled
from xtile_widget.widgets.guidance.terms import glossary


def heading_html(title: str, sentences: Iterable[str], verdict: str = "") -> str:
    lead = paragraph(verdict, "xt-verdict") if verdict else ""
    return f"<h2>{html_text(title)}</h2>{lead}{paragraph(joined(sentences), 'xt-about')}"


class DownloadLink(anywidget.AnyWidget):
    """A button that scrolls to its result's downloads, once `bring_up` has put them on show."""

    _esm = bundle("jump")

    def __init__(self, bring_up: Callable[[], object]) -> None:
        super().__init__()
        self._bring_up = bring_up
        self.on_msg(lambda *_: self.follow())

    def follow(self) -> None:
        self._bring_up()
        self.send({})


def result_top(
    heading: ipw.HTML, terms: dict[str, str], downloads: ipw.Widget, tabs: ipw.Tab | None = None
) -> ipw.Widget:
    """The first line of a result, whose `downloads` may be one of its `tabs`."""

    def bring_up() -> None:
        if tabs is not None:
            tabs.selected_index = tabs.children.index(downloads)

    styled(downloads, "xt-downloads")
    tools = styled(ipw.HBox([glossary(terms), DownloadLink(bring_up)]), "xt-tools")
    return styled(ipw.Box([tools, heading]), "xt-result-top")
