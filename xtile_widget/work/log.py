"""The record of what the user asked for. It is not a cache: drawing a figure or moving a slider adds nothing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from xtile_widget.core.arguments import listed, to_builtin
from xtile_widget.core.messages import MessageFormatter
from xtile_widget.core.options import Options
from xtile_widget.core.results import Result
from xtile_widget.work.fingerprints import Table, TableFingerprint
from xtile_widget.work.membership import Membership


@dataclass(frozen=True)
class Call:
    """A public method with its arguments. Each is a value, a second table's fingerprint, or a `Call` for cut-points."""

    method: str
    values: tuple[Any, ...] = ()
    options: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def of(cls, method: str, *values: Any, **options: Any) -> Self:
        given = tuple((name, _as_tuple(value)) for name, value in options.items() if value is not None)
        return cls(method, tuple(map(_as_tuple, values)), given)

    def option(self, name: str) -> Any:
        return dict(self.options).get(name)

    def with_options(self, options: Mapping[str, Any]) -> Self:
        """With further options. One that the call has already is extended."""
        given = dict(self.options)
        for name, value in options.items():
            added = _as_tuple(value)
            given[name] = tuple(dict.fromkeys([*listed(given[name]), *listed(added)])) if given.get(name) else added
        return replace(self, options=tuple(given.items()))

    def without(self, option: str) -> Self:
        return replace(self, options=tuple(each for each in self.options if each[0] != option))

    @property
    def validation(self) -> "Call | None":
        """The validation whose patients the call analyses, or None for the whole cohort."""
        cuts = self.option("cuts")
        return cuts if isinstance(cuts, Call) and cuts.method == "validate" else None

    @property
    def cut_points(self) -> "Call":
        """For a pin, how the cut-points of the whole cohort are chosen, whether or not they were then validated."""
        if self.method != "validate":
            return self
        return cuts if isinstance(cuts := self.option("cuts"), Call) else Call.of("best", cuts=cuts)

    @property
    def fingerprints(self) -> list[TableFingerprint]:
        arguments = [*self.values, *dict(self.options).values()]
        inner = [fingerprint for each in arguments if isinstance(each, Call) for fingerprint in each.fingerprints]
        return [*(each for each in arguments if isinstance(each, TableFingerprint)), *inner]

    def code(self, owner: str, variables: Mapping[TableFingerprint, str]) -> str:
        def spell(value: Any) -> str:
            if isinstance(value, Call):
                return value.code(owner, variables)
            return variables[value] if isinstance(value, TableFingerprint) else repr(as_list(value))

        arguments = [*map(spell, self.values), *(f"{name}={spell(value)}" for name, value in self.options)]
        return f"{owner}.{self.method}({', '.join(arguments)})"


class Pairs(tuple[tuple[Any, Any], ...]):
    """A mapping among the arguments of a `Call`, which must be hashable."""


def _as_tuple(value: Any) -> Any:
    value = to_builtin(value)
    if isinstance(value, Mapping | Pairs):
        return Pairs((key, _as_tuple(each)) for key, each in dict(value).items())
    return tuple(map(_as_tuple, value)) if isinstance(value, Iterable) and not isinstance(value, str) else value


def as_list(value: Any) -> Any:
    """An argument of a `Call` as a user would pass it."""
    if isinstance(value, Pairs):
        return {key: as_list(each) for key, each in value}
    return list(map(as_list, value)) if isinstance(value, tuple) else value


def split_settings(call: Call) -> tuple[float, int | None] | None:
    """The ratio and the seed by which a call splits the patients, if it does."""
    if call.method == "cross_validate":
        return 0.5, None
    if call.method == "validate" and not call.fingerprints and call.option("split") is None:
        return call.option("ratio") or 0.5, call.option("seed")
    return None


