"""What every form has: the follow-up, the rules for who is included, and the rarer options."""

from collections.abc import Collection
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.follow_up import FollowUpFields
from xtile_widget.widgets.forms.rows import RowFields
from xtile_widget.widgets.guidance.fold import Fold


class Form(ipw.VBox):
    """A form is filled in from a recipe by `load`, and gives a recipe's keyword arguments by `options`."""

    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self.follow_up, self.rows, self.more = FollowUpFields(changes), RowFields(changes), Fold("More options")
        super().__init__()

    @property
    def table(self) -> pd.DataFrame:
        """The table whose columns are offered. It includes the derived ones."""
        return self.rows.values.table

    def load(self, table: pd.DataFrame, recipe: Any = None) -> None:
        """Offer a table's columns, with `recipe` filled in, or else with suggestions."""
        with self._changes.together():
            self.follow_up.load(table, recipe if recipe and recipe.time else None)
            self.rows.load(table, recipe)
            self._load(recipe)
        if recipe is not None:
            self.more.open_for(name for name in recipe.arguments() if name not in FollowUpOptions.declarations())

    def _load(self, recipe: Any) -> None:
        raise NotImplementedError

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
        self.rows.values.reveal(error)
        self.more.reveal(error)
