"""Matching a second cohort to the first: its columns, what its statuses mean, and its unit of time."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.second_cohort import matched_options, needed_columns, transferred_coding
from xtile_widget.data.follow_up.dates import holds_dates
from xtile_widget.data.follow_up.options import MEANINGS
from xtile_widget.data.follow_up.times import read_times
from xtile_widget.data.follow_up.words import read_name
from xtile_widget.data.matching.follow_up import needed_times, unit_of
from xtile_widget.data.matching.options import PREFIX, SecondTableOptions
from xtile_widget.data.matching.questions import about_second_table
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.values.measured import ParsedTable
from xtile_widget.data.vocabulary.follow_up import DAYS_IN
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import dropped_notice, paragraph, row, set_visible, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, first_named
from xtile_widget.widgets.forms.meanings import MeaningMenus
from xtile_widget.widgets.variables.matching import FirstTable, MatchingSheet
from xtile_widget.widgets.variables.rows import ColumnView, Json, summary

_HELP = "Check that each column of the second cohort means what the first one does. Neither file is changed."
_ROW_OPTIONS = ("second_patient", "second_one_row_each", "second_keep_row", "second_order_by")


def first_cohort(options: CutOptions, table: pd.DataFrame) -> FirstTable:
    """`table` is the first table as the user gave it."""
    measured = ParsedTable(table, options, is_draft=True)

    @cache
    def summary_of(name: Hashable) -> Json:
        return ColumnView(table, measured, name).summary if name in measured.table.columns else summary()

    others = replace(options, where=(), start=None).columns  # A second cohort with durations has no start date.
    optional = [rule.column for rule in options.where if rule.column not in others]
    return FirstTable(options, partial(needed_columns, options), summary_of, optional, options.columns)


class SecondCohortFields(ipw.VBox):
    """The menus of the statuses show how the cohort will be read. They enter the request once the user has set any."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._first = changes, pd.DataFrame()
        self._options: CutOptions | None = None
        self._event: Hashable | None = None
        self._about_rows: dict[str, Any] = {}  # Only an answer to a question sets these.
        self.sheet, self.statuses = MatchingSheet(changes), MeaningMenus(changes)
        self.unit = Choice(LABELS["second_time_unit"])
        self.start, self._dropped = Choice(LABELS["second_start"]), ipw.HTML()
        self.blanks = Choice("Fill blank times from", "(none)", self._match_blanks)
        self._statuses = row(ipw.HTML(LABELS["second_event_value"]), self.statuses)
        super().__init__(
            [
                ipw.HTML(paragraph(_HELP, "xt-about")),
                self._dropped,
                self.sheet,
                self._statuses,
                row(self.blanks, self.start, self.unit),
            ]
        )
        set_visible(styled(self, "xt-preview"), False)
        changes.watch(self.unit, self.start)
        self.sheet.listeners.append(self._follow_columns)

    @property
    def is_matched(self) -> bool:
        """Whether every needed column has been found by its name, or was chosen by the user."""
        return not self.sheet.lacking and not self.sheet.suggested

    def follow(self, options: CutOptions | None, first: pd.DataFrame, table: pd.DataFrame | None) -> None:
        """Show the matching of `table` to the first cohort, or nothing while either is missing. Choices are kept."""
        is_shown = options is not None and table is not None
        set_visible(self, is_shown)
        is_known = table is self.sheet.given and options == self._options and first is self._first
        if options is not None and table is not None and not is_known:
            if options.event != getattr(self._options, "event", None):
                self._event = None
            self._options, self._first = options, first
            with self._changes.muted():
                self._dropped.value = dropped_notice(self.sheet.follow(first_cohort(options, first), table))
                self._follow_columns()
        self.sheet.is_open = is_shown

    def clear(self) -> None:
        self.fill(pd.DataFrame(), SecondTableOptions())

    def fill(self, table: pd.DataFrame, second: SecondTableOptions) -> None:
        with self._changes.muted():
            self.sheet.fill(table, second)
            self._about_rows, self._event = {name: getattr(second, name) for name in _ROW_OPTIONS}, None
            self.unit.offer(DAYS_IN, read_name(second.second_time_unit).unit)
            self.start.offer_columns(self.sheet.table, second.second_start)
            self._follow_columns()
            if any((coding := {each: getattr(second, f"{PREFIX}{each}_value") for each in MEANINGS}).values()):
                self.statuses.fill(coding, None)

    def options(self) -> dict[str, Any]:
        """The `second_` options that are not at their defaults. Raises `InputError` while a status has no meaning."""
        with about_second_table():
            statuses = self.statuses.options() if self.statuses.is_edited else {}
        stated: dict[str, Any] = {PREFIX + name: values for name, values in statuses.items()}
        return replace(self._without_statuses(), **stated).arguments()

    def _without_statuses(self) -> SecondTableOptions:
        times = {"second_time_unit": self.unit.chosen, "second_start": self.start.chosen}
        return replace(self.sheet.second, **times, **self._about_rows)

    def _follow_columns(self) -> None:
        options, table = self._options, self.sheet.table
        is_timed = options is not None and bool(options.time)
        set_visible(self._statuses, is_timed)
        if options is None or not is_timed:
            for control in (self.blanks, self.start, self.unit):
                set_visible(control, False)
            return
        matching, times = self.sheet.matching, self._needed_times()
        time, event = (first_named(table, matching.of(name)) for name in (times[0], options.event))
        self.blanks.offer_columns(table, next(iter(matching.all_of(times[0])[1:]), None))
        set_visible(self.blanks, not times[1:] and time is not None and (time.hasnans or holds_dates(time)))
        has_dates = time is not None and holds_dates(time)
        needs_start = has_dates and options.start is None
        self.start.offer_columns(table, self.start.chosen if needs_start else None)
        self.unit.blank = f"{unit}, as in the first table" if (unit := unit_of(options)) else "as in the first table"
        self.unit.offer(DAYS_IN, None if has_dates else self.unit.chosen)
        set_visible(self.start, needs_start)
        set_visible(self.unit, not has_dates)
        is_same_column, self._event = event is not None and event.name == self._event, getattr(event, "name", None)
        if not (is_same_column and self.statuses.keep_for(event, self._times())):
            self.statuses.offer(event)
            self._show_transferred(options)

    def _needed_times(self) -> list[Hashable]:
        assert self._options is not None
        needed = needed_times(self._options, self.sheet.matching, self.sheet.table)
        return [name for name in needed if name in self._options.time]

    def _match_blanks(self) -> None:
        sheet, ours = self.sheet, self._needed_times()[0]
        sheet.matches[ours] = (sheet.matching.of(ours), *listed(self.blanks.chosen))
        sheet.state(sheet.stated)

    def _times(self) -> Any:
        with suppress(InputError):
            assert self._options is not None
            matched = matched_options(self._options, self.sheet.given, self._without_statuses())
            return read_times(ParsedTable(self.sheet.given, matched).table, matched)
        return None

    def _show_transferred(self, options: CutOptions) -> None:
        """The meanings that the analysis will use. If it would ask, the menus are left open."""
        sheet, coding = self.sheet, dict[str, Any]()
        try:
            first = ParsedTable(self._first, Preparation.from_mapping(vars(options))).table
            coding = transferred_coding(
                options, first, sheet.matching.translate(options), sheet.table, SecondTableOptions()
            )
        except InputError:
            self.statuses.clear()
        else:
            self.statuses.fill({each: coding.get(f"{each}_value", ()) for each in MEANINGS}, self._times())
        self.statuses.is_edited = False
