"""A second cohort for a screen's hits."""

import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.results import html_table
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.screening.options import ReplicationOptions
from xtile_widget.cutpoints.screening.replication import Replication
from xtile_widget.data.follow_up.second_cohort import without_coding
from xtile_widget.data.follow_up.suggestions import suggest_unit
from xtile_widget.data.matching.options import SecondTableOptions
from xtile_widget.data.matching.questions import refuse_lacking
from xtile_widget.widgets.common.downloads import Files, table_file
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import row, styled
from xtile_widget.widgets.common.second_cohort_page import SecondCohortPage
from xtile_widget.widgets.forms.choices import first_named
from xtile_widget.widgets.forms.declared import DeclaredFields
from xtile_widget.widgets.forms.outcome import OutcomeForm
from xtile_widget.widgets.forms.ticks import Ticks
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.heading import heading_html
from xtile_widget.widgets.variables.matching import FirstTable, MatchingSheet
from xtile_widget.widgets.variables.second_cohort import first_cohort
from xtile_widget.work.base import Request
from xtile_widget.work.fingerprints import Tables
from xtile_widget.work.log import Call, Log
from xtile_widget.work.recipes import ScreenRecipe
from xtile_widget.work.replicating import second_recipe
from xtile_widget.work.screening import Screening

_MOST_ROWS = 1000


