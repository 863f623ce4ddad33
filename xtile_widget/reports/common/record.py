"""The parts of every report that come from the recipe and the log."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import pandas as pd

from xtile_widget.core.messages import Voice
from xtile_widget.core.options import Options, listed
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.data.preparation import OPERATORS, Rule
from xtile_widget.data.values.formulas import Formula
from xtile_widget.reports.common.document import Part
from xtile_widget.reports.common.references import Bibliography
from xtile_widget.reports.common.remark import IN_EVERY_REPORT, REMARK_NOTE, Covered, remark_table
from xtile_widget.studies.options import Setting
from xtile_widget.work.log import Run

_MOST_LISTED = 12


def methods_sections(paragraphs: Sequence[str], covered: Mapping[int, Covered]) -> dict[str, list[Part | None]]:
    """Methods, just the sources that it cites, and the REMARK checklist with the items that are `covered`."""
    sources = Bibliography()
    *methods, note = map(sources.cite, [*paragraphs, REMARK_NOTE])
    return {
        "Methods": [*methods],
        "References": [*sources.entries()],
        "REMARK checklist": [note, remark_table({**IN_EVERY_REPORT, **covered})],
    }


def preparing_sentences(cohort: Cohort) -> list[str]:
    """What was done to the table before any statistics."""
    options, sentences = cohort.options, [*cohort.prepared.notes, *cohort.outcome.reading_notes]
    if cohort.left_out:
        sentences.append(f"Rows with a missing value ({sum(cohort.left_out.values()):,}) were left out.")
    if options.max_time is not None:
        sentences.append(f"Follow-up was censored at {options.max_time:g} {options.time_unit or 'time units'}.")
    return sentences


def version_sentence() -> str:
    return f"The analysis used xtile-widget {version('xtile-widget')}."


def recipe_table(recipe: Options, unused: Collection[str] = (), **others: object) -> pd.DataFrame:
    """Each option that has a value, by its label."""
    declared = {name: each for name, each in recipe.declarations().items() if name not in unused}
    labelled = {each.label: _as_text(getattr(recipe, name)) for name, each in declared.items()}
    given = {label: str(text) for label, text in (others | labelled).items() if text}
    return pd.DataFrame({"Value": given}).rename_axis("Setting")


def run_lines(runs: Iterable[Run], recipe: Options) -> list[str]:
    """Each run's headline, with whatever set it apart from `recipe`."""
    lines = []
    for run in runs:
        differences = [
            f"{each.label}: {_as_text(getattr(run.recipe, name)) or 'none'}"
            for name, each in run.recipe.declarations().items()
            if hasattr(recipe, name) and getattr(run.recipe, name) != getattr(recipe, name)
        ]
        headline = Voice("report").say(run.result.log_line())
        lines.append(f"{headline} ({'; '.join(differences)})" if differences else headline)
    return lines


def _as_text(value: Any) -> str:
    if isinstance(value, Formula):
        return f"{value.name} = {value.expression}"
    if isinstance(value, Rule):
        return f"{value.column} {OPERATORS[value.operator]} {' or '.join(map(str, value.values))}"
    if isinstance(value, Setting):
        return str(value)
    if isinstance(value, bool):
        return "yes" if value else ""
    if not isinstance(value, tuple):
        return "" if value is None else str(value)
    more = f" and {len(value) - _MOST_LISTED:,} more" if len(value) > _MOST_LISTED else ""
    return ", ".join(map(_as_text, listed(value)[:_MOST_LISTED])) + more
