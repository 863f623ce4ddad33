"""From files to the ADA explorer."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.parallel import OnProgress
from xtile_widget.data.columns import get_column
from xtile_widget.data.events import read_events
from xtile_widget.data.expression import select_features
from xtile_widget.signatures import prognosis_labels
from xtile_widget.signatures.discovery import Findings, run_discovery
from xtile_widget.signatures.fitting.settings import Settings
from xtile_widget.signatures.preparing import prepare_study
from xtile_widget.widgets.app.expression_page import ExpressionPage
from xtile_widget.widgets.common.parts import button, checkbox, on_change, row, set_visible
from xtile_widget.widgets.forms.choices import Choice, first_named
from xtile_widget.widgets.forms.fields import FollowUpFields, RowFields, number_in, required
from xtile_widget.widgets.signature.explorer import SignatureExplorer


class SignaturePage(ExpressionPage):
    def __init__(self, lock: threading.RLock) -> None:
        self.explorer: SignatureExplorer | None = None
        self.source = ipw.Dropdown(options=["a column", "survival"], description="Classes from")
        self.labels = Choice("Class column", on_choose=self._offer_classes)
        self.positive, self.negative = Choice("Predict"), Choice("against", "the other")
        self.follow_up, self.rows = FollowUpFields(), RowFields()
        self.poor_before, self.good_after = (
            ipw.Text(description="Poor: event before"),
            ipw.Text(description="Good: none until"),
        )
        self.event_free = Choice("Event-free time", "the same")
        self.groups = Choice("Patient id", "one sample each")
        self.max_genes = ipw.Text(description="Most genes", placeholder="(any)")
        self.take_logs = checkbox("Raw intensities: floor at 40 and take log2")
        self._by_column = row(self.labels, self.positive, self.negative)
        self._by_survival = row(
            self.follow_up.row, self.follow_up.fill, self.poor_before, self.good_after, self.event_free
        )
        form = ipw.VBox(
            [
                row(self.source, self._by_column, self._by_survival),
                row(
                    self.rows.row,
                    self.groups,
                    self.max_genes,
                    self.take_logs,
                    button("Discover", self.run, primary=True),
                ),
            ]
        )
        super().__init__(lock, "A few genes that tell two classes apart, judged by nested cross-validation.", form)
        on_change(self.source, self._follow_source)
        self._follow_source()

    def open_example(self) -> None:
        super().open_example()
        self.source.index, self.labels.chosen = 0, "outcome"
        self.positive.chosen = "poor"

    def load(self, table: pd.DataFrame) -> None:
        self.follow_up.load(table)
        self.rows.load(table)
        for choice in (self.labels, self.event_free, self.groups):
            choice.offer_columns(table)
        self._offer_classes()

    def run(self) -> None:
        with self._lock, self.task.alert.catching():
            (expression, table), features = self.files.tables(), self.chosen_features()
            most = number_in(self.max_genes)
            settings = Settings(max_genes=int(most) if most is not None and most.is_integer() else most)  # type: ignore[arg-type]
            label, positive = self._labeller()
            outcome = self._outcome_columns()
            choose, groups, take_logs = self.rows.chooser([]), self.groups.chosen, self.take_logs.value

            def work(report: OnProgress) -> Findings:
                subset = choose(table)
                labels = label(subset.table)
                if features is not None:
                    select_features(table, features, outcome)
                study = prepare_study(expression, subset.table, labels, positive, features, groups, take_logs)
                found = run_discovery(study, settings, report)
                return replace(found, subgroup=subset.name)

            self.task.run("Discovering", work, lambda found: self._show(found, table))

    def _labeller(self) -> tuple[Callable[[pd.DataFrame], pd.Series], object]:
        """How to label a table's rows, and the class to predict."""
        if self.source.index:
            limits: dict[str, Any] = {
                "poor_before": number_in(self.poor_before),
                "good_after": number_in(self.good_after),
            }
            if None in limits.values():
                raise InputError("Give both times, in the unit of the time column. The ADA paper uses 5 and 10 years.")
            options = self.follow_up.options() | limits | {"event_free": self.event_free.chosen}
            return lambda table: prognosis_labels(table, **options), "poor"
        name, positive, negative = required(self.labels), self.positive.chosen, self.negative.chosen
        if positive is None:
            raise InputError(f"Under “Predict”, choose the class of {quote(name)} that high scores should predict.")

        def label(table: pd.DataFrame) -> pd.Series:
            column = get_column(table, name, "classes")
            return column if negative is None else column.where(read_events(column, [positive, negative]).values == 1)

        return label, positive

    def _outcome_columns(self) -> list[Hashable]:
        fields = self.follow_up
        choices = (fields.time, fields.fill, fields.event, self.event_free) if self.source.index else (self.labels,)
        return [choice.chosen for choice in choices if choice.chosen is not None]

    def _offer_classes(self) -> None:
        column = first_named(self.files.clinical.table, self.labels.chosen)
        self.positive.offer_values(column)
        self.negative.offer_values(column)
        set_visible(self.negative, len(self.negative.options) > 3)

    def _follow_source(self) -> None:
        set_visible(self._by_column, not self.source.index)
        set_visible(self._by_survival, bool(self.source.index))

    def _show(self, found: Findings, table: pd.DataFrame) -> None:
        if self.explorer is None:
            self.explorer = SignatureExplorer(found, table)
        else:
            self.explorer.load(found, table)
        self.show(self.explorer)
