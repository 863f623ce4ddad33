"""The ADA explorer: the nested estimate, the grid with its linked plots, subgroups, and the tabs."""

from functools import partial
from typing import Any

import ipywidgets as ipw
import pandas as pd
import traitlets

from xtile_widget.core.errors import InputError
from xtile_widget.data.samples.expression import check_frame
from xtile_widget.data.snapshots import snapshot
from xtile_widget.data.values.measured import ParsedTable
from xtile_widget.data.values.rules import Rule
from xtile_widget.reports.signature.plot_data import SignaturePlotData
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.signature import Signature
from xtile_widget.widgets.common.downloads import Downloads
from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.parts import button, notice, row, set_visible, show_tabs, styled
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.rows import RowFields
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.heading import heading_html, result_top
from xtile_widget.widgets.signature.score_page import ScorePage
from xtile_widget.widgets.signature.tabs import GenesPane, Pinned, signature_files
from xtile_widget.widgets.signature.validation_page import PinnedValidationPage
from xtile_widget.widgets.signature.view import SignatureView
from xtile_widget.work.signature.discovery import DiscoveryWork

_RERUN = "Discover in this subgroup"
_DOWNLOADS = "For the pinned cell. Only the scores hold anything about any one sample."


class SignatureExplorer(Page):
    """`cell` is the pinned cell: read it, set it or observe it. `found` is the discovery on show.

    Unless it `offers_subgroups`, the explorer leaves the subgroup to the form of the page that it is on.
    """

    cell = traitlets.Tuple()
    found: DiscoveryWork

    def __init__(self, found: DiscoveryWork, table: pd.DataFrame | None = None, offers_subgroups: bool = True) -> None:
        super().__init__()
        self._offers_subgroups = offers_subgroups
        self._shown_rules: list[Rule] | None = []
        self._symbols: pd.Series | None = None
        self.heading, self.notice, self.task = ipw.HTML(), ipw.HTML(), Task(self.lock)
        self.view = SignatureView(self.lock, lambda cell: setattr(self, "cell", cell))
        self._restated = pd.DataFrame()
        self.rows = RowFields(changes := Changes(), lambda: self._restated)
        changes.listeners.append(self._follow_rules)
        self._subgroups = row(self.rows.rules, button(_RERUN, self.rerun))
        self.export = Downloads(self.lock, _DOWNLOADS, lambda: signature_files(self.found, self.cell))
        self.genes, self.validation = GenesPane(self.lock, self.export.refresh), PinnedValidationPage(self.lock)
        self.bridge, self.tabs = ScorePage(self.lock, self.validation), ipw.Tab()
        self.validation.changes.listeners.append(self._describe)
        self.offstage += [self.validation, self.bridge]
        self.tabs.observe(lambda _: self._follow_tab(), "selected_index")
        top = result_top(self.heading, terms.SIGNATURE_RESULT, self.export, self.tabs)
        self.result = ipw.VBox([top, self.view, self.tabs])
        if offers_subgroups:
            styled(self.result, "xt-slot")
        self.lay_out(self._subgroups, self.task, self.notice, self.result)
        self.load(found, table)

    @property
    def signature(self) -> Signature | None:
        """The pinned cell's signature, or None where there is no signal."""
        return self.found.signature_at(self.cell) if self.found.signature else None

    def load(self, found: DiscoveryWork, table: pd.DataFrame | None = None) -> None:
        """Show another discovery in the same widgets. `table` is the clinical one, if not the discovery's own."""
        has_clinical = table is not None or not found.has_labels_only
        table = found.table if table is None else table
        check_frame(table)
        with self.lock:
            self._table, self._symbols = snapshot(table) if has_clinical else None, None
            # Rules cannot narrow a subgroup that was given sample by sample.
            set_visible(self._subgroups, self._offers_subgroups and has_clinical and not found.member_lists)
            if self._offers_subgroups:
                self._restated = ParsedTable(table, found.recipe, is_draft=True).table
                self.rows.load(found.recipe)
            self._show(found)

    def show_symbols(self, symbols: pd.Series | None) -> None:
        with self.lock:
            if symbols is not self._symbols:
                self._symbols = symbols
                self._show(self.found.with_symbols(symbols), self.cell)

    def rerun(self) -> None:
        """Discover again in the subgroup that the controls name."""
        with self.lock, self.task.alert.catching():
            rules = self.rows.options()["where"]
            self.task.run("Discovering", partial(self.found.under_rules, rules, self._table), self._show)

    @traitlets.validate("cell")
    def _check_cell(self, proposal: Any) -> tuple[int, int]:
        return self.found.grid.check_cell(proposal["value"])

    @traitlets.observe("cell")
    def _pin(self, _: Any = None) -> None:
        with self.lock:
            self.view.pin(self.cell)
            self.validation.pin(Pinned(self.found, self.cell))
            self.bridge.pin(Pinned(self.found, self.cell), self._table)
            self.export.refresh()

    def _rules(self) -> list[Rule] | None:
        try:
            return self.rows.options()["where"]
        except InputError:
            return None

    def _follow_rules(self) -> None:
        with self.lock:
            self.task.follow(rules := self._rules())
            is_current = rules == self._shown_rules
            (self.result.remove_class if is_current else self.result.add_class)("xt-away")
            self.notice.value = (
                "" if is_current else notice(f"The subgroup has changed. Press “{_RERUN}” for its result.")
            )

    def _follow_tab(self) -> None:
        if self.tabs.selected_index is not None and self.tabs.children[self.tabs.selected_index] is self.bridge:
            self.bridge.bring_up()

    def _show(self, found: DiscoveryWork, cell: Cell | None = None) -> None:
        self.found, self._shown_rules, plot_data = found, self._rules(), SignaturePlotData(found)
        self._title = plot_data.headline() + (f" in {found.subgroup}" if found.subgroup else "")
        self.view.load(plot_data)
        self.cell = cell or found.reopened_at or plot_data.start
        self._pin()
        self.genes.show(found)
        # Without a signature there is nothing to validate or to cut.
        further = {} if found.signature is None else {"Validate": self.validation, "X-tile": self.bridge}
        show_tabs(self.tabs, {"Details": self.genes, **further, "Download": self.export})
        self._follow_rules()

    def _describe(self) -> None:
        self.heading.value = heading_html(self._title, self.found.sentences()[1:], self.found.verdict)
