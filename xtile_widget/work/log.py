"""The record of what the user asked for. It is no cache: a picture, or a slider passing a value, adds nothing."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from xtile_widget.core.messages import Voice
from xtile_widget.core.options import Options, plain
from xtile_widget.core.results import Result
from xtile_widget.work.membership import Membership
from xtile_widget.work.stamps import Stamp


@dataclass(frozen=True)
class Call:
    """A public method with its arguments: plain values, the `Stamp` of a second table, or a `Call` that gives cuts."""

    method: str
    values: tuple[Any, ...] = ()
    options: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def of(cls, method: str, *values: Any, **options: Any) -> Self:
        given = tuple((name, _frozen(value)) for name, value in options.items() if value is not None)
        return cls(method, tuple(map(_frozen, values)), given)

    def option(self, name: str) -> Any:
        return dict(self.options).get(name)

    @property
    def stamps(self) -> list[Stamp]:
        arguments = [*self.values, *dict(self.options).values()]
        inner = [stamp for each in arguments if isinstance(each, Call) for stamp in each.stamps]
        return [*(each for each in arguments if isinstance(each, Stamp)), *inner]

    def code(self, owner: str, variables: Mapping[Stamp, str]) -> str:
        def spell(value: Any) -> str:
            if isinstance(value, Call):
                return value.code(owner, variables)
            return variables[value] if isinstance(value, Stamp) else repr(_thawed(value))

        arguments = [*map(spell, self.values), *(f"{name}={spell(value)}" for name, value in self.options)]
        return f"{owner}.{self.method}({', '.join(arguments)})"

    def run(self, owner: object, find_table: Callable[[Stamp], pd.DataFrame]) -> Any:
        def evaluate(value: Any) -> Any:
            if isinstance(value, Call):
                return value.run(owner, find_table)
            return find_table(value) if isinstance(value, Stamp) else _thawed(value)

        options = {name: evaluate(value) for name, value in self.options}
        return getattr(owner, self.method)(*map(evaluate, self.values), **options)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else plain(value)


def _thawed(value: Any) -> Any:
    return list(map(_thawed, value)) if isinstance(value, tuple) else value


@dataclass(frozen=True, repr=False, eq=False)
class Recorded(Result):
    """What a result said, as saved work keeps it. It stands in for one that cannot be worked out again."""

    heading: str
    line: str
    texts: tuple[str, ...]
    method_sentences: tuple[str, ...]
    table: dict[str, Any] | None
    caveat: str = ""  # Why it is no longer a result of the tables at hand.

    @classmethod
    def of(cls, result: Result) -> Self:
        if isinstance(result, cls):
            return result
        frame, voice = result.readable_frame(), Voice("report")
        table = None if frame is None else {"name": frame.index.name, **frame.astype(str).to_dict("split")}
        return cls(
            result.section,
            voice.say(result.log_line()),
            tuple(map(voice.say, result.sentences())),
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
        return f"{self.line}; {self.caveat}" if self.caveat else self.line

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
    recipe: Options
    call: Call
    result: Result
    membership: Membership | None = None  # Of a study, or of a validation that split the patients by a ratio.


class Log:
    """Append-only. All the work on one table shares a log, since no P allows for the other things that were tried."""

    def __init__(self, runs: Iterable[Run] = ()) -> None:
        self._runs = list(runs)

    def add(self, recipe: Options, call: Call, result: Result, membership: Membership | None = None) -> None:
        self._runs.append(Run(recipe, call, result, membership))

    @property
    def history(self) -> list[Run]:
        """Every request in its order, repeated ones too."""
        return self._runs[:]

    def __iter__(self) -> Iterator[Run]:
        """Each distinct request once, where it was last made."""
        seen: list[tuple[Options, Call]] = []
        latest = []
        for run in reversed(self._runs[:]):
            if (run.recipe, run.call) not in seen:
                seen.append((run.recipe, run.call))
                latest.append(run)
        return reversed(latest)

    def under(self, recipe: Options) -> list[Run]:
        return [run for run in self if run.recipe == recipe]

    def latest(self, recipe: Options, wanted: Callable[[Run], bool]) -> Run | None:
        return next((run for run in reversed(self._runs[:]) if wanted(run) and run.recipe == recipe), None)
