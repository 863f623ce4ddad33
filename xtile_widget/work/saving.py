"""Saved work: the recipes, the pin, the log and its splits, with fingerprints of the tables and no patient's row."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn, Self, cast

import pandas as pd

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Hint
from xtile_widget.core.options import Options
from xtile_widget.core.saving import MALFORMED, FilePath, checked_types, dump_document, open_document, write_whole
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.preparation import Preparation
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.work import format_1
from xtile_widget.work.assumed_answers import with_assumed_answers
from xtile_widget.work.fingerprints import Table, TableFingerprint, Tables
from xtile_widget.work.log import Call, Log, Pairs, Recorded, Run
from xtile_widget.work.membership import Membership, storage_order
from xtile_widget.work.recipes import CutRecipe, ScreenRecipe, SignatureRecipe, StudyRecipe
from xtile_widget.work.statuses import RECODE_OR_START_AGAIN, SavedStatuses, signs_of_recoding

FORMAT_VERSION = 3

# A saved file is data: it can name these recipes and methods, and nothing else.
_RECIPES: dict[str, type[Options]] = {
    recipe.kind: recipe for recipe in (CutRecipe, ScreenRecipe, SignatureRecipe, StudyRecipe, ValidationRecipe)
}
REPEATABLE = {
    *("best", "at", "prespecified", "test", "validate", "cross_validate", "bootstrap", "adjust", "continuous"),
    *("compare", "shape", "pairwise", "restricted_means", "replicate", "important_genes", "subgroups"),
}
"""The further analyses, which reopening runs again."""
_METHODS = {*REPEATABLE, "screen", "study", "discover", "validation", "xtile", "marker", "signature_at"}

ONE_OF_A_STUDY = "This is one of a study's"
_EARLIER_TABLE = "on an earlier version of the table"
_TRAINING_SET_UNKNOWN = (
    "This work was saved from one marker of a study, without its training set. All the patients are analysed here, and "
    "the P value is not corrected for the number of markers. For the training set, reopen the study."
)
_FROM_ANOTHER_TABLE = (
    "This marker was taken from a screen, a study or a signature on another table. Its values are analysed as they "
    "stand in this one, and its P value is not corrected for how it was chosen."
)
_GROUPS_HINT = "A screen's marker or a signature's score reopens on the table that the analysis's groups() gives. "
_REPEAT_HINT = Hint(
    "To repeat the work on it, pass changed=True.",
    "To repeat the work on it, add --changed.",
    "Add the original file, or repeat the work on this one.",
)
_NOUNS = {"validation": "second table", "expression": "expression matrix", "symbols": "table of symbols"}


@dataclass(frozen=True)
class SavedWork:
    """`tables` has a fingerprint for each role, such as "expression". `notes` say where the marker came from."""

    recipe: Options
    tables: Mapping[str, TableFingerprint]
    pin: Call | None
    runs: tuple[Run, ...]
    notes: tuple[str, ...] = ()
    horizon: float | None = None
    splits: Mapping[int, str] | None = field(default_factory=dict)  # As loaded, by run. Format 1 has None.
    signature: Signature | None = None  # The one that a validation tested.
    statuses: Mapping[str, SavedStatuses] = field(default_factory=dict)  # By role.
    selected_cuts: tuple[float | str, ...] = ()  # Those of the whole cohort, if the pin is a split with its own.
    is_migrated: bool = True  # False until work of an earlier format has been fitted to its tables.

    def check(self, tables: Tables, allow_changes: bool = False) -> None:
        """Refuse tables other than those that the work was done on, or changed ones whose statuses seem recoded."""
        for role, fingerprint in self.tables.items():
            if tables.get(role) is None:
                name = quote(fingerprint.name) if fingerprint.name else f"the {_NOUNS.get(role, role)}"
                raise InputError(f"This work needs {name} too.", Hint(command=f" Give it with --{role}."), asks=role)
        if allow_changes:
            if signs := self.signs_of_recoding(tables):
                raise InputError(*signs.values(), RECODE_OR_START_AGAIN)
        elif differences := self.differences(tables):
            groups = Hint(python=_GROUPS_HINT if self.notes else "")
            remedy = _REPEAT_HINT if self.has_its_columns(tables) else "Use the original."
            raise InputError(differences, groups, remedy)

    def differences(self, tables: Tables) -> str:
        """A sentence for each table that is not the one that the work was done on."""
        sentences = ""
        for role, fingerprint in self.tables.items():
            with repeating_saved_work():
                change = fingerprint.changes(tables[role])
            if change:
                name = f" ({quote(fingerprint.name)})" if fingerprint.name else ""
                sentences += (
                    f"The {_NOUNS.get(role, role)} is not the one that this work was saved from{name}: {change}. "
                )
        return sentences

    def has_its_columns(self, tables: Tables) -> bool:
        """Whether the work could be repeated. A column that only earlier runs used may have gone."""
        needed = self.recipe.columns
        return all(
            as_spelled(tables[role], name) in tables[role].columns
            for role, fingerprint in self.tables.items()
            for name, _ in fingerprint.columns
            if name in needed
        )

    def signs_of_recoding(self, tables: Tables) -> dict[str, str]:
        changed = {role: tables[role] for role in self.changed_roles(tables)}
        return signs_of_recoding(self.recipe, changed, self.statuses)

    def changed_roles(self, tables: Tables) -> list[str]:
        return [role for role, fingerprint in self.tables.items() if fingerprint.changes(tables[role])]

    def first_run(self, method: str) -> Run | None:
        """The run that started the work, if the log records one for its kind."""
        runs = (run for run in self.runs[::-1] if not run.call.option("within"))
        return next((run for run in runs if (run.recipe, run.call.method) == (self.recipe, method)), None)

    def with_recipe(self, recipe: Options) -> Self:
        """The same work under another spelling of its recipe."""

        def respelled(run: Run) -> Run:
            if run.recipe == self.recipe:
                return replace(run, recipe=recipe)
            if run.parent == self.recipe and isinstance(run.recipe, CutRecipe):
                limits = {name: getattr(run.recipe, name) for name in ("min_group", "min_events")}
                own = replace(cast(ScreenRecipe, recipe).for_marker(run.recipe.marker), **limits)
                return replace(run, recipe=own, parent=recipe)
            return run

        return replace(self, recipe=recipe, runs=tuple(map(respelled, self.runs)))

    def on_tables(self, tables: Tables) -> Self:
        """With each run's training and validation sets, and with a caveat on each result if a table has changed."""
        changed = self.changed_roles(tables)
        work = replace(self, is_migrated=True)
        if not changed and not self.is_migrated:
            own = [run for run in self.runs if run.recipe == self.recipe]
            work = work.with_recipe(with_assumed_answers(self.recipe, tables, own, self.signature))
        work = work if "table" in changed else work._with_splits(tables["table"], tables.get("expression"))
        if changed:
            return work._of_other_patients(_EARLIER_TABLE, _FROM_ANOTHER_TABLE)
        # An earlier release saved a study's marker without the study, and so without its training set.
        is_of_study = any(note.startswith(ONE_OF_A_STUDY) for note in self.notes)
        if is_of_study and not any(run.call.method == "study" for run in self.runs):
            return work._of_other_patients("in the study's training set", _TRAINING_SET_UNKNOWN)
        return work

    def _of_other_patients(self, caveat: str, note: str) -> Self:
        """Each result keeps its text, with a `caveat`. The `note` replaces any about the marker's origin."""
        digest = "".join(fingerprint.digest for fingerprint in self.tables.values())

        def outdated(run: Run) -> Run:
            return replace(run, result=replace(Recorded.of(run.result), caveat=caveat, earlier_tables=digest))

        runs = tuple(run if run.earlier_tables else outdated(run) for run in self.runs)
        return replace(self, runs=runs, notes=(note,) if self.notes else ())

    def _with_splits(self, table: pd.DataFrame, expression: pd.DataFrame | None) -> Self:
        if self.splits is None:
            return self._from_format_1(table, expression)
        if not self.splits:
            return self
        runs, order = list(self.runs), self._storage_order(table)
        for place, split in self.splits.items():
            runs[place] = replace(runs[place], membership=Membership.from_text(split, table, order))
        return replace(self, runs=tuple(runs), splits={})

    def _from_format_1(self, table: pd.DataFrame, expression: pd.DataFrame | None) -> Self:
        """The part of the migration that needs the tables."""
        runs = list(self.runs)
        for place, run in enumerate(self.runs):
            with suppress(InputError):  # An earlier run may name a column that the table has lost since.
                runs[place] = replace(run, membership=format_1.split_of(run, self.recipe, table, expression))
        work = replace(self, runs=tuple(runs), splits={})
        if isinstance(work.recipe, StudyRecipe):
            return work.with_recipe(format_1.with_reference_levels(work.recipe, table, runs))
        return work

    def _storage_order(self, table: pd.DataFrame) -> Ints:
        assert isinstance(self.recipe, Preparation)
        return storage_order(table, [name for name, _ in self.tables["table"].columns], self.recipe)

    def save(self, path: FilePath) -> Path:
        return write_whole(path, self.to_json().encode())

    def to_json(self) -> str:
        runs = list(map(_run_fields, self.runs))
        if memberships := {place: run.membership for place, run in enumerate(self.runs) if run.membership is not None}:
            order = self._storage_order(next(iter(memberships.values())).table)
            for place, membership in memberships.items():
                runs[place]["split"] = membership.to_text(order)
        tables = {role: fingerprint.to_dict() for role, fingerprint in self.tables.items()}
        fields = {"recipe": _recipe_fields(self.recipe), "tables": tables, "pin": _encode(self.pin)}
        if self.signature is not None:
            fields["signature"] = json.loads(self.signature.to_json())
        if self.selected_cuts:
            fields["selected_cuts"] = self.selected_cuts
        if self.statuses:
            fields["statuses"] = {role: asdict(each) for role, each in self.statuses.items()}
        return dump_document(
            "work", FORMAT_VERSION, fields | {"notes": self.notes, "horizon": self.horizon, "log": runs}
        )

    @classmethod
    def load(cls, source: FilePath | bytes) -> Self:
        with open_document(source, "work", FORMAT_VERSION) as saved:
            runs = tuple(map(_run, saved["log"]))
            tables = {
                role: TableFingerprint.from_dict(fingerprint) for role, fingerprint in dict(saved["tables"]).items()
            }
            notes, horizon = tuple(saved["notes"]), saved["horizon"]
            recipe, pin = _recipe(saved["recipe"]), _decode(saved["pin"])
            if saved["version"] == 1:
                recipe, splits = format_1.as_saved(recipe), None
                runs = tuple(format_1.migrated(run, recipe) for run in runs)
            else:
                splits = {place: run["split"] for place, run in enumerate(saved["log"]) if "split" in run}
            if "table" not in tables:
                raise KeyError("table")
            is_validation = isinstance(recipe, ValidationRecipe)
            signature = Signature.load(json.dumps(saved["signature"]).encode()) if is_validation else None
            statuses = {
                role: SavedStatuses(dict(each["counts"]), bool(each["is_atypical"]))
                for role, each in dict(saved.get("statuses", {})).items()
            }
            selected = tuple(saved.get("selected_cuts", ()))
            work = cls(recipe, tables, pin, runs, notes, horizon, splits, signature, statuses, selected)
            return checked_types(replace(work, is_migrated=saved["version"] == FORMAT_VERSION))


