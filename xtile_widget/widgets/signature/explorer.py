"""The ADA screen: the nested figure, the grid with its linked plots, subgroups, and the tabs."""

from typing import Any

import ipywidgets as ipw
import pandas as pd
import traitlets

from xtile_widget.core.errors import InputError
from xtile_widget.data.preparation import Rule
from xtile_widget.data.samples.expression import check_frame
from xtile_widget.data.snapshots import snapshot
from xtile_widget.reports.signature.scene import SignatureScene
from xtile_widget.signatures.signature import Signature
from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.parts import button, row, set_visible, styled
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.rows import RowFields
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.heading import heading_html, result_top
from xtile_widget.widgets.signature.score_page import ScorePage
from xtile_widget.widgets.signature.tabs import GenesPane, Pinned, SignatureDownloads
from xtile_widget.widgets.signature.validation_page import PinnedValidationPage
from xtile_widget.widgets.signature.view import SignatureView
from xtile_widget.work.discovery import LoggedFindings

_RERUN = "Discover in this subgroup"
_STALE = f'<p class="xt-stale" role="status">The subgroup has changed. Press “{_RERUN}” for its result.</p>'


class SignatureExplorer(Page):
    """`cell` is the pinned cell: read it, set it or observe it. `found` is the discovery on show.

    A page that has its own controls for the subgroup says so, and the explorer then shows none.
    """

    cell = traitlets.Tuple()
    found: LoggedFindings

    def __init__(self, found: LoggedFindings, table: pd.DataFrame | None = None, offers_subgroups: bool = True) -> None:
        super().__init__()
        self._offers_subgroups = offers_subgroups
        self._shown_rules: list[Rule] | None = []
        self.heading, self.notice, self.task = ipw.HTML(), ipw.HTML(), Task(self.lock)
        self.view = SignatureView(self.lock, lambda cell: setattr(self, "cell", cell))
        self._changes = Changes(self._follow_rules)
        self.rows = RowFields(self._changes)
        self._subgroups = row(self.rows.row, button(_RERUN, self.rerun))
        self.export, self.bridge = SignatureDownloads(self.lock), ScorePage(self.lock)
        self.genes = GenesPane(self.lock, lambda: self.export.show(Pinned(self.found, self.cell)))
        self.validation = PinnedValidationPage(self.lock)
        self.tabs = ipw.Tab()
        self.tabs.observe(lambda _: self._follow_tab(), "selected_index")
        top = result_top(self.heading, terms.SIGNATURE_RESULT, self.export, self.tabs)
        self.result = ipw.VBox([top, self.view, self.tabs])
        if offers_subgroups:
            styled(self.result, "xt-slot")
        self.lay_out(self._subgroups, self.task, self.notice, self.result)
        self.load(found, table)

    @property
    def signature(self) -> Signature | None:
        """The pinned cell's, or None where there is no signal."""
        return self.found.signature_at(self.cell) if self.found.signature else None

    @property
    def is_current(self) -> bool:
        """Whether the discovery on show is that of the subgroup that the controls name."""
        return self._rules() == self._shown_rules

    def load(self, found: LoggedFindings, table: pd.DataFrame | None = None) -> None:
        """Show another discovery in the same widgets. `table` is the clinical one, if not the discovery's own."""
        has_clinical = table is not None or not found.has_labels_only
        table = found.table if table is None else table
        check_frame(table)
        table = snapshot(table)
        with self.lock:
            # Rules cannot narrow a subgroup that was given sample by sample.
            is_offered = self._offers_subgroups and has_clinical and not found.member_lists
            set_visible(self._subgroups, is_offered)
            self._table = table
            if self._offers_subgroups:
                with self._changes.together():
                    self.rows.load(table, found.recipe)
            self.bridge.load(table if has_clinical else None)
            self._show(found)

    def rerun(self) -> None:
        """Discover again in the subgroup that the controls name."""
        with self.lock, self.task.alert.catching():
            found, table, rules = self.found, self._table, self.rows.options()["where"]
            self.task.run("Discovering", lambda report: found.under_rules(rules, table, report), self._show)

    @traitlets.validate("cell")
    def _check_cell(self, proposal: Any) -> tuple[int, int]:
        return self.found.grid.check_cell(proposal["value"])

    @traitlets.observe("cell")
    def _pin(self, _: Any = None) -> None:
        with self.lock:
            self.view.pin(self.cell)
            self.validation.pin(Pinned(self.found, self.cell))
            self.bridge.pin(Pinned(self.found, self.cell))
            self.export.show(Pinned(self.found, self.cell))

    def _rules(self) -> list[Rule] | None:
        try:
            return self.rows.options()["where"]
        except InputError:
            return None

    def _follow_rules(self) -> None:
        with self.lock:
            self.task.cancel()
            (self.result.remove_class if self.is_current else self.result.add_class)("xt-away")
            self.notice.value = "" if self.is_current else _STALE

    def _follow_tab(self) -> None:
        if self.tabs.children[self.tabs.selected_index or 0] is self.bridge:
            self.bridge.take_cohort(self.validation)

    def _offer_tabs(self) -> None:
        """With no signature there is nothing to validate."""
        tabs = {"Details": self.genes, "Validate": self.validation, "X-tile": self.bridge, "Download": self.export}
        if self.found.signature is None:
            del tabs["Validate"]
        self.tabs.children, self.tabs.titles = list(tabs.values()), list(tabs)

    def _show(self, found: LoggedFindings) -> None:
        self.found, self._shown_rules, scene = found, self._rules(), SignatureScene(found)
        self.view.load(scene)
        self.cell = found.reopened_at or scene.start
        self._pin()
        self.genes.show(found)
        self._offer_tabs()
        title = scene.headline() + (f" in {found.subgroup}" if found.subgroup else "")
        self.heading.value = heading_html(title, found.sentences()[1:], found.verdict)
        self._follow_rules()
