"""What every kind of analysis shares: its tables, its log, saving, reopening and the script that repeats it."""

import inspect
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import pandas as pd

from xtile_widget.core.errors import InputError, list_all
from xtile_widget.core.execution.parallel import OnProgress, part, silent
from xtile_widget.core.messages import MessageFormatter
from xtile_widget.core.options import Options
from xtile_widget.core.results import Result
from xtile_widget.core.saving import FilePath
from xtile_widget.work.fingerprints import Table, TableFingerprint, Tables, file_names
from xtile_widget.work.log import Call, Log, Recorded, Run, as_list
from xtile_widget.work.membership import Membership
from xtile_widget.work.saving import REPEATABLE, SavedWork, refuse_unused_table, repeating_saved_work
from xtile_widget.work.scripts import assignment, reopening_lines, script
from xtile_widget.work.statuses import SavedStatuses, statuses_in

AnyResult = TypeVar("AnyResult", bound=Result)


@dataclass(frozen=True, eq=False)
class Request:
    """Everything that a result depends on. Two requests are equal only if they hold the very same tables.

    `arguments` are those of the request that are not part of the recipe, such as the cut-points to show.
    """

    recipe: Options
    tables: Tables
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Request)
            and (self.recipe, self.arguments) == (other.recipe, other.arguments)
            and are_same_tables(self.tables, other.tables)
        )


def are_same_tables(first: Tables, second: Tables) -> bool:
    return all(first.get(role) is second.get(role) for role in {*first, *second})


