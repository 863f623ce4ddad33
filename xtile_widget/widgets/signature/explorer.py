"""The ADA screen: the nested AUC, the grid with its linked plots, subgroups, and the tabs."""

from typing import Any

import ipywidgets as ipw
import pandas as pd
import traitlets

from xtile_widget.core.parallel import OnProgress
from xtile_widget.core.results import html_text
from xtile_widget.core.subsets import Subset
from xtile_widget.data.expression import check_frame
from xtile_widget.reports.signature.scene import SignatureScene
from xtile_widget.signatures.discovery import Findings
from xtile_widget.signatures.signature import Signature
from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.parts import button, note, row, set_visible
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.forms.fields import RowFields
from xtile_widget.widgets.signature.tabs import BridgePane, ExportPane, GenesPane
from xtile_widget.widgets.signature.view import SignatureView


class SignatureExplorer(Page):
    """`cell` is the pinned cell: read it, set it or observe it. `found` is the discovery on show."""

    cell = traitlets.Tuple()
    found: Findings

    def __init__(self, found: Findings, table: pd.DataFrame | None = None) -> None:
        super().__init__()
        self.heading, self.task = ipw.HTML(), Task(self.lock, on_cancel=self._forget_subgroup)
        self.view = SignatureView(self.lock, lambda cell: setattr(self, "cell", cell))
        self.rows = RowFields()
        self._subgroups = row(self.rows.row, button("Discover in this subgroup", self.rerun))
        self.genes, self.bridge, self.export = GenesPane(self), BridgePane(self), ExportPane(self)
        self.tabs = ipw.Tab([self.genes, self.bridge, self.export], titles=["Details", "X-tile", "Download"])
        controls = row(button("Tuned cell", lambda: setattr(self, "cell", self.view.scene.start)), self._subgroups)
        self.lay_out(self.heading, controls, self.task, self.view, self.tabs)
        self.load(found, table)

    @property
    def signature(self) -> Signature | None:
        """The pinned cell's, or None where there is no signal."""
        return self.found.signature_at(self.cell) if self.found.signature else None

    def load(self, found: Findings, table: pd.DataFrame | None = None) -> None:
        """Show another discovery in the same widgets."""
        if table is not None:
            check_frame(table)
        with self.lock:
            self.task.cancel()
            self._whole, self.table = found, table
            self._forget_subgroup()
            set_visible(self._subgroups, table is not None)
            self.bridge.load()
            self._show(found)

    def rerun(self) -> None:
        """Discover again in the subgroup that the controls name."""
        whole, table = self._whole, self.table
        with self.lock, self.task.alert.catching():
            choose = self.rows.chooser([])

            def work(report: OnProgress) -> Findings:
                subset: Subset = choose(table)
                if subset.name is None or table is None:
                    return whole
                members = pd.Series(table.index.isin(subset.table.index), table.index)
                return whole.within(members, subset.name, progress=report)

            self.task.run("Discovering", work, self._show)

    @traitlets.validate("cell")
    def _check_cell(self, proposal: Any) -> tuple[int, int]:
        return self.found.grid.check_cell(proposal["value"])

    @traitlets.observe("cell")
    def _show_cell(self, _: Any) -> None:
        with self.lock:
            self.view.pin(self.cell)
            self.bridge.clear()

    def _forget_subgroup(self) -> None:
        self.rows.load(pd.DataFrame() if self.table is None else self.table)

    def _show(self, found: Findings) -> None:
        self.found, scene = found, SignatureScene(found)
        self.view.load(scene)
        self.cell = scene.start
        self.view.pin(self.cell)
        for pane in (self.genes, self.bridge, self.export):
            pane.clear()
        for needs_genes in (self.genes.button, *self.export.gene_buttons):
            set_visible(needs_genes, found.signature is not None)
        title = scene.headline() + (f" in {found.subgroup}" if found.subgroup else "")
        self.heading.value = f"<h2>{html_text(title)}</h2>{note(' '.join([found.verdict, *found.sentences()[1:]]))}"
