"""All the important genes: find a signature, remove its genes, and repeat."""

from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from xtile_widget.core.errors import check_count, count_of
from xtile_widget.core.execution.parallel import OnProgress, part, run_step
from xtile_widget.core.messages import Hint, Message
from xtile_widget.core.results import Result, format_p
from xtile_widget.data.overlap.fingerprints import Fingerprints
from xtile_widget.signatures.fitting.filters import sort_genes
from xtile_widget.signatures.fitting.grid import Grid, describe_genes
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.resampling import TuningTask, permutation_p, tune_all_rows
from xtile_widget.signatures.fitting.tuning import choose_cell


@dataclass(frozen=True, eq=False, repr=False)
class GeneList(Result):
    """Genes ranked by round, then by separation. `rounds` has each round's size, tuning AUC or C, and P."""

    section = "All important genes"

    table: pd.DataFrame
    rounds: pd.DataFrame
    stopped: str
    fingerprints: Fingerprints

    @property
    def genes(self) -> list[object]:
        """The genes in the order of their rank."""
        return self.table.index.tolist()

    def sentences(self) -> list[str]:
        if self.table.empty:
            return ["No signal was found, so no genes are listed.", self.stopped]
        return [f"{count_of(len(self.table), 'gene')} from {count_of(len(self.rounds), 'round')}.", self.stopped]

    def methods(self) -> list[str]:
        return ["Further genes were found by removing each signature's genes and searching again."]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame | None:
        return self.table if len(self.table) else None


def find_gene_list(grid: Grid, p: float, settings: SearchOptions, max_rounds: int, report: OnProgress) -> GeneList:
    """Remove each signature's genes and search again. The first round is the discovery, with its `grid` and `p`."""
    check_count("max_rounds", max_rounds, 1, 1000)
    study, tuning = grid.study, grid.tuning
    task = TuningTask(study.target, study.patients, settings)
    tables = [describe_genes(study, tuning, grid.positions((0, 0))[:0]).assign(round=0)]
    rounds = []
    for number in count(1):
        cell = choose_cell(tuning, settings)
        if cell is None or p > settings.alpha:
            stopped = f"Round {number} found no signal (P = {format_p(p)})."
            break
        chosen = tuning.filters.passing(cell)
        tables.append(describe_genes(study, tuning, chosen).assign(round=number))
        rounds.append((number, chosen.size, tuning.accuracy[cell], p))
        if chosen.size == len(study.features):
            stopped = "No gene is left."
            break
        if number == max_rounds:
            stopped = Message(
                f"Stopped after {count_of(max_rounds, 'round')}; further rounds may find more genes.",
                Hint(" Raise max_rounds for them."),
            )
            break
        study = study.without_genes(chosen)
        stage = part(report, number / max_rounds, (number + 1) / max_rounds)
        genes = run_step(sort_genes, study.values, report=part(stage, 0, 0))
        tuning = run_step(tune_all_rows, genes, task, report=part(stage, 0, 0))
        p = permutation_p(genes, task, tuning, stage)
    report(1.0)
    columns = ["round", "genes", f"tuning_{study.target.measure.lower()}", "p"]
    summary = pd.DataFrame(rounds, columns=columns).set_index("round")
    table = pd.concat(tables[1:] or tables).drop(columns="weight")
    fingerprints = Fingerprints.of(grid.study.records, np.flatnonzero(grid.study.features.isin(table.index)))
    return GeneList(table, summary, stopped, fingerprints)
