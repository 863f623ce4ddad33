"""The tabs under the ADA screen."""

from typing import TYPE_CHECKING, Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.parallel import OnProgress
from xtile_widget.signatures.fitting.rounds import GeneList
from xtile_widget.signatures.validation.bridge import score_cohort
from xtile_widget.widgets.common.panes import DownloadPane, Pane, figure_buttons
from xtile_widget.widgets.common.parts import button, on_change, row, set_visible
from xtile_widget.widgets.cut.slot import CutSlot, searched
from xtile_widget.widgets.forms.fields import OutcomeForm
from xtile_widget.widgets.forms.two_files import TwoFiles
from xtile_widget.work.analysis import Analysis

if TYPE_CHECKING:
    from xtile_widget.widgets.signature.explorer import SignatureExplorer


class GenesPane(Pane):
    def __init__(self, explorer: "SignatureExplorer") -> None:
        self.explorer = explorer
        self.genes: GeneList | None = None
        help = (
            "Point at the grid to preview a cell; click, drag or use the arrow keys to pin it. The white box is the "
            "cell that tuning chose. Many gene sets may predict equally well: to list them all, remove the signature's "
            "genes and search again until no signal is left."
        )
        self.button = button("Find all important genes", self.run)
        super().__init__(explorer.lock, help, row(self.button))

    def clear(self) -> None:
        super().clear()
        self.genes = None

    def run(self) -> None:
        found = self.explorer.found
        self.compute(
            "Searching again",
            lambda report: [found.important_genes(progress=report)],
            lambda genes: setattr(self, "genes", genes),
        )


class BridgePane(Pane):
    def __init__(self, explorer: "SignatureExplorer") -> None:
        self.explorer = explorer
        self.patients = ipw.Dropdown(options=["the training patients", "a separate cohort"], description="Score")
        self.form = OutcomeForm([], [button("Send to X-tile", self.run, primary=True)])
        self.files, self.slot = TwoFiles(explorer.lock, self.form.load), CutSlot()
        help = (
            "Cut the pinned signature's score against survival. Only a separate cohort, on the same platform, can test "
            "it; on the training patients the picture is descriptive."
        )
        super().__init__(explorer.lock, help, row(self.patients), self.files, self.form)
        self.children += (self.slot,)
        on_change(self.patients, self._follow_patients)

    def load(self) -> None:
        self.patients.index = int(self.explorer.table is None)
        self._follow_patients()

    def clear(self) -> None:
        super().clear()
        self.slot.hide()

    def run(self) -> None:
        found, cell = self.explorer.found, self.explorer.cell
        with self.task.alert.catching():
            expression, table = self.files.tables() if self.patients.index else (None, self.explorer.table)
            if table is None:
                raise InputError("There is no clinical table for the training patients. Use found.widget(table).")
            options = self.form.options()
            choose = self.form.rows.chooser([], options["patient"])

            def work(_: OnProgress) -> Analysis:
                subset = choose(table)
                scored = score_cohort(found, subset.table, expression, cell)
                analysis = Analysis(scored.table, scored.marker, descriptive=scored.caution, **options)
                analysis.history.origin = (*subset.origin, *scored.notes)
                return searched(analysis)

            self.files.hide_previews()
            self.task.run("Scoring", work, self.slot.show, self.form.reveal)

    def _follow_patients(self) -> None:
        table = self.files.clinical.table if self.patients.index else self.explorer.table
        set_visible(self.files, bool(self.patients.index))
        self.form.load(pd.DataFrame() if table is None else table)


class ExportPane(DownloadPane):
    def __init__(self, explorer: "SignatureExplorer") -> None:
        self.explorer = explorer
        self.gene_buttons = [button("Signature (JSON)", self.save_signature), button("Genes (CSV)", self.save_genes)]
        super().__init__(
            explorer.lock,
            "For the pinned cell. The report and the signature hold nothing about any one sample.",
            button("Report", self.save_report, primary=True),
            *figure_buttons(self.save_figure),
            *self.gene_buttons,
            button("Out-of-fold scores (CSV)", self.save_scores),
        )

    def save_report(self) -> None:
        from xtile_widget.reports.signature.report import signature_report

        found, cell, genes = self.explorer.found, self.explorer.cell, self.explorer.genes.genes
        self.save("signature-report.html", lambda _: signature_report(found, cell, [genes] if genes else []).encode())

    def save_figure(self, format: str) -> None:
        from xtile_widget.reports.signature.figure import signature_figure

        found, cell = self.explorer.found, self.explorer.cell
        self.save(f"signature-figure.{format}", lambda _: signature_figure(found, cell).to_bytes(format))

    def save_signature(self) -> None:
        found, cell = self.explorer.found, self.explorer.cell
        self.save("signature.json", lambda _: found.signature_at(cell).to_json().encode())

    def save_genes(self) -> None:
        """All the important genes if they were sought, else the signature's."""
        found, cell, genes = self.explorer.found, self.explorer.cell, self.explorer.genes.genes
        self._save_table("signature-genes.csv", lambda: (genes or found.signature_at(cell)).to_frame())

    def save_scores(self) -> None:
        found, cell = self.explorer.found, self.explorer.cell
        self._save_table("signature-scores.csv", lambda: pd.concat([found.labels, found.scores_at(cell)], axis=1))

    def _save_table(self, name: str, make: Any) -> None:
        from xtile_widget.files import table_bytes

        self.save(name, lambda _: table_bytes(make()))
