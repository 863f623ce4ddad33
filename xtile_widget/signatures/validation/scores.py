"""The AUCs of several scores in a separate cohort, as in the ADA paper's Table 3."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.results import Result, format_estimate, format_number, format_p
from xtile_widget.data.columns import get_column, read_numbers, read_ordered, trim_text
from xtile_widget.data.follow_up.options import TimeColumns
from xtile_widget.data.overlap.check import INDEPENDENCE_ASSUMED
from xtile_widget.signatures.labels import follow_up_options
from xtile_widget.signatures.scoring.origin import refuse_training_scores
from xtile_widget.signatures.scoring.transfer import Transfer
from xtile_widget.signatures.subgroups import list_subgroups
from xtile_widget.signatures.validation.endpoints import BinaryEndpoint, Endpoint, SurvivalEndpoint, metric_methods
from xtile_widget.signatures.validation.joining import join_scores
from xtile_widget.signatures.validation.metrics import Auc, CaseCounts
from xtile_widget.survival.accuracy import FEWEST_FOR_INTERVAL, TOO_FEW

Names = Hashable | Iterable[Hashable]

_COLUMNS = [*CaseCounts._fields, "auc", "lower", "upper", "p"]
_COMPARISON = ["difference", "difference_lower", "difference_upper", "difference_p"]


@dataclass(frozen=True, eq=False, repr=False)
class ScoreValidation(Result):
    """One row for each score, horizon and subgroup. `difference` is the first score's AUC minus the row's.

    `censored` and `competing` count those whose follow-up ended in that way by the horizon.
    """

    section = "Validation"

    table: pd.DataFrame
    notes: tuple[str, ...]
    auc_methods: tuple[str, ...]
    censoring: str | None = None
    """The rule for patients who were censored by a horizon, or None for an outcome with no time."""

    def sentences(self) -> list[str]:
        name, _, everyone = self.table.index[0]
        rows = self.table.xs((name, everyone), level=("score", "subgroup"))
        kind = "weighted for censoring, with" if self.censoring == "weighted" else "given with DeLong's"
        return [
            *(sentence for horizon, row in rows.iterrows() for sentence in self._describe(name, horizon, row)),
            f"Each AUC is {kind} 95% confidence intervals. Directions are prespecified, so an AUC below 0.5 means that "
            "a score predicts in the wrong direction.",
            *self._cautions(),
            *self.notes,
        ]

    def methods(self) -> list[str]:
        paired = (
            ["Paired differences between AUCs were tested with Student's t distribution."]
            if self.table["difference_p"].notna().any()
            else []
        )
        return [*self.auc_methods, *paired, *self._cautions(), INDEPENDENCE_ASSUMED]

    def _cautions(self) -> list[str]:
        fewest = self.table[["cases", "controls"]].min(axis=1)
        return [TOO_FEW] if fewest.between(1, FEWEST_FOR_INTERVAL - 1).any() else []

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame:
        """The AUCs, and under them the patients who have the first score."""
        aucs = self.table[["auc", "lower", "upper"]].apply(lambda row: format_estimate(*row), axis=1)
        first = self.table.loc[self.table.index[0][0]]
        shown = ["cases", "controls", *(["censored"] if self.censoring else [])]
        shown += ["competing"] if first["competing"].any() else []
        names = [*self.table.index.unique("score"), " / ".join(shown).capitalize()]
        counts = [" / ".join(f"{count:,}" for count in row) for row in first[shown].to_numpy()]
        cells = np.vstack([aucs.to_numpy().reshape(-1, len(first)), counts])
        titles = [f"{subgroup}{_at(horizon)}" for horizon, subgroup in first.index]
        return pd.DataFrame(cells, pd.Index(names, name="score", tupleize_cols=False), titles)

    def _describe(self, name: Hashable, horizon: float, row: pd.Series) -> Iterator[str]:
        counts = CaseCounts(*map(int, row[list(CaseCounts._fields)]))
        yield (
            f"AUC of {name}{_at(horizon)}: {format_estimate(row['auc'], row['lower'], row['upper'])}, "
            f"P = {format_p(row['p'])}, in {count_of(counts.cases, 'case')} and {count_of(counts.controls, 'control')}."
        )
        is_weighted = self.censoring == "weighted"
        if counts.censored:
            handling = "Allowed for by weighting" if is_weighted else "Excluded, by the ADA paper's rule"
            yield f"{handling}: {count_of(counts.censored, 'patient')} censored by then."
        if counts.competing:
            handling = "Among the controls" if is_weighted else "Excluded, by the ADA paper's rule"
            yield f"{handling}: {count_of(counts.competing, 'patient')} with a competing event by then."


def validate_scores(
    scores: Transfer | pd.Series | pd.DataFrame,
    table: pd.DataFrame,
    *,
    time: TimeColumns | None = None,
    event: Hashable | None = None,
    horizons: float | Iterable[float] = (),
    censoring: str = "weighted",
    labels: Hashable | None = None,
    positive: object = None,
    higher_is_worse: Names = (),
    lower_is_worse: Names = (),
    by: Names = (),
    patient: Hashable | None = None,
    **reading: Any,
) -> ScoreValidation:
    """Estimate the AUC of each score with its confidence interval, and compare it with that of the first score.

    Parameters
    ----------
    scores : Transfer, Series or DataFrame
        By sample id, for patients who took no part in discovery. High predicts the event. A `Transfer` gives its
        signature and each of its genes.
    table : DataFrame
        Their clinical table.
    time, event : column
        The survival outcome.
    horizons : float or list
        A case has the event by the horizon.
    censoring : {"weighted", "paper"}
        "weighted" weights patients by the inverse probability of censoring, and counts those with a competing event
        as controls. "paper" excludes patients who were censored or had a competing event by the horizon,
        as `horizon_labels` and the ADA paper do.
    labels, positive : column, value
        In place of time and event: two classes, and the one that high scores predict.
    higher_is_worse, lower_is_worse : column or list
        Clinical scores to compare with the others, each in its known direction.
    by : column or list
        Its levels and their crossings are subgroups.
    patient : column, optional
        The patient ids, where another column is mistaken for them.
    **reading
        The options in `help(XTile)` for statuses and dates, such as `event_value` and `start`.

    Returns
    -------
    ScoreValidation
        Its `to_frame()` has a row for each score, horizon and subgroup.

    References
    ----------
    Blanche P et al. Stat Med 2013;32:5381-5397.
    DeLong ER et al. Biometrics 1988;44:837-845.

    Examples
    --------
    >>> scores = found.signature.score(new_expression)
    >>> aucs = xt.signatures.validate_scores(scores, new_clinical, time="years", event="relapse", horizons=5)
    """
    if censoring not in ("weighted", "paper"):
        raise InputError(Option("censoring"), f" is 'weighted' or 'paper', not {quote(censoring)}.")
    frame, cohort, _, notes = join_scores(scores.markers if isinstance(scores, Transfer) else scores, table, patient)
    markers = {name: read_numbers(column, "score") for name, column in frame.items()}
    for names, sign in ((higher_is_worse, 1), (lower_is_worse, -1)):
        markers |= {
            name: sign * read_ordered(get_column(cohort, name, "score"), "score").values for name in listed(names)
        }
    if len(markers) < frame.shape[1] + len(listed(higher_is_worse)) + len(listed(lower_is_worse)):
        raise InputError("Two of the scores have the same name. Give each score once, under its own name.")
    everyone = np.ones(len(cohort), bool)
    if labels is not None and time is None and event is None:
        endpoint: Endpoint = BinaryEndpoint.read(get_column(cohort, labels, "labels"), positive, everyone)
    elif labels is None and time is not None and event is not None and listed(horizons):
        options = follow_up_options(time, event, **reading)
        endpoint = SurvivalEndpoint.read(cohort, options, everyone, listed(horizons), censoring)
    else:
        raise InputError(
            "Give the outcome either as ",
            Option("time"),
            ", ",
            Option("event"),
            " and ",
            Option("horizons"),
            ", or as ",
            Option("labels"),
            ".",
        )
    refuse_training_scores(frame, endpoint.time)
    aucs = {auc.horizon: auc for auc in endpoint.aucs}
    columns = pd.DataFrame({name: get_column(cohort, name, "subgroup") for name in listed(by)}, cohort.index)
    subgroups = list_subgroups(columns)
    keys = product(markers, aucs, subgroups)
    first = next(iter(markers.values()))
    rows = [_measure(markers[name], first, aucs[horizon], subgroups[subgroup]) for name, horizon, subgroup in keys]
    gaps = [(f"{name}", np.isnan(values), "its rows") for name, values in markers.items()]
    gaps += [(f"{name}", trim_text(column).isna().to_numpy(), "its subgroups") for name, column in columns.items()]
    notes = [INDEPENDENCE_ASSUMED, *endpoint.notes, *notes]
    notes += [
        f"{name} is missing for {is_missing.sum():,} of the {len(cohort):,} patients, who are excluded from {place}."
        for name, is_missing, place in gaps
        if is_missing.any()
    ]
    # Levels in the order given, so that .loc sees a sorted index.
    levels = [list(markers), list(aucs), list(subgroups)]
    index = pd.MultiIndex(
        levels, np.indices(list(map(len, levels))).reshape(3, -1), names=["score", "horizon", "subgroup"]
    )
    return ScoreValidation(
        pd.DataFrame(rows, index, _COLUMNS + _COMPARISON),
        tuple(notes),
        tuple(metric_methods(endpoint.aucs)),
        censoring if labels is None else None,
    )


def _measure(scores: Floats, first: Floats, auc: Auc, members: Flags) -> tuple[float, ...]:
    rows = members & ~np.isnan(scores)
    versus = (np.nan,) * 4 if scores is first else auc.difference(first, scores, rows & ~np.isnan(first))
    return *auc.count(rows), *auc.against_chance(scores, rows), *versus


def _at(horizon: float) -> str:
    return "" if np.isnan(horizon) else f" at {format_number(horizon)}"
