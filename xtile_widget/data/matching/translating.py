"""The first table's options in the names of a second table.

The options are translated, and the table is not renamed. Every note and question therefore names the second table's
own columns, and a heading such as `censored` still says what its values mean.
"""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.settings import Setting, is_same_name, values_for
from xtile_widget.data.columns import as_spelled, no_such_column
from xtile_widget.data.matching.options import MatchingOptions
from xtile_widget.data.preparation import ABOUT_ONE_COLUMN, Preparation, column_of
from xtile_widget.data.values.cells import read_cell
from xtile_widget.data.values.formulas import Formula, fitted_to
from xtile_widget.data.values.rules import Rule
from xtile_widget.data.vocabulary.ids import EACH_ROW

Steps = TypeVar("Steps", bound=Preparation)

OPTIONAL_ROLES = ("sample_id", "patient", "order_by", "split")
"""These describe the first table's rows, so a second table need not have them."""


class Matching:
    """The columns of a second table, including those that its own formulas derive, by the first table's names."""

    def __init__(self, table: pd.DataFrame, options: MatchingOptions) -> None:
        self.table, self.options = table, options
        self.replaced: dict[str, str] = {}  # A formula such as size = cut(size, 20, 50) gets a name of its own.
        self.formulas: list[Formula] = []
        for formula in fitted_to(table.columns, options.second_derive):
            formula = formula.renamed(lambda name: self.replaced.get(name, name))
            if as_spelled(table, formula.name) in table.columns:
                self.replaced[formula.name] = f"{formula.name} (derived)"
            self.formulas.append(formula._replace(name=self.replaced.get(formula.name, formula.name)))
        self._derived = [formula.name for formula in self.formulas]
        for ours, theirs in options.second_columns:
            for name in (name for name in theirs if not self.has(name)):
                error = no_such_column(table, name, f"match of {quote(ours)}")
                raise InputError(
                    error.message, " In ", Option("second_columns"), ", the first table's name comes first."
                )

    def has(self, name: Hashable) -> bool:
        return self.is_derived(name) or as_spelled(self.table, name) in self.table.columns

    def is_derived(self, name: Hashable) -> bool:
        return any(is_same_name(name, each) for each in self._derived)

    def is_stated(self, ours: Hashable) -> bool:
        """Whether the user has said what stands for a column, by matching it or by deriving it."""
        named = [*(each.column for each in self.options.second_columns), *self.replaced, *self._derived]
        return any(is_same_name(ours, name) for name in named)

    def all_of(self, ours: Hashable) -> tuple[Hashable, ...]:
        """The columns that stand for one of the first table: none if it was withdrawn, and several only for a time."""
        matched = [theirs for name, theirs in self.options.second_columns if is_same_name(name, ours)]
        names = matched[-1] if matched else (ours,)
        replaced = {name.casefold(): new for name, new in self.replaced.items()}
        return tuple(replaced.get(str(name).casefold()) or as_spelled(self.table, name) for name in names)

    def of(self, ours: Hashable) -> Hashable:
        return next(iter(self.all_of(ours)), ours)

    def uses_formula(self, formula: Formula, steps: Preparation) -> bool:
        """Whether a derived column of the first table is derived here too, and not taken from this table."""
        if self.is_stated(formula.name):
            return False
        return not self.has(formula.name) or not self.lacking(formula.columns, steps)

    def needed(self, names: Iterable[Hashable], steps: Preparation) -> list[Hashable]:
        """The first table's `names`, each followed by the columns from which it has to be derived."""
        found = []
        for name in names:
            place = next((at for at, each in enumerate(steps.derive) if is_same_name(each.name, name)), None)
            found.append(name)
            earlier = Preparation(derive=steps.derive[:place])
            if place is not None and self.uses_formula(steps.derive[place], earlier):
                found += self.needed(steps.derive[place].columns, earlier)
        return list(dict.fromkeys(found))

    def lacking(self, names: Iterable[Hashable], steps: Preparation) -> list[Hashable]:
        derived = [formula.name for formula in steps.derive if not self.is_stated(formula.name)]
        needed = (name for name in self.needed(names, steps) if not any(is_same_name(name, each) for each in derived))
        return [name for name in needed if not (self.all_of(name) and self.has(self.of(name)))]

    def translate(self, steps: Steps) -> Steps:
        """The steps for this table. What they state about a column that it lacks is dropped."""
        formulas = [
            formula.renamed(self.of)
            for place, formula in enumerate(steps.derive)
            for earlier in [Preparation(derive=steps.derive[:place])]
            if self.uses_formula(formula, earlier) and not self.lacking(formula.columns, earlier)
        ]
        derived = [formula.name for formula in formulas]
        changes: dict[str, Any] = {"derive": [*self.formulas, *formulas]}
        changes |= dict.fromkeys([*steps.of_the_training_set, *[steps.labels_name] * bool(steps.given_labels)], ())
        changes["where"] = [
            each._replace(column=self.of(each.column)) for each in steps.where if self.all_of(each.column)
        ]
        for name, declared in steps.declarations().items():
            if declared.names_columns:
                theirs = dict.fromkeys(each for ours in listed(getattr(steps, name)) for each in self.all_of(ours))
                kept = [each for each in theirs if name not in OPTIONAL_ROLES or self.has(each) or each == EACH_ROW]
                changes[name] = kept if declared.several else next(iter(kept), None)
        for name in ABOUT_ONE_COLUMN:
            changes[name] = [each for entry in getattr(steps, name) for each in self._inherited(entry, name, derived)]
        for name, value in self.options.stated.items():
            if name in ABOUT_ONE_COLUMN:
                own = [_about(entry, name, self._own_name(column_of(entry, name), name)) for entry in value]
                changes[name] += [_chained(entry, changes[name]) for entry in own] if name == "recode" else own
            elif name in Preparation.declarations() and name != "derive":
                changes[name] = value
        return replace(steps, **changes)

    def _own_name(self, name: Hashable, option: str) -> Hashable:
        """The column that a statement about this table means. It may use the first table's name."""
        return self.of(name) if not self.has(name) or (option == "recode" and name in self.replaced) else name

    def _inherited(self, entry: Any, option: str, derived: list[str]) -> list[Any]:
        if (ours := column_of(entry, option)) is None:
            return [entry]
        theirs = self.of(ours)
        if not self.has(theirs) and not any(is_same_name(theirs, name) for name in derived):
            return []
        if not is_same_name(ours, theirs) or self.is_derived(theirs):
            # A word keeps its meaning under another heading. A code or a day number need not.
            if option == "recode":
                entry = Setting(ours, tuple(pair for pair in entry.values if read_cell(pair[0]).kind != "number"))
            elif option == "types" and entry.values != ("categories",):
                return []
        return [_about(entry, option, theirs)]


def _chained(own: Setting, inherited: list[Setting]) -> Setting:
    """A value that is given a word of the first table gets whatever that word was recoded as."""
    first = dict(values_for(inherited, own.column))
    onward = {old: new for old, new in first.items() if isinstance(old, str) and old not in first.values()}
    return own._replace(values=tuple((old, onward.get(new, new)) for old, new in own.values))


def _about(entry: Any, option: str, column: Hashable) -> Any:
    """The entry of an option, about another column."""
    if column_of(entry, option) is None:
        return entry
    return entry._replace(column=column) if isinstance(entry, Setting | Rule) else column
