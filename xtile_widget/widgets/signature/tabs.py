"""The tabs under the ADA screen, and its downloads."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from xtile_widget.reports.common.document import Code
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.widgets.common.pane import DownloadPane, Pane, figure_buttons
from xtile_widget.widgets.common.parts import button, row, set_visible
from xtile_widget.work.discovery import LoggedFindings


class Pinned(NamedTuple):
    """What the screen shows, and every tab and download follows."""

    found: LoggedFindings
    cell: Cell


class GenesPane(Pane):
    """`on_genes` hears that the important genes have been found."""

    found: LoggedFindings

    def __init__(self, lock: threading.RLock, on_genes: Callable[[], object]) -> None:
        self._on_genes = on_genes
        help = "Many gene sets may predict equally well. To list them all, search again without the signature's genes."
        self.button = button("Find all important genes", self.run)
        super().__init__(lock, help, row(self.button))

    def show(self, found: LoggedFindings) -> None:
        self.found = found
        self.clear()
        self.show_parts([found.gene_list])
        set_visible(self.button, found.signature is not None)

    def run(self) -> None:
        found = self.found
        self.compute(
            "Searching again", lambda report: [found.important_genes(progress=report)], lambda _: self._on_genes()
        )


class SignatureDownloads(DownloadPane):
    pinned: Pinned

    def __init__(self, lock: threading.RLock) -> None:
        self.gene_buttons = [button("Signature (JSON)", self.save_signature), button("Genes (CSV)", self.save_genes)]
        self.gene_list_button = button("All important genes (CSV)", self.save_gene_list)
        super().__init__(
            lock,
            "For the pinned cell. Only the scores hold anything about any one sample.",
            button("Report", self.save_report, primary=True),
            button("Report (Word)", lambda: self.save_report("docx")),
            *figure_buttons(self.save_figure),
            *self.gene_buttons,
            self.gene_list_button,
            button("Out-of-fold scores (CSV)", self.save_scores),
            button("Save work", self.save_work),
            button("Show as Python", self.show_code),
        )

    def show(self, pinned: Pinned) -> None:
        self.pinned, self.result.value = pinned, ""
        for needs_genes in self.gene_buttons:
            set_visible(needs_genes, pinned.found.signature is not None)
        set_visible(self.gene_list_button, pinned.found.gene_list is not None)

    def save_report(self, format: str = "html") -> None:
        from xtile_widget.reports.signature.report import signature_report

        pinned = self.pinned
        self.save(f"signature-report.{format}", lambda _: signature_report(*pinned).to_bytes(format))

    def save_figure(self, format: str) -> None:
        from xtile_widget.reports.signature.figure import signature_figure

        pinned = self.pinned
        self.save(f"signature-figure.{format}", lambda _: signature_figure(*pinned).to_bytes(format))

    def save_signature(self) -> None:
        found, cell = self.pinned
        self.save("signature.json", lambda _: found.signature_at(cell).to_json().encode())

    def save_genes(self) -> None:
        found, cell = self.pinned
        self._save_table("signature-genes.csv", lambda: found.signature_at(cell).to_frame())

    def save_gene_list(self) -> None:
        if (genes := self.pinned.found.gene_list) is not None:
            self._save_table("important-genes.csv", genes.to_frame)

    def save_scores(self) -> None:
        found, cell = self.pinned
        self._save_table("signature-scores.csv", lambda: found.score_table(cell))

    def save_work(self) -> None:
        found, cell = self.pinned
        self.save("signature-work.json", lambda _: found.saved_work(cell).to_json().encode())

    def show_code(self) -> None:
        found, cell = self.pinned
        with self.task.alert.catching():
            self.show_parts([Code(found.code(cell))])

    def _save_table(self, name: str, make: Callable[[], pd.DataFrame]) -> None:
        from xtile_widget.files import table_bytes

        self.save(name, lambda _: table_bytes(make()))