class ReplicationPage(SecondCohortPage):
    """The matching fills in the form, which may then differ from the screen in any way.

    `on_result` is called when the screen's log has grown.
    """

    action = "Replicate"
    purpose = "Each hit is found in other patients by its name or its gene, and its cut-points are tested there once."
    form_terms = terms.SCREEN_FORM
    recipe_type = ScreenRecipe

    def __init__(self, lock: threading.RLock, screening: Screening, on_result: Callable[[], object]) -> None:
        super().__init__(lock)
        self._screening, self._on_result = screening, on_result
        self.counted = Ticks(LABELS["event_value"], self.changes)
        self.fields = DeclaredFields(ReplicationOptions, self.changes, *ReplicationOptions.declarations())
        self.form = OutcomeForm(self.changes, last=row(self.counted, *self.fields), shows_limits=False)
        self.rows = styled(ipw.HTML(), "xt-scroll", "xt-replicated")
        self._result = ipw.VBox([self.heading, self.rows, self.export])
        self.matching = MatchingSheet(self.changes, is_editable=False)
        self.lay_out([self.files, self.files_note], self.form, self.files.pickers, self.matching)
        self.matching.listeners.append(self._follow_matches)
        self.changes.listeners.insert(0, self._mirror_form)
        self.form.fields["outcome"].on_choose(self._offer_counted)

    def follow_screen(self, screening: Screening) -> None:
        """Another screen, or the same with other symbols. The second cohort's files stay."""
        before, self._screening = self._screening, screening
        if screening.recipe != before.recipe and self.table is not None:
            self.load(self.table)
        self.changes.announce()

    @property
    def work(self) -> Screening:
        return self._screening

    def tables(self) -> Tables:
        return {**super().tables(), "screen": self._screening.screen}

    def recipe(self) -> ScreenRecipe:
        """The form says all: nothing that it omits is taken from the screen."""
        refuse_lacking(self._unmatched(), self.form.table)
        counted = {} if self.form.is_timed else {"event_value": self.counted.chosen}
        options: dict[str, Any] = self.form.options() | counted | self.files.options()
        return ScreenRecipe(**options)

    def arguments(self) -> dict[str, Any]:
        return self.fields.options()

    def load(self, table: pd.DataFrame, recipe: Any = None) -> None:
        """The form starts from the screen's own choices, in the columns that are matched to them."""
        with self.changes.together():
            if recipe is None:
                self.matching.fill(table, SecondTableOptions())
            self.matching.follow(self._first_table(), table)
            if recipe is None:
                self._follow_matches()
                return
            super().load(table, recipe)
            self._offer_counted(recipe.event_value)
            # The recipe says all, so whatever it does without has been withdrawn.
            self.matching.matches |= dict.fromkeys(self._unmatched(), ())

    def keep_for(self, table: pd.DataFrame) -> list[str]:
        self.matching.follow(self._first_table(), table)
        return super().keep_for(table)

    def _first_table(self) -> FirstTable:
        recipe = self._screening.recipe
        first = first_cohort(recipe, self._screening.screen.source.prepared.whole)
        return first._replace(optional=[*first.optional, *recipe.strata, *recipe.adjust_for])

    def _unmatched(self) -> list[Hashable]:
        """A covariate, a stratum or a subgroup may be withdrawn, but does not vanish because its column is absent."""
        first, matching = self.matching.first, self.matching.matching
        return [name for name in first.optional if matching.all_of(name) and matching.lacking([name], first.steps)]

    def _follow_matches(self) -> None:
        table, stated = self.matching.given, self.matching.second.arguments()
        try:
            recipe = second_recipe(self._screening.screen.source, table, stated)
        except InputError:  # A column is lacking or the statuses may mean something else, which the form then asks.
            recipe = self.matching.matching.translate(replace(self._screening.recipe, features=(), linear=()))
            named = suggest_unit(table, recipe.time[0]) if recipe.time and recipe.start is None else ""
            recipe = replace(without_coding(recipe), time_unit=named or recipe.time_unit)
        super().load(table, recipe)
        self._offer_counted(recipe.event_value)

    def _mirror_form(self) -> None:
        """The matching compares the columns that the form will use."""
        form, recipe, sheet = self.form, self._screening.recipe, self.matching
        if sheet.given is not self.table:
            sheet.is_open = False
            return
        pairs = [(recipe.time[0], form.follow_up.time), (recipe.event, form.follow_up.event)] if recipe.time else []
        pairs += [(getattr(recipe, name), form.fields[name]) for name in ("outcome", "treatment")]
        for ours, menu in pairs:
            if ours is not None and menu.chosen not in (None, sheet.matching.of(ours)):
                sheet.matches[ours] = (menu.chosen,)
        sheet.load(sheet.given, form.sheet.stated)
        sheet.is_open = True

    def is_of_this_page(self, call: Call) -> bool:
        return call.method == "replicate"

    def fill_from(self, table: pd.DataFrame, options: dict[str, Any]) -> None:
        self.fields.load(table, ReplicationOptions.from_mapping(options))
        stated = {name: value for name, value in options.items() if name not in ReplicationOptions.declarations()}
        self.load(table, recipe := second_recipe(self._screening.screen.source, table, stated))
        self.files.fill(recipe)

    def compute(self, request: Request, log: Log, report: OnProgress) -> Replication:
        tables, recipe = request.tables, vars(request.recipe)
        options = {name: recipe[name] for name in (*CutOptions.declarations(), "counts")} | dict(request.arguments)
        cohort = [tables["table"]] if tables["expression"] is None else [tables["expression"], tables["table"]]
        return self._screening.replicate(*cohort, symbols=tables["symbols"], progress=report, **options)

    def show(self, result: Replication, is_reopened: bool) -> ipw.Widget:
        headline, *sentences = result.sentences()
        if result.tested > _MOST_ROWS:
            sentences.append(f"The first {_MOST_ROWS:,} are listed here; the download has all.")
        self.replication, self.matching.suggested = result, set()
        self.heading.value = heading_html(headline, sentences)
        self.rows.value = html_table(result.readable_rows(_MOST_ROWS))
        self.export.refresh()
        self._on_result()
        return self._result

    def downloads(self) -> Files:
        return {"Replication (CSV)": table_file("replication.csv", self.replication.flat_frame)}

    def _offer_counted(self, counted: Iterable[object] = ()) -> None:
        """The value of a yes/no outcome that corresponds to the one that the screen counted."""
        name, outcome = self.form.fields["outcome"].chosen, self._screening.screen.source.outcome
        self.counted.offer(first_named(self.form.table, name) if outcome.is_binary else None, counted)