class Work:
    """An analysis of some tables under one recipe, with the log of everything that was asked of those tables.

    A subclass implements `run` and `tables`, and calls `record` in each of its public methods. Saving, reopening, the
    script and the count of analyses follow from the log.

    Attributes
    ----------
    function : str
        The public function that starts this kind of work, as a script calls it.
    variable : str
        The name that a script gives to the result.
    method, plural : str
        The name under which the log records the work itself, and the noun by which several are counted.
    has_optional_symbols : bool
        Whether its gene symbols may come and go, so that reopening takes them but does not need them.
    parent : Options or None
        The recipe of the study or the screen from which the analysis of one marker was opened.
    """

    function: ClassVar[str]
    variable: ClassVar[str]
    method: ClassVar[str] = ""
    plural: ClassVar[str]
    has_optional_symbols: ClassVar[bool] = False

    recipe: Any
    log: Log
    parent: Options | None = None

    @classmethod
    def run(cls, recipe: Any, tables: Tables, report: OnProgress = silent, log: Log | None = None) -> Self:
        """Do the work. `log` has what was asked of these tables before."""
        raise NotImplementedError

    @property
    def tables(self) -> Tables:
        """The tables by role, in the order in which the public function takes them."""
        raise NotImplementedError

    @property
    def files(self) -> str:
        return file_names(*self.tables.values())

    @property
    def unused_options(self) -> Collection[str]:
        """The options whose values have no effect on these patients, and that a report therefore omits."""
        return ()

    # The log.

    def record(self, call: Call, result: AnyResult, membership: Membership | None = None) -> AnyResult:
        self.log.add(Run(self.recipe, call, result, membership, self.parent))
        return result

    @property
    def runs(self) -> list[Run]:
        """The requests that were made of this analysis, and not of others that share its log."""
        return [run for run in self.log if self.owns(run)]

    def owns(self, run: Run) -> bool:
        return (run.recipe, run.parent) == (self.recipe, self.parent)

    def count_analyses(self) -> dict[str, int]:
        """The number of different analyses of each kind that the log holds, by the plural noun of the kind."""
        runs = (run for run in self.log if run.call.method == self.method)
        return {self.plural: len({(run.recipe.as_tested(), run.call, run.earlier_tables) for run in runs})}

    def multiplicity_sentences(self, counts: Mapping[str, int] | None = None) -> list[str]:
        counts = self.count_analyses() if counts is None else counts
        several = [f"{count} {plural}" for plural, count in counts.items() if count > 1]
        if not several:
            return []
        return [f"A total of {list_all(several)} were run on these data. No result is corrected for that number."]

    # Saving and reopening.

    def fingerprints(self) -> dict[str, TableFingerprint]:
        """A fingerprint of the part of each table that the work has read."""
        columns = list(self.analysed_columns())
        return {
            role: TableFingerprint.in_role(role, table, columns)
            for role, table in self.tables.items()
            if table is not None
        }

    def analysed_columns(self) -> Iterable[Hashable]:
        """The columns of the patients' table on which the results depend."""
        features = getattr(self.recipe, "features", ()) if self.tables.get("expression") is None else ()
        return [*self.recipe.columns, *features]

    def saved_statuses(self) -> dict[str, SavedStatuses]:
        return statuses_in(self.recipe, self.tables)

    def saved_work(self, pin: Call | None = None) -> SavedWork:
        """`pin` is the call that gives what an explorer has selected."""
        fingerprints = dict(self.fingerprints())
        if self.has_optional_symbols:
            fingerprints.pop("symbols", None)
        return SavedWork(self.recipe, fingerprints, pin, tuple(self.log), statuses=self.saved_statuses())

    def save(self, path: FilePath) -> Path:
        """Write the recipe and the log as JSON, for `reopen`. The file holds no patient's row."""
        return self.saved_work().save(path)

    @classmethod
    def reopened(
        cls, saved: SavedWork, tables: Tables, others: Sequence[Table] = (), report: OnProgress = silent
    ) -> Self:
        """Run saved work again, with every further analysis whose tables are among `others`.

        Gene symbols among them that no second cohort has used are those of the first.
        """
        with repeating_saved_work():
            saved = saved.on_tables(tables)
            log = Log(saved.runs)
            for unused in log.supply(others):
                if not (cls.has_optional_symbols and isinstance(unused, pd.Series) and tables.get("symbols") is None):
                    refuse_unused_table(log, unused)
                tables = {**tables, "symbols": unused}
            with log.repeating(saved.first_run(cls.method)):
                work = cls.run_saved(saved, tables, part(report, 0, 0.5), log)
            work.repeat(others, part(report, 0.5, 1))
            return work.restored(saved)

    @classmethod
    def run_saved(cls, saved: SavedWork, tables: Tables, report: OnProgress, log: Log) -> Self:
        return cls.run(saved.recipe, tables, report, log)

    def restored(self, saved: SavedWork) -> Self:
        """The work with whatever else a saved file holds for its kind, such as the pin."""
        return self

    @property
    def unrepeated_runs(self) -> list[Run]:
        """The further analyses of saved work that the log holds only as text."""
        latest = {run.call: run for run in self.runs}.values()
        return [run for run in latest if isinstance(run.result, Recorded) and run.call.method in REPEATABLE]

    def repeat(self, tables: Sequence[Table] = (), report: OnProgress = silent) -> list[Run]:
        """Compute again each unrepeated analysis whose tables have been supplied, and return the new runs."""
        self.log.supply(tables)
        runs = [run for run in self.unrepeated_runs if self.log.has_tables_of(run.call)]
        repeated: list[Run] = []
        for done, run in enumerate(runs):
            with self.log.repeating(run) as added:
                try:
                    self.evaluate_saved(run.call, part(report, done / len(runs), (done + 1) / len(runs)))
                except InputError as error:
                    if not run.call.fingerprints:
                        raise
                    # A later release may refuse a second cohort that an earlier one accepted. The rest still opens.
                    cause = MessageFormatter("report").format(error.message)
                    self.record(run.call, replace(Recorded.of(run.result), caveat=cause))
            repeated += added
        return repeated

    def evaluate_saved(self, call: Call, report: OnProgress) -> Any:
        """A question that an earlier release did not ask about a second cohort gets the answer that it assumed."""
        try:
            return self.evaluate(call, report)
        except InputError as error:
            assumed = next((each.options for each in error.answers if each.was_assumed and call.fingerprints), {})
            if (answered := call.with_options(assumed)) == call:
                raise
            return self.evaluate_saved(answered, report)

    def evaluate(self, call: Call, report: OnProgress = silent) -> Any:
        """The result of a call. One that the log holds already is not computed again."""
        for run in self.runs:
            if run.call == call and not isinstance(run.result, Recorded):
                return run.result

        def argument(value: Any) -> Any:
            if isinstance(value, Call):
                return self.evaluate(value)
            return self.log.tables[value] if isinstance(value, TableFingerprint) else as_list(value)

        method, options = (
            getattr(self, call.method),
            {name: argument(value) for name, value in call.without("within").options},
        )
        if "progress" in inspect.signature(method).parameters:
            options["progress"] = report
        return method(*map(argument, call.values), **options)

    def unrepeated_sentences(self) -> list[str]:
        """Why some analyses of reopened work have no result."""
        sentences = []
        for run in self.unrepeated_runs:
            if absent := [
                each.name or "a second cohort" for each in run.call.fingerprints if each not in self.log.tables
            ]:
                names = list_all(dict.fromkeys(absent))
                sentences.append(f"The saved work also used {names}. Supply the same data to repeat that part.")
                if run.call.option("symbols") and self.has_optional_symbols and self.tables["symbols"] is None:
                    sentences.append("If the first cohort had a table of gene symbols, supply that too.")
            elif (cause := Recorded.of(run.result).caveat) and not run.earlier_tables:
                sentences.append(f"A saved analysis could not be repeated. {cause}")
        return list(dict.fromkeys(sentences))

    # The script.

    def code(self) -> str:
        """A short script that gives the results again."""
        return self.script(run.call for run in self.runs if not isinstance(run.result, Recorded))

    def script(self, calls: Iterable[Call]) -> str:
        return script([*self.opening_lines(), f"print({self.variable})"], self.variable, calls)

    def opening_lines(self, *leading: str) -> list[str]:
        """The lines of Python that read the tables and define `variable`. `leading` arguments precede the tables."""
        fingerprints = self.fingerprints()
        lines = [each.script_line(role) for role, each in fingerprints.items()]
        if self.has_saved_split():
            return [*lines, *reopening_lines(self.variable)]
        first, *others = fingerprints
        tables = [*leading, first, *(f"{role}={role}" for role in others)]
        return [*lines, assignment(self.variable, self.function, tables, self.recipe.arguments())]

    def has_saved_split(self) -> bool:
        """Whether the training set came from saved work, and the options alone would give another."""
        return False
