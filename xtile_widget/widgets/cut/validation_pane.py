"""The tab that validates cut-points in a split of the cohort or in a second cohort."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import Answer
from xtile_widget.cutpoints.inference.validation import CutPointValidation
from xtile_widget.data.matching.options import SecondTableOptions
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import button, row, set_visible, styled
from xtile_widget.widgets.cut.panes import LogPane, Shown, other_columns
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, first_named
from xtile_widget.widgets.pickers.table import FilePicker
from xtile_widget.widgets.variables.second_cohort import SecondCohortFields
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.fingerprints import TableFingerprint
from xtile_widget.work.log import Call, Run, as_list

_HELP = (
    "Find the cut-points in some patients, and test them once in others. The P value is not valid if you try splits "
    "until one works."
)
_RATIOS = {2 / 3: "2:1", 3 / 4: "3:1", 1 / 3: "1:2"}


class ValidationPane(LogPane):
    """`show_validation` is given each new validation, and None once the controls no longer ask for the one on show.

    `fill_panes` is first given one that was repeated from saved work, together with the analyses of its patients.
    """

    compared = ("cuts", "ratio", "seed", "split", "training", *SecondTableOptions.declarations())

    def __init__(
        self,
        lock: threading.RLock,
        show_validation: Callable[[CutPointValidation | None], object],
        fill_panes: Callable[[CutPointValidation], object],
    ) -> None:
        self._show_validation, self._fill_panes, self._table = show_validation, fill_panes, pd.DataFrame()
        self._fingerprints: dict[SecondTableOptions, TableFingerprint] = {}
        self.ratio = Choice(LABELS["ratio"], "1:1")
        self._offer_ratios(None)
        self.seed = styled(ipw.Text(description="Random seed", placeholder="(none: by follow-up time)"), "xt-wide")
        self.split = Choice("Split by", "a ratio", self._offer_values)
        self.training = Choice(LABELS["training"])
        self.picker = FilePicker(lock, "Second cohort", self._take_file)
        self.matching = SecondCohortFields(Changes(self.follow_controls))
        self._coding = row(button("Validate on this cohort", self.run_on_second_cohort, primary=True))
        self._cross = button("Cross-validate", self.cross_validate)
        splitting = row(self.split, self.ratio, self.seed, self.training)
        splitting.children += (button("Split and validate", self.run, primary=True), self._cross)
        super().__init__(lock, _HELP, splitting, self.picker, self.matching, self._coding)
        self.task.alert.answer_with(SecondTableOptions.declarations(), self._answer)
        self.watch(self.ratio, self.seed, self.split, self.training)

    def calls(self) -> list[Call]:
        """The split, the cross-validation and, if there is a second cohort, the validation in it."""
        pinned = self.shown.cut_points
        count = pinned.option("cuts") or len(pinned.values)
        options: dict[str, Any] = {"split": self.split.chosen, "training": self.training.chosen}
        if self.split.chosen is None:
            seed = self.seed.value.strip()
            options = {"ratio": self.ratio.chosen, "seed": int(seed) if seed.isdecimal() else seed or None}
        # Cut-points that the user selected have seen all these patients, so a split searches for its own.
        calls = [Call.of("validate", cuts=pinned if pinned.method == "prespecified" else count, **options)]
        calls.append(Call.of("cross_validate", cuts=count, seed=0))
        with suppress(InputError):
            calls += [] if self.picker.table is None else [self._second_call()]
        return calls

    def _second_call(self) -> Call:
        """Raises `InputError` while a status of the second cohort has no meaning."""
        pinned, stated, analysis = self.shown.cut_points, self.matching.options(), self._analysis
        second, table = SecondTableOptions(**stated), self.picker.checked_table()
        if second not in self._fingerprints:
            self._fingerprints[second] = TableFingerprint.of_second(table, analysis.recipe, second)
        analysis.log.tables[self._fingerprints[second]] = table
        cuts = pinned.option("cuts") if pinned.method == "best" else pinned
        return Call.of("validate", self._fingerprints[second], cuts=cuts, **stated)

    def run(self) -> None:
        self.ask(self.calls()[0], self._show_validation)

    def cross_validate(self) -> None:
        self.ask(self.calls()[1])

    def run_on_second_cohort(self) -> None:
        with self.task.alert.catching():
            self.ask(self._second_call(), self._show_validation)

    def _answer(self, answer: Answer) -> None:
        with self._lock:
            second = SecondTableOptions(**self.matching.options()).with_answer(answer)
            self.matching.fill(self.picker.checked_table(), second)
            self.follow_controls()
            self.run_on_second_cohort()

    def has_result(self, validation: CutPointValidation) -> bool:
        return any(run.result is validation for run in self.runs)

    def is_asked_for(self, logged: Call) -> bool:
        """Python may have pinned a validation with options that have no control."""
        analysis, selection, _ = self.shown
        return super().is_asked_for(logged) or (bool(selection.validation) and logged == analysis.call_for(selection))

    def show(self, shown: Shown) -> None:
        self._cross.disabled = shown.selection.validation is not None
        super().show(shown)

    def follow_controls(self) -> None:
        if self._is_loading:
            return
        with self._lock:
            analysis, selection, _ = self.shown
            if selection.validation and not super().is_asked_for(analysis.call_for(selection)):
                self._show_validation(None)
            super().follow_controls()

    def fit(self, analysis: Analysis) -> None:
        """The second cohort stays for as long as the first table does."""
        before, self._analysis, self._table = getattr(self, "_analysis", None), analysis, analysis.cohort.prepared.table
        self.split.offer(other_columns(analysis), self.split.chosen)
        self._offer_values()
        if before is None or before.log is not analysis.log:
            self.picker.reset()
            self.matching.clear()
        self._read_second_cohort()
        set_visible(self._cross, analysis.cohort.outcome.is_model_free and not analysis.descriptive)

    def fill(self, run: Run) -> None:
        call, result = run.call, run.result
        if not isinstance(result, CutPointValidation):
            return
        if call.values:
            if self.picker.table is None or call.values[0].changes(self.picker.table) is not None:
                self.picker.use(call.values[0].name or "Second cohort", result.tested.cohort.prepared.whole)
            stated = {name: as_list(value) for name, value in call.options}
            self.matching.fill(self.picker.checked_table(), SecondTableOptions.from_mapping(stated))
            return
        ratio, seed, training = map(call.option, ("ratio", "seed", "training"))
        self._offer_ratios(ratio)
        self.seed.value = "" if seed is None else str(seed)
        self.split.offer(other_columns(self._analysis), call.option("split"))
        self._offer_values(training)

    def _read_second_cohort(self) -> None:
        table, analysis = self.picker.table, self._analysis
        self._fingerprints = {}
        if table is not None:
            self.picker.show_details.value = False
        self.matching.follow(analysis.recipe, analysis.table, table)
        set_visible(self._coding, table is not None)

    def _take_file(self) -> None:
        """A file that reopened work awaits repeats that work. Any other is validated on if its columns match."""
        with self._lock:
            self._read_second_cohort()
            self.follow_controls()
            if self._is_loading or (table := self.picker.table) is None:
                return
            analysis = self._analysis
            if any(each.changes(table) is None for run in analysis.unrepeated_runs for each in run.call.fingerprints):
                self.task.run("Repeating the saved work", partial(analysis.repeat, [table]), self._show_repeated)
            elif self.matching.is_matched:
                self.run_on_second_cohort()

    def _show_repeated(self, runs: list[Run]) -> None:
        if validations := [(run, run.result) for run in runs if isinstance(run.result, CutPointValidation)]:
            run, validation = validations[-1]
            self.fill(run)
            self._fill_panes(validation)
            self._show_validation(validation)
        else:
            self.run_on_second_cohort()  # This shows why the cohort is now refused.

    def _offer_ratios(self, ratio: float | None) -> None:
        labels = _RATIOS if ratio is None or ratio in _RATIOS else _RATIOS | {ratio: f"{ratio:.0%} for training"}
        self.ratio.offer(labels, ratio, labels.__getitem__)

    def _offer_values(self, training: object = None) -> None:
        name = self.split.chosen
        self.training.offer_values(first_named(self._table, name), training or self.training.chosen)
        set_visible(self.training, name is not None)
        for control in (self.ratio, self.seed):
            set_visible(control, name is None)
