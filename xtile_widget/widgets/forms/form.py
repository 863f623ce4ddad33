"""What every form has: the follow-up, the rules for who is included, and the rarer options."""

from collections.abc import Collection
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.preparation import Preparation
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.follow_up import FollowUpFields
from xtile_widget.widgets.forms.rows import RowFields
from xtile_widget.widgets.guidance.fold import Fold
from xtile_widget.widgets.variables.sheet import VariableSheet
from xtile_widget.widgets.variables.statements import Statements


class Form(ipw.VBox):
    """A form is filled in from a recipe by `load`, and gives a recipe's keyword arguments by `options`."""

    labels_name = Preparation.labels_name

    def __init__(self, changes: Changes) -> None:
        self._changes, self.sheet = changes, VariableSheet(changes)
        self.follow_up, self.rows = FollowUpFields(changes, self.sheet), RowFields(changes, lambda: self.table)
        self.more = Fold("More options")
        self.sheet.listeners.append(self._follow_table)
        super().__init__()

    @property
    def table(self) -> pd.DataFrame:
        """The table whose columns are offered, as the Variables sheet has restated and extended it."""
        return self.sheet.table

    def load(self, table: pd.DataFrame, recipe: Any = None) -> None:
        """Offer a table's columns, with `recipe` filled in, or else with suggestions."""
        with self._changes.together():
            self.sheet.load(table, Statements.of(recipe))
            self.follow_up.load(recipe if recipe and recipe.time else None)
            self.rows.load(recipe)
            self._load(recipe)
        if recipe is not None:
            self.more.open_for(name for name in recipe.arguments() if name not in FollowUpOptions.declarations())

    def keep_for(self, table: pd.DataFrame) -> list[str]:
        """Offer another table, and keep each choice whose columns it has. Returns the statements that it drops."""
        with self._changes.together():
            endpoint, dropped = (self.follow_up.time.chosen, self.follow_up.event.chosen), self.sheet.keep_for(table)
            self.rows.drop_lacking()
            for listener in self.sheet.listeners:
                listener()
            if endpoint != (self.follow_up.time.chosen, self.follow_up.event.chosen):
                self._forget_times()
        return dropped

    def _follow_table(self) -> None:
        self.follow_up.follow_table()
        self.rows.follow_table()
        self._offer_columns()

    def _load(self, recipe: Any) -> None:
        raise NotImplementedError

    def _offer_columns(self) -> None:
        """Offer the present table in the subclass's own controls, which keep their choices."""
        raise NotImplementedError

    def _forget_times(self) -> None:
        """Clear whatever was said about the follow-up of columns that have gone."""
        self.follow_up.withdraw_answers()

    def _table_options(self) -> dict[str, Any]:
        return self.sheet.options(self.labels_name) | self.rows.options()

    def options(self) -> dict[str, Any]:
        """Raises `InputError` while the form is incomplete."""
        raise NotImplementedError

    def statuses(self, are_doubtful: bool) -> dict[str, Any]:
        """The options that say what each status means. If the codes `are_doubtful`, none may be left to a default."""
        return self.follow_up.statuses()

    def clear_statuses(self, roles: Collection[str]) -> None:
        """Leave the user to say what the statuses mean in the tables that have these roles."""
        if "table" in roles:
            self.follow_up.values.clear()

    def reveal(self, error: Exception | None) -> None:
        """Bring up the controls that would settle an error."""
        self.follow_up.reveal(error)
        self.more.reveal(error)