@contextmanager
def repeating_saved_work() -> Iterator[None]:
    """A saved option or argument of the wrong shape comes to light only when its analysis is run again."""
    try:
        yield
    except InputError:
        raise
    except MALFORMED as error:
        raise InputError(
            f"The saved work could not be repeated ({error}). If its file was edited, use the original."
        ) from error


def refuse_unused_table(log: Log, table: Table) -> NoReturn:
    if isinstance(table, pd.Series):
        raise InputError("One of the tables of gene symbols is not one that this work used. Omit it.")
    absent = [each for run in log for each in run.call.fingerprints if each not in log.tables]
    change = f": {absent[-1].changes(table)}" if absent else ""
    raise InputError(f"The second cohort is not one that this work used{change}. Analyse it afresh, after reopening.")


def _run(saved: dict[str, Any]) -> Run:
    texts = {name: tuple(saved["result"][name]) for name in ("texts", "method_sentences")}
    result = Recorded(**saved["result"] | texts)
    if result.caveat == _EARLIER_TABLE and not result.earlier_tables:  # An earlier release kept no digest.
        result = replace(result, earlier_tables="unknown")
    if result.table is not None and any(len(row) != len(result.table["columns"]) for row in result.table["data"]):
        raise ValueError("the rows of one of its tables differ in length.")
    result.readable_frame()  # This refuses a table whose parts do not fit together.
    parent = _recipe(saved["parent"]) if "parent" in saved else None
    return Run(_recipe(saved["recipe"]), _decode(saved["call"]), result, parent=parent)