@dataclass(frozen=True, repr=False, eq=False)
class Recorded(Result):
    """The text of a result, as saved work keeps it. It takes the place of a result that is not computed again."""

    heading: str
    line: str
    texts: tuple[str, ...]
    method_sentences: tuple[str, ...]
    table: dict[str, Any] | None
    caveat: str = ""  # Why the text does not describe the present tables, if it does not.
    earlier_tables: str = ""  # The digest of the tables that it describes, if they have since changed.

    @classmethod
    def of(cls, result: Result) -> Self:
        if isinstance(result, cls):
            return result
        frame, formatter = result.readable_frame(), MessageFormatter("report")
        table = None if frame is None else {"name": frame.index.name, **frame.astype(str).to_dict("split")}
        return cls(
            result.section,
            formatter.format(result.log_line()),
            tuple(map(formatter.format, result.sentences())),
            tuple(result.methods()),
            table,
        )

    def concerns(self, selected: Any) -> bool:
        return not self.caveat

    @property
    def section(self) -> str:  # type: ignore[override]
        return self.heading

    def sentences(self) -> list[str]:
        return list(self.texts)

    def log_line(self) -> str:
        return f"{self.line.removesuffix('.')}; {self.caveat}" if self.earlier_tables else self.line

    def methods(self) -> list[str]:
        return list(self.method_sentences)

    def readable_frame(self) -> pd.DataFrame | None:
        if self.table is None:
            return None
        return pd.DataFrame(
            self.table["data"], pd.Index(self.table["index"], name=self.table["name"]), self.table["columns"]
        )

    def to_frame(self) -> pd.DataFrame:
        frame = self.readable_frame()
        return pd.DataFrame() if frame is None else frame


@dataclass(frozen=True, eq=False)
class Run:
    """A request and its result. `recipe` and `parent` say which analysis, and so which patients, it was asked of."""

    recipe: Options
    call: Call
    result: Result
    membership: Membership | None = None  # Of a study, or of a validation that split the patients by a ratio.
    parent: Options | None = None

    @property
    def request(self) -> tuple[Options, Options | None, Call]:
        return self.recipe, self.parent, self.call

    @property
    def earlier_tables(self) -> str:
        """Empty unless the result is of tables that have since changed."""
        return self.result.earlier_tables if isinstance(self.result, Recorded) else ""

    @property
    def identity(self) -> object:
        """The same request on a table that has since changed is another analysis."""
        return self.request, self.earlier_tables


class Log:
    """All the work on one table shares a log, because no P value allows for the other analyses that were tried.

    Nothing is ever removed. `tables` has the second cohorts that were supplied for the calls of saved work.
    """

    def __init__(self, runs: Iterable[Run] = ()) -> None:
        self._runs = list(runs)
        self.tables: dict[TableFingerprint, Table] = {}

    def add(self, run: Run) -> None:
        self._runs.append(run)

    @property
    def history(self) -> list[Run]:
        """Every request in its order, including those that were made again."""
        return self._runs[:]

    def __iter__(self) -> Iterator[Run]:
        """Each distinct request once, at the place where it was last made."""
        latest: dict[object, Run] = {}
        for run in reversed(self.history):
            latest.setdefault(run.identity, run)
        return reversed(latest.values())

    def supply(self, tables: Sequence[Table]) -> list[Table]:
        """Remember each of these tables that a logged call has used, and return the others."""
        fingerprints = dict.fromkeys(each for run in self for each in run.call.fingerprints if each not in self.tables)
        self.tables |= {each: table for each in fingerprints for table in tables if each.changes(table) is None}
        return [table for table in tables if not any(table is each for each in self.tables.values())]

    def has_tables_of(self, call: Call) -> bool:
        return all(each in self.tables for each in call.fingerprints)

    @contextmanager
    def repeating(self, saved: Run | None) -> Iterator[list[Run]]:
        """The last run that the block adds takes the place of a `saved` one, and is then put in the yielded list.

        A saved result on an earlier version of the table is another result, and so it stays.
        """
        count, added = len(self._runs), list[Run]()
        yield added
        if saved is not None and len(self._runs) > count:
            added.append(self._runs[-1])
            if not saved.earlier_tables:
                self._runs = [added[0] if run.identity == saved.identity else run for run in self._runs[:-1]]
