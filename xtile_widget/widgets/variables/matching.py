"""The sheet for a second table: each column that is needed, beside a menu of that table's columns."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from xtile_widget.core.arguments import as_tuple
from xtile_widget.core.settings import is_same_name
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.matching.options import PREFIX, SecondTableOptions
from xtile_widget.data.matching.questions import suggest_matches
from xtile_widget.data.matching.translating import Matching
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.values.formulas import Formula
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import some_columns
from xtile_widget.widgets.variables.rows import Json, summary
from xtile_widget.widgets.variables.sheet import VariableSheet
from xtile_widget.widgets.variables.statements import Statements

_BY_FORMULA, _NOT_USED = "formula", "none"


class FirstTable(NamedTuple):
    """What a second table is matched to.

    `needed` gives the columns that it must have, given the matches so far and the table as restated. Those that are
    `optional` may be withdrawn. Only its `names` can have a match.
    """

    steps: Preparation
    needed: Callable[[Matching, pd.DataFrame], list[Hashable]]
    summary_of: Callable[[Hashable], Json]
    optional: Collection[Hashable] = ()
    names: Collection[Hashable] = ()


class MatchingSheet(VariableSheet):
    """`matches` has this table's columns by the first table's names. `suggested` are those not yet confirmed."""

    def __init__(self, changes: Changes, is_editable: bool = True) -> None:
        self.matches: dict[Hashable, tuple[Hashable, ...]] = {}
        self.suggested: set[Hashable] = set()
        self.first, self._is_editable = FirstTable(Preparation(), lambda *_: [], lambda _: summary()), is_editable
        super().__init__(changes)

    @property
    def second(self) -> SecondTableOptions:
        stated = {PREFIX + name: value for name, value in self.options().items()}
        matches = [
            pair for pair in self.matches.items() if any(is_same_name(pair[0], each) for each in self.first.names)
        ]
        return SecondTableOptions.from_mapping(stated | {"second_columns": matches})

    @property
    def matching(self) -> Matching:
        return Matching(self.given, self.second)

    @property
    def needed(self) -> list[Hashable]:
        matching = self.matching
        return matching.needed([*self.first.needed(matching, self.table), *self.first.optional], self.first.steps)

    @property
    def lacking(self) -> list[Hashable]:
        matching = self.matching
        return matching.lacking(self.first.needed(matching, self.table), self.first.steps)

    def fill(self, table: pd.DataFrame, second: SecondTableOptions) -> None:
        self.matches, self.suggested = dict(second.second_columns), set()
        self.load(table, Statements.from_mapping(second.stated))

    def follow(self, first: FirstTable, table: pd.DataFrame) -> list[str]:
        """Keep the matches and statements that still fit, and suggest the rest. Returns what was dropped, in words."""
        self.first, before = first, self.matches
        dropped = self.keep_for(table)
        dropped += [f"the match of {name}" for name in before if name not in self.matches]
        used = [*first.steps.columns, *self.needed]
        self.matches = {name: theirs for name, theirs in self.matches.items() if name in used}
        found = suggest_matches(self.lacking, self.table, first.steps)
        self.matches |= {name: as_tuple(theirs) for name, theirs in found.items()}
        self.suggested = (self.suggested & self.matches.keys()) | found.keys()
        self.load(table, self.stated)
        return dropped

    def load(self, table: pd.DataFrame, stated: Statements) -> None:
        """A formula that redefines a column, such as size = size * 10, is renamed and matched in its place."""
        own = Matching(table, SecondTableOptions(second_derive=stated.derive))
        replaced = {as_spelled(table, name): new for name, new in own.replaced.items()}
        matches = {name: (name,) for name in replaced} | self.matches
        matches = {ours: tuple(replaced.get(name, name) for name in theirs) for ours, theirs in matches.items()}
        self.matches = {ours: theirs for ours, theirs in matches.items() if all(map(own.has, theirs))}
        super().load(table, replace(stated, derive=tuple(own.formulas)))

    def steps(self) -> Preparation:
        return self.matching.translate(Preparation.from_mapping(vars(self.first.steps)))

    def _edited(self, action: str, name: Hashable, value: Any, cell: str) -> Statements:
        if action != "match":
            stated = super()._edited(action, name, value, cell)
            # A new formula with the name of a needed column stands for it.
            for formula in set(stated.derive) - set(self.stated.derive):
                if as_spelled(self.given, formula.name) not in self.given.columns:
                    self.matches = {
                        each: to for each, to in self.matches.items() if not is_same_name(each, formula.name)
                    }
            return stated
        ours = next((each for each in self.needed if str(each) == str(name)), name)
        theirs = next((each for each in self.table.columns if f"={each}" == value), None)
        self.matches = {each: columns for each, columns in self.matches.items() if each != ours}
        is_derived = any(is_same_name(formula.name, ours) for formula in self.first.steps.derive)
        if value == _NOT_USED or (theirs is not None and (theirs != ours or is_derived)):
            self.matches[ours] = () if theirs is None else (theirs,)
        self.suggested.discard(ours)
        return self.stated

    def _checked(self, formula: Formula, earlier_name: Hashable) -> Formula:
        is_own = any(is_same_name(each.name, formula.name) for each in self.stated.derive)
        return super()._checked(formula, earlier_name) if is_own else formula

    def _fields(self) -> Json:
        matching, inherited = self.matching, {formula.name for formula in self.first.steps.derive}
        own = [formula.name for formula in self.stated.derive]
        names = [str(name) for name in dict.fromkeys([*some_columns(self.given), *own])]
        rows = []
        for name in self.needed:
            theirs = as_spelled(self.table, matching.of(name))
            extras = [(_NOT_USED, "(not used)")] * (name in self.first.optional)
            is_present = bool(matching.all_of(name)) and theirs in self.table.columns
            if not matching.all_of(name):
                chosen = _NOT_USED
            elif (
                name in inherited
                and not matching.is_stated(name)
                and (theirs in self._measured.derived or not is_present)
            ):
                chosen = _BY_FORMULA
            else:
                chosen = f"={theirs}" if is_present else ""
            extras += [(_BY_FORMULA, "(by its formula)")] if name in inherited else [("", "choose…")] * (not chosen)
            names += [str(theirs)] * (chosen.startswith("=") and str(theirs) not in names)
            column = self._column_fields(theirs) if is_present else None
            fields = {"name": str(name), "summary": self.first.summary_of(name), "chosen": chosen, "extras": extras}
            rows.append(fields | {"isSuggested": name in self.suggested, "column": column})
        return self._common_fields([*own]) | {"matches": rows, "names": names, "isEditable": self._is_editable}
