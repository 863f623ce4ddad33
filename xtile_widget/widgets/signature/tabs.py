"""What the ADA explorer has pinned, its tab of further genes, and its downloads."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from xtile_widget.reports.common.document import Document
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.widgets.common.downloads import Files, figure_files, report_files, table_file, text_file, work_files
from xtile_widget.widgets.common.pane import Pane
from xtile_widget.widgets.common.parts import button, row, set_visible
from xtile_widget.work.signature.discovery import DiscoveryWork

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure


class Pinned(NamedTuple):
    """What the explorer shows, and what every tab and download follows."""

    found: DiscoveryWork
    cell: Cell


class GenesPane(Pane):
    """`on_genes` is called when the important genes have been found."""

    found: DiscoveryWork

    def __init__(self, lock: threading.RLock, on_genes: Callable[[], object]) -> None:
        self._on_genes = on_genes
        help = "Many gene sets may predict equally well. To list them all, search again without the signature's genes."
        self.button = button("Find all important genes", self.run)
        super().__init__(lock, help, row(self.button))

    def show(self, found: DiscoveryWork) -> None:
        self.found = found
        self.clear()
        self.show_parts([found.gene_list])
        set_visible(self.button, found.signature is not None)

    def run(self) -> None:
        found = self.found
        self.compute(
            "Searching again", lambda report: [found.important_genes(progress=report)], lambda _: self._on_genes()
        )


def signature_files(found: DiscoveryWork, cell: Cell) -> Files:
    def document(*_: object) -> Document:
        from xtile_widget.reports.signature.report import signature_report

        return signature_report(found, cell)

    def figure(*_: object) -> "JournalFigure":
        from xtile_widget.reports.signature.figure import signature_figure

        return signature_figure(found, cell)

    files = report_files("signature", document) | figure_files("signature-figure", figure)
    if found.signature is not None:
        files["Signature (JSON)"] = text_file("signature.json", lambda: found.signature_at(cell).to_json())
        files["Genes (CSV)"] = table_file("signature-genes.csv", lambda: found.signature_at(cell).to_frame())
    if (genes := found.gene_list) is not None:
        files["All important genes (CSV)"] = table_file("important-genes.csv", genes.to_frame)
    files["Out-of-fold scores (CSV)"] = table_file("signature-scores.csv", partial(found.score_table, cell))
    return files | work_files("signature", lambda: found.saved_work(found.pin_call(cell)), partial(found.code, cell))
