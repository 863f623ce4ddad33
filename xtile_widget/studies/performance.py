"""The discrimination and the calibration of the score in one set of patients."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import count_of
from xtile_widget.core.results import Result, format_estimate, format_number, format_p
from xtile_widget.core.statuses import CENSORED, EVENT
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.outcomes.competing import Competing
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.studies.score import RiskScore
from xtile_widget.survival.accuracy import TOO_FEW, Estimate, auc_at, concordance

_ENDS = ["lower", "upper"]


class Comparator(NamedTuple):
    """An established predictor, with its own model's score for each patient; NaN where the patient lacks it."""

    name: str
    scores: Floats


def _time_text(time: float, unit: str | None) -> str:
    return f"{format_number(time)} {unit or ''}".strip()


@dataclass(frozen=True, repr=False, eq=False)
class Accuracy(Result):
    """`table` has a row for the C-index, whose `time` is NaN, and one for the time-dependent AUC at each time.

    With a `comparator`, every column describes the `patients` who have a value of it.
    """

    section = "Accuracy"

    table: pd.DataFrame
    set: str
    comparator: str | None
    patients: int
    lacking: int
    concordance_in_all: float
    has_competing: bool
    has_too_few: bool

    @property
    def concordance(self) -> float:
        return float(self.table["estimate"].iloc[0])

    def sentences(self) -> list[str]:
        headline = f"C-index {self.readable_frame().iloc[0, 0]} in the {self.set} set"
        if self.lacking:
            headline += f", among the {count_of(self.patients, 'patient')} whose {self.comparator} is known"
        sentences = [headline if self.set == "validation" else f"{headline}, which is optimistic"]
        sentences.append(
            "The C-index and the AUC are 0.5 by chance and 1 for perfect discrimination. Both describe the continuous "
            "score."
        )
        if self.lacking:
            sentences.append(
                f"Every column excludes the {count_of(self.lacking, 'patient')} with no {self.comparator}. With them, "
                f"the score's C-index is {self.concordance_in_all:.3f}."
            )
        return [*sentences, TOO_FEW] if self.has_too_few else sentences

    def methods(self) -> list[str]:
        competing = ", counting a competing event as no event" if self.has_competing else ""
        sentences = [
            "Discrimination was measured by Harrell's C-index [Harrell 1982] and by the time-dependent AUC "
            f"with inverse probability of censoring weights [Blanche 2013]{competing}."
        ]
        if self.comparator:
            test = ", by paired t tests from the influence functions" if self.set == "validation" else ""
            sentences.append(f"The score was compared with a training model of {self.comparator} alone{test}.")
        return sentences

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame:
        titles = {"": "Score"} | ({"rival_": self.comparator, "difference_": "Difference"} if self.comparator else {})
        frame = pd.DataFrame(index=self.table.index.rename("Measure"))
        for prefix, title in titles.items():
            figures = self.table[[f"{prefix}{name}" for name in ("estimate", *_ENDS)]].to_numpy()
            frame[f"{title} (95% CI)"] = [format_estimate(mid, low, high, ".3f") for mid, low, high in figures]
        if self.comparator and self.set == "validation":
            frame["P"] = self.table["p"].map(format_p)
        return frame.rename(index={"Concordance": "C-index"})


def accuracy(
    patients: Patients, scores: Floats, model: RiskScore, comparator: Comparator | None, name: str
) -> Accuracy:
    def measures(chosen: np.ndarray, predictor: Floats) -> list[Estimate]:
        status = patients.status[chosen]
        if not model.is_incidence:  # Under the cause-specific hazard a competing event is censored.
            status = np.where(status == EVENT, EVENT, CENSORED)
        known = patients.response[chosen], status, predictor[chosen]
        return [concordance(*known), *(auc_at(*known, time) for time, _ in model.baseline)]

    def columns(prefix: str, estimates: list[Estimate], intervals: Iterable[tuple[float, float]]) -> pd.DataFrame:
        rows = [(each.value, each.error, *ends) for each, ends in zip(estimates, intervals, strict=True)]
        return pd.DataFrame(rows, columns=["estimate", "error", *_ENDS]).add_prefix(prefix)

    everyone = np.ones(scores.size, bool)
    has = everyone if comparator is None else ~np.isnan(comparator.scores)
    times, own = [time for time, _ in model.baseline], measures(has, scores)
    table = columns("", own, map(Estimate.interval, own)).assign(time=[math.nan, *times])
    gains: list[Estimate] = []
    if comparator is not None:
        theirs = measures(has, comparator.scores)
        gains = [ours.minus(other) for ours, other in zip(own, theirs, strict=True)]
        table = table.join(columns("rival_", theirs, map(Estimate.interval, theirs)))
        table = table.join(columns("difference_", gains, map(Estimate.difference_interval, gains)))
        table["p"] = [gain.p if name == "validation" else math.nan for gain in gains]
    table.index = pd.Index(
        ["Concordance", *(f"AUC at {_time_text(time, model.time_unit)}" for time in times)], name="measure"
    )
    has_too_few = any(each.has_too_few for each in (*own, *gains))
    counts, in_all = (int(has.sum()), int((~has).sum())), (own if has.all() else measures(everyone, scores))[0].value
    return Accuracy(table, name, comparator and comparator.name, *counts, in_all, model.is_incidence, has_too_few)


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Result):
    """For each risk group and time: the mean prediction, and the observed probability with its confidence interval."""

    section = "Predicted and observed"

    table: pd.DataFrame
    set: str
    quantity: str
    time_unit: str | None

    def sentences(self) -> list[str]:
        headline = f"Predicted and observed {self.quantity} in the {self.set} set"
        specific = "Competing events count as censored, so this is not the proportion of the patients who are alive."
        headline += "" if self.set == "validation" else ", to which the model was fitted"
        return [headline, specific] if self.quantity == Competing.predicted_quantity else [headline]

    def methods(self) -> list[str]:
        return [f"In each risk group, the model's mean predicted {self.quantity} was compared with the observed."]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame:
        rows = [
            {
                "Risk group": row.Index[0],
                "At": _time_text(row.Index[1], self.time_unit),
                "At risk": f"{row.at_risk:,}",
                "Predicted": format_estimate(row.predicted, math.nan, math.nan, ".1%"),
                "Observed (95% CI)": format_estimate(row.observed, row.lower, row.upper, ".1%"),
            }
            for row in self.table.itertuples()
        ]
        return pd.DataFrame(rows).set_index("Risk group")


def calibration(grouping: Grouping, model: RiskScore, name: str) -> Calibration:
    rows = {}
    for group, title in enumerate(grouping.names):
        scores, curve = grouping.cohort.marker[grouping.groups == group], grouping.curves[group].curve
        for time, hazard in model.baseline if scores.size else ():
            rows[title, time] = (
                model.probability(scores, hazard).mean(),
                *curve.at(time),
                curve.at_risk_at(np.array([time]))[0],
            )
    index = pd.MultiIndex.from_tuples(rows, names=["group", "time"])
    table = pd.DataFrame(list(rows.values()), index, ["predicted", "observed", *_ENDS, "at_risk"])
    return Calibration(table, name, model.quantity, model.time_unit)