def _run_fields(run: Run) -> dict[str, Any]:
    fields = {
        "recipe": _recipe_fields(run.recipe),
        "call": _encode(run.call),
        "result": asdict(Recorded.of(run.result)),
    }
    return fields if run.parent is None else fields | {"parent": _recipe_fields(run.parent)}


def _recipe_fields(recipe: Options) -> dict[str, Any]:
    """Every option, so that a default can change without changing what was saved."""
    return {"kind": recipe.kind, "options": {name: getattr(recipe, name) for name in recipe.declarations()}}


def _recipe(saved: dict[str, Any]) -> Options:
    return _RECIPES[saved["kind"]](**saved["options"])


def _encode(value: Any) -> Any:
    if isinstance(value, Call):
        options = {name: _encode(each) for name, each in value.options}
        return {"method": value.method, "values": list(map(_encode, value.values)), "options": options}
    if isinstance(value, Pairs):
        return {"pairs": [[key, _encode(each)] for key, each in value]}
    return value.to_dict() if isinstance(value, TableFingerprint) else value


def _decode(saved: Any) -> Any:
    if not isinstance(saved, dict):
        return saved
    if "pairs" in saved:
        return {key: _decode(each) for key, each in saved["pairs"]}
    if "method" not in saved:
        return TableFingerprint.from_dict(saved)
    if saved["method"] not in _METHODS or not all(name.isidentifier() for name in saved["options"]):
        raise ValueError(f"it asks for {quote(saved['method'])}, which is not an analysis.")
    options = {name: _decode(each) for name, each in saved["options"].items()}
    return Call.of(saved["method"], *map(_decode, saved["values"]), **options)
