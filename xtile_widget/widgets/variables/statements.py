"""What the user has stated on a Variables sheet, and each edit that the sheet can make to it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from xtile_widget.core.arguments import as_typed
from xtile_widget.core.options import Options, declared_as_in
from xtile_widget.core.settings import Setting, is_same_name, values_for
from xtile_widget.data.follow_up.options import CONFIRMATIONS, FollowUpOptions
from xtile_widget.data.preparation import ABOUT_ANY_COLUMN, ABOUT_ONE_COLUMN, Preparation, column_of, labels_option
from xtile_widget.data.text import fold_value, spelling_of
from xtile_widget.data.values.formulas import Formula
from xtile_widget.data.values.rules import COMPARISONS, Rule

ABOUT_FOLLOW_UP = ("confirm", "alive_with_death")
ON_THE_SHEET = ("derive", "labels", *ABOUT_ONE_COLUMN, *ABOUT_ANY_COLUMN, *ABOUT_FOLLOW_UP)


@dataclass(frozen=True, kw_only=True)
class Statements(Preparation):
    labels: tuple[Setting, ...] = labels_option()
    confirm: tuple[str, ...] = declared_as_in(FollowUpOptions, "confirm")
    alive_with_death: str | None = declared_as_in(FollowUpOptions, "alive_with_death")

    @classmethod
    def of(cls, recipe: Options | None) -> Self:
        stated = {name: getattr(recipe, name, None) for name in ON_THE_SHEET}
        return cls.from_mapping(stated | {"labels": getattr(recipe, "given_labels", None)})

    def with_setting(self, option: str, column: Hashable, values: Sequence[Any]) -> Self:
        """No `values` withdraw the setting."""
        others = [each for each in getattr(self, option) if not is_same_name(each.column, column)]
        changes: dict[str, Any] = {option: [*others, Setting(column, tuple(values))] if values else others}
        return replace(self, **changes)

    def with_type(self, column: Hashable, kind: str) -> Self:
        stated = self.with_setting("types", column, [kind] if kind else ())
        return stated if kind == "categories" else stated.with_setting("levels", column, ())

    def with_reading(self, column: Hashable, cell: str, reading: str) -> Self:
        pairs = [pair for pair in values_for(self.recode, column) if spelling_of(pair[0]) != cell]
        if not reading or reading == cell:
            return self.with_setting("recode", column, pairs)
        return self.with_mark(column, cell, False).with_setting(
            "recode", column, [*pairs, (as_typed(cell), as_typed(reading))]
        )

    def with_mark(self, column: Hashable, cell: str, is_missing: bool) -> Self:
        """Mark one of a column's own values as missing, or take the mark off."""
        kept = [
            each
            for each in self.missing
            if not (self.marks(each, column) and fold_value(each.values[0]) == cell.casefold())
        ]
        marked = [Rule(column, "=", (as_typed(cell),))] * is_missing
        return replace(self.with_reading(column, cell, ""), missing=(*kept, *marked))

    @staticmethod
    def marks(entry: Any, column: Hashable) -> bool:
        return isinstance(entry, Rule) and entry.operator == "=" and is_same_name(entry.column, column)

    def missing_text(self, column: Hashable | None) -> str:
        """The missing values of one column, or with None those of every column, as `with_missing` takes them."""
        entries = (each for each in self.missing if _is_about(each, column))
        return "; ".join(
            f"{each.operator.strip('=') and each.operator}{spelling_of(each.values[0])}"
            if isinstance(each, Rule)
            else spelling_of(each)
            for each in entries
        )

    def with_missing(self, column: Hashable | None, texts: Iterable[str]) -> Self:
        entries: list[Any] = [each for each in self.missing if not _is_about(each, column)]
        for text in texts:
            sign = max((sign for sign in ("=", *COMPARISONS) if text.startswith(sign)), key=len, default="")
            value = as_typed(text.removeprefix(sign))
            entries.append(as_typed(text) if column is None else (column, sign or "=", value))
        return replace(self, missing=tuple(entries))

    def with_formula(self, name: Hashable | None, formula: Formula | None) -> Self:
        """Add a formula, or replace or remove the one of that `name`. What was stated about it goes with its name."""
        derive = [formula if each.name == name else each for each in self.derive] if name else [*self.derive, formula]
        stated = replace(self, derive=tuple(filter(None, derive)))
        return stated if name is None or (formula and formula.name == name) else stated.without_columns([name])

    def without_columns(self, names: Sequence[Hashable]) -> Self:
        kept: dict[str, Any] = self.statements_about(
            lambda column: not any(is_same_name(column, name) for name in names)
        )
        return replace(self, **kept)

    @property
    def described_columns(self) -> list[Hashable]:
        entries = self.statements_about(lambda _: True).items()
        named = (column_of(entry, option) for option, each in entries for entry in each)
        return [name for name in dict.fromkeys(named) if name is not None]

    def answers(self) -> dict[str, Self]:
        """A sentence for each answer that has no control of its own, with the statements once it is withdrawn."""
        given: list[tuple[str, str, Any]] = [
            *((f"{name} has no codes for missing values", "real_values", name) for name in self.real_values),
            *((CONFIRMATIONS[word], "confirm", word) for word in self.confirm),
        ]
        found = {
            sentence: self._with(option, [each for each in getattr(self, option) if each != entry])
            for sentence, option, entry in given
        }
        for name in (*ABOUT_ANY_COLUMN, "alive_with_death"):
            if (value := getattr(self, name)) is not None:
                declared = self.declarations()[name]
                found[f"{declared.label} {declared.choices[value] or f'is {value}'}"] = self._with(name, None)
        return {f"{sentence}.": withdrawn for sentence, withdrawn in found.items()}

    def _with(self, option: str, value: Any) -> Self:
        return replace(self, **{option: value})


def _is_about(entry: Any, column: Hashable | None) -> bool:
    return (
        isinstance(entry, Rule) and is_same_name(entry.column, column)
        if column is not None
        else not isinstance(entry, Rule)
    )
