"""The parts of every report that come from the recipe and the log."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.errors import list_all
from xtile_widget.core.messages import joined
from xtile_widget.core.settings import Setting
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.data.values.formulas import Formula
from xtile_widget.data.values.rules import Rule
from xtile_widget.reports.common.parts import REPORT, Code, Part
from xtile_widget.reports.common.references import number_citations
from xtile_widget.reports.common.remark import IN_EVERY_REPORT, REMARK_NOTE, Covered, remark_table
from xtile_widget.work.base import Work
from xtile_widget.work.log import Recorded
from xtile_widget.work.recipes import StudyRecipe
from xtile_widget.work.saving import REPEATABLE

_MOST_LISTED = 12


def closing_sections(
    work: Work, paragraphs: Sequence[str], covered: Mapping[int, Covered], code: str
) -> dict[str, list[Part | None]]:
    """The sections with which every report ends. `covered` has the REMARK items that the others answer."""
    (*methods, note), references = number_citations([REPORT.format(text) for text in (*paragraphs, REMARK_NOTE)])
    lines = run_lines(work)
    caution = "No P value is corrected for trying several of these." if len(lines) > 1 else None
    return {
        "Methods": [*methods],
        "References": [*references],
        "REMARK checklist": [note, remark_table({**IN_EVERY_REPORT, **covered})],
        "Everything that was asked": [caution, lines] if lines else [],
        "Settings": [recipe_table(work)],
        "The same in Python": [Code(code)],
    }


def preparing_sentences(cohort: Cohort) -> list[str]:
    """What was done to the table before any statistics."""
    options, sentences = cohort.options, [*cohort.prepared.notes, *cohort.outcome.reading_notes]
    if labelled := [f"{name} denotes {label}" for name in options.columns if (label := cohort.prepared.label_of(name))]:
        sentences.insert(0, f"In this report, {list_all(labelled)}.")
    if cohort.left_out:
        sentences.append(f"Rows with a missing value ({sum(cohort.left_out.values()):,}) were excluded.")
    if options.max_time is not None:
        sentences.append(f"Follow-up was censored at {options.max_time:g} {options.time_unit or 'time units'}.")
    return sentences


def cohort_sentences(first: Cohort, second: Cohort | None) -> list[str]:
    """How the table was prepared or, if a `second` table validated it, how each was."""
    if second is None:
        return preparing_sentences(first)
    cohorts = {"training": preparing_sentences(first), "validation": preparing_sentences(second)}
    return [joined([f"In the {name} cohort:", *sentences]) for name, sentences in cohorts.items() if sentences]


def version_sentence() -> str:
    return f"The analysis used xtile-widget {version('xtile-widget')}."


def recipe_table(work: Work) -> pd.DataFrame:
    """The files, and each option that has a value, by its label."""
    options = {name: each for name, each in work.recipe.declarations().items() if name not in work.unused_options}
    labelled = {"Files": work.files} | {
        each.label: _as_text(getattr(work.recipe, name)) for name, each in options.items()
    }
    return pd.DataFrame({"Value": {label: text for label, text in labelled.items() if text}}).rename_axis("Setting")


def run_lines(work: Work) -> list[str]:
    """The headline of each run in the log, with the options in which its recipe differs from the work's."""
    lines, recipe, runs = [], work.recipe, {run.identity: run for run in work.log}
    for run in runs.values():
        differences = [
            f"{each.label}: {_as_text(getattr(run.recipe, name)) or 'not set'}"
            for name, each in run.recipe.declarations().items()
            if hasattr(recipe, name) and getattr(run.recipe, name) != getattr(recipe, name)
        ]
        headline = REPORT.format(run.result.log_line())
        if isinstance(run.parent, StudyRecipe):
            headline += "; in the patients to whom its study was fitted"
        if run.call.validation and (validation := runs.get(replace(run, call=run.call.validation).identity)):
            headline += f"; as part of “{REPORT.format(Recorded.of(validation.result).line)}”"
        if isinstance(run.result, Recorded) and run.call.method in REPEATABLE and not run.earlier_tables:
            headline += "; as saved, and not repeated"
        lines.append(f"{headline} ({'; '.join(differences)})" if differences else headline)
    return lines


def _as_text(value: Any) -> str:
    if isinstance(value, Formula):
        return f"{value.name} = {value.expression}"
    if isinstance(value, Rule | Setting):
        return str(value)
    if isinstance(value, bool):
        return "yes" if value else ""
    if not isinstance(value, tuple):
        return "" if value is None else str(value)
    more = f" and {len(value) - _MOST_LISTED:,} more" if len(value) > _MOST_LISTED else ""
    return ", ".join(map(_as_text, listed(value)[:_MOST_LISTED])) + more
