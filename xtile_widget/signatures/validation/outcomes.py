"""The outcome of a validation cohort, and how well a score predicts it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.results import format_number
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.follow_up.reading import read_follow_up
from xtile_widget.data.follow_up.suggestions import suggest_unit
from xtile_widget.signatures.labels import check_time, column_labels, read_classes
from xtile_widget.signatures.validation import chance
from xtile_widget.signatures.validation.delong import Figures, estimate_auc
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.signatures.validation.random_genes import Measure
from xtile_widget.survival.accuracy import TOO_FEW, Estimate, auc_at, concordance, weights_at


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of the patients who are `known`. Two classes have no `time`, and their cases have the status of an event."""

    known: Flags
    time: Floats | None
    status: Ints
    horizons: dict[str, float | None]  # By the name of each measure, the headline first.
    reading: str
    notes: tuple[str, ...]

    @classmethod
    def read(cls, cohort: pd.DataFrame, recipe: ValidationRecipe, has_score: Flags) -> Self:
        if recipe.labels is None:
            return cls._of_follow_up(cohort, recipe, has_score)
        labels = column_labels(cohort, recipe.labels, recipe.positive, recipe.negative)
        classes = read_classes(labels.where(has_score), recipe.positive)
        known = ~np.isnan(classes.values)
        status = np.where(classes.values[known] == 1, EVENT, CENSORED).astype(np.int32)
        cases = int((status == EVENT).sum())
        counts = f"{cases:,} {quote(classes.positive)} and {status.size - cases:,} {quote(classes.negative)}"
        notes = (f"{count_of(status.size, 'patient')}: {counts}.", *_left_out(has_score & ~known, "class"))
        reading = f"{labels.name} = {classes.positive} against {classes.negative}"
        return cls(known, None, status, {"AUC": None}, reading, notes)

    @classmethod
    def _of_follow_up(cls, cohort: pd.DataFrame, recipe: ValidationRecipe, has_score: Flags) -> Self:
        follow_up = read_follow_up(cohort, recipe)
        known = has_score & follow_up.is_known & ~np.isnan(follow_up.time)
        time, status = follow_up.time[known], follow_up.status[known]
        events = int((status == EVENT).sum())
        if not events or np.isnan(concordance(time, status, time).value):
            lack = "outlasts an event" if events else "has the event"
            raise InputError(f"No patient of the new cohort {lack}, so the score has nothing to predict.")
        notes = [f"{count_of(status.size, 'patient')}, {count_of(events, 'event')} ({follow_up.reading})."]
        if competing := int((status == COMPETING).sum()):
            notes.append(
                f"{count_of(competing, 'patient')} with a competing event ({follow_up.competing_reading}) counted as "
                "never having the event."
            )
        horizons: dict[str, float | None] = {}
        unit = recipe.time_unit or suggest_unit(cohort, as_spelled(cohort, recipe.time[0]))
        for horizon in recipe.horizons:
            is_past = time <= check_time("horizons", horizon)
            if is_past.all() or not (is_past & (status == EVENT)).any():
                raise InputError(
                    Option("horizons"),
                    f" must lie between the first event, at {time[status == EVENT].min():g}, and the end of follow-up, "
                    f"at {time.max():g}, in the unit of the time column; {horizon:g} does not.",
                    asks="horizons",
                )
            at = " ".join(filter(None, [format_number(horizon, 6), unit]))
            cases, lost = (int((is_past & (status == each)).sum()) for each in (EVENT, CENSORED))
            horizons[f"AUC at {at}"] = horizon
            notes.append(f"By {at}, {cases:,} had the event and {lost:,} were censored, which the AUC allows for.")
        notes += [*_left_out(has_score & ~known, "time or status"), *follow_up.notes]
        return cls(known, time, status, horizons | {"concordance": None}, follow_up.reading, tuple(notes))

    @property
    def headline(self) -> Measure:
        name = next(iter(self.horizons))
        return Measure(name, self.known, lambda scores: self._estimate(name, scores).value)

    def accuracy(self, name: str, scores: Floats) -> Figures:
        """With its 95% interval, and a two-sided P against 0.5."""
        return Figures.against_chance(self._estimate(name, scores), scores)

    def cautions(self) -> list[str]:
        """Why an interval is missing. That depends on the outcome alone, so any score will do."""
        estimates = (self._estimate(name, np.zeros(self.status.size)) for name in self.horizons)
        return [TOO_FEW] if any(estimate.has_too_few for estimate in estimates) else []

    def rocs(self, scores: Floats) -> dict[str, pd.DataFrame]:
        """The curve under which each AUC lies."""
        if self.time is None:
            return {"AUC": _roc(scores, self.status == EVENT, np.ones(scores.size))}
        return {
            name: _roc(scores, (self.time <= at) & (self.status == EVENT), weights_at(self.time, self.status, at))
            for name, at in self.horizons.items()
            if at is not None
        }

    def methods(self) -> list[str]:
        if self.time is None:
            return ["Its AUC has DeLong's interval [DeLong 1988].", chance.METHOD, *self.cautions()]
        sentences = ["Concordance is Harrell's C [Harrell 1982]."]
        if len(self.horizons) > 1:
            sentences.append("AUCs at a time were weighted by the inverse probability of censoring [Blanche 2013].")
        if (self.status == COMPETING).any():
            measures = "the concordance and the AUCs" if len(self.horizons) > 1 else "the concordance"
            sentences.append(f"For {measures}, patients with a competing event counted as never having the event.")
        return [*sentences, chance.METHOD, *self.cautions()]

    def _estimate(self, name: str, scores: Floats) -> Estimate:
        if self.time is None:
            return estimate_auc(scores, self.status == EVENT)
        at = self.horizons[name]
        return concordance(self.time, self.status, scores) if at is None else auc_at(self.time, self.status, scores, at)


def _left_out(is_lacking: Flags, part: str) -> list[str]:
    return [f"Left out {count_of(int(is_lacking.sum()), 'patient')} with no {part}."] if is_lacking.any() else []


def _roc(scores: Floats, is_case: Flags, weights: Floats) -> pd.DataFrame:
    ranks = np.unique(-scores, return_inverse=True)[1]
    false, true = (np.append(0, np.bincount(ranks, weights * side).cumsum()) for side in (~is_case, is_case))
    return pd.DataFrame({"false_positive_rate": false / false[-1], "true_positive_rate": true / true[-1]})
