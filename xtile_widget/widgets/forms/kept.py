"""Comparing a form's choices before and after a change of file, so that the user is told of each that was lost."""

from collections.abc import Iterator
from typing import Any

import ipywidgets as ipw

from xtile_widget.widgets.forms.choices import Choice, as_text
from xtile_widget.widgets.forms.meanings import MeaningMenus
from xtile_widget.widgets.forms.ticks import Ticks

Choices = dict[ipw.Widget, tuple[str, list[Any]]]
"""The label and the chosen items of each control."""


def choices_in(form: ipw.Widget) -> Choices:
    """A control that has no label of its own, or is a further line of a list, takes the label of the one before it."""
    found, label = {}, ""
    for control in _controls(form):
        if isinstance(control, MeaningMenus):
            stated = control.meanings.items() if control.is_edited else ()
            found[control] = label, [f"{value or 'blank'} as {meaning}" for value, meaning in stated]
            continue
        label = control.label_text if control.label_text not in ("", "and", "is", "and of") else label
        chosen = control.chosen if isinstance(control, Ticks) else [control.chosen]
        found[control] = label, [each for each in chosen if each is not None]
    return found


def chosen_columns(choices: Choices) -> list[Any]:
    return [name for control, (_, names) in choices.items() if getattr(control, "has_columns", False) for name in names]


def lost_choices(before: Choices, after: Choices) -> list[str]:
    lost = []
    for control, (label, items) in before.items():
        kept = {as_text(each).casefold() for each in after.get(control, ("", []))[1]}
        lost += [f"{label}: {as_text(each)}" for each in items if as_text(each).casefold() not in kept]
    return lost


def _controls(widget: ipw.Widget) -> Iterator[Any]:
    if isinstance(widget, Choice | Ticks | MeaningMenus):
        yield widget
    else:
        for child in getattr(widget, "children", ()):
            yield from _controls(child)
