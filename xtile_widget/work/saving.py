"""Saved work: the recipes, the pin and the log, with stamps of the tables and no patient's row."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from typing import Any, Self

import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Remedy
from xtile_widget.core.options import Options
from xtile_widget.core.saving import FilePath, dump_document, open_document
from xtile_widget.work.log import Call, Recorded, Run
from xtile_widget.work.stamps import Stamp

FORMAT_VERSION = 1

# A saved file is data: it can name these recipes and methods, and nothing else.
_RECIPES = {"cut": "CutRecipe", "screen": "ScreenRecipe", "signature": "SignatureRecipe", "study": "StudyRecipe"}
_METHODS = {"best", "at", "prespecified", "test", "validate", "cross_validate", "bootstrap", "adjust", "continuous"}
_METHODS |= {"compare", "shape", "screen", "replicate", "marker", "study"}
_METHODS |= {"discover", "important_genes", "subgroups", "signature_at", "xtile"}


@dataclass(frozen=True)
class SavedWork:
    """`tables` has a stamp for each role, such as "table" and "expression". `notes` say where the marker came from."""

    recipe: Options
    tables: Mapping[str, Stamp]
    pin: Call | None
    runs: tuple[Run, ...]
    notes: tuple[str, ...] = ()
    horizon: float | None = None

    def check(self, allow_changes: bool, **tables: pd.DataFrame | None) -> None:
        """Refuse tables other than those that the work was done on."""
        for role, stamp in self.tables.items():
            table, name = tables.get(role), quote(stamp.name) if stamp.name else f"the {role}"
            if table is None:
                raise InputError(f"This work needs {name} too.", Remedy(command=f" Give it with --{role}."), asks=role)
            if not allow_changes and (change := stamp.changes(table)):
                raise InputError(
                    f"The {role} is not the one that this work was saved from ({name}): {change}. ",
                    Remedy(
                        "To repeat the work on it, pass changed=True.",
                        "To repeat the work on it, add --changed.",
                        "Add the original file, or repeat the work on this one.",
                    ),
                    asks="changed",
                )

    def second_tables(self, cohorts: Sequence[pd.DataFrame]) -> dict[Stamp, pd.DataFrame]:
        """Which of the log's second cohorts each table is."""
        stamps = list(dict.fromkeys(stamp for run in self.runs for stamp in run.call.stamps))
        found = {stamp: cohort for stamp in stamps for cohort in cohorts if stamp.changes(cohort) is None}
        for cohort in cohorts:
            if not any(cohort is each for each in found.values()):
                change = f": {stamps[-1].changes(cohort)}" if stamps else ""
                raise InputError(f"The second cohort is not one that this work used{change}. Validate on it afresh.")
        return found

    def with_recipe(self, recipe: Options) -> Self:
        """The same work under another spelling of its recipe."""
        runs = tuple(replace(run, recipe=recipe) if run.recipe == self.recipe else run for run in self.runs)
        return replace(self, recipe=recipe, runs=runs)

    def to_json(self) -> str:
        runs = [
            {"recipe": _recipe_fields(run.recipe), "call": _encode(run.call), "result": asdict(Recorded.of(run.result))}
            for run in self.runs
        ]
        tables = {role: stamp.to_dict() for role, stamp in self.tables.items()}
        fields = {"recipe": _recipe_fields(self.recipe), "tables": tables, "pin": _encode(self.pin)}
        return dump_document(
            "work", FORMAT_VERSION, fields | {"notes": self.notes, "horizon": self.horizon, "log": runs}
        )

    @classmethod
    def load(cls, source: FilePath | bytes) -> Self:
        with open_document(source, "work", FORMAT_VERSION) as saved:
            runs = tuple(
                Run(_recipe(run["recipe"]), _decode(run["call"]), Recorded(**run["result"])) for run in saved["log"]
            )
            tables = {role: Stamp.from_dict(stamp) for role, stamp in dict(saved["tables"]).items()}
            notes, horizon = tuple(map(str, saved["notes"])), saved["horizon"] and float(saved["horizon"])
            return cls(_recipe(saved["recipe"]), tables, _decode(saved["pin"]), runs, notes, horizon)


def _recipe_fields(recipe: Options) -> dict[str, Any]:
    """Every option, so that a default can change without changing what was saved."""
    return {"kind": recipe.kind, "options": {name: getattr(recipe, name) for name in recipe.declarations()}}


def _recipe(saved: dict[str, Any]) -> Options:
    return getattr(import_module("xtile_widget.work.recipes"), _RECIPES[saved["kind"]])(**saved["options"])


def _encode(value: Any) -> Any:
    if isinstance(value, Call):
        options = {name: _encode(each) for name, each in value.options}
        return {"method": value.method, "values": list(map(_encode, value.values)), "options": options}
    return value.to_dict() if isinstance(value, Stamp) else value


def _decode(saved: Any) -> Any:
    if not isinstance(saved, dict):
        return saved
    if "method" not in saved:
        return Stamp.from_dict(saved)
    if saved["method"] not in _METHODS or not all(name.isidentifier() for name in saved["options"]):
        raise ValueError(f"it asks for {quote(saved['method'])}, which is no analysis.")
    options = {name: _decode(each) for name, each in saved["options"].items()}
    return Call.of(saved["method"], *map(_decode, saved["values"]), **options)
