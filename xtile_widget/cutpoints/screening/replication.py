"""A screen's hits in a second cohort: the cut-points of each are prespecified, and tested once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.messages import Message, Option, joined
from xtile_widget.core.regression import ratio_interval
from xtile_widget.core.results import Result, format_estimate, format_p
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.overlap import refuse_shared_patients
from xtile_widget.cutpoints.inference.validation import is_reversed
from xtile_widget.cutpoints.screening import transfer
from xtile_widget.cutpoints.screening.both_causes import CAUSE_COLUMNS, cause_figures
from xtile_widget.cutpoints.screening.markers import Markers
from xtile_widget.cutpoints.screening.options import ReplicationOptions
from xtile_widget.cutpoints.screening.screen import Screen, marker_labels, with_flat_cuts
from xtile_widget.cutpoints.screening.significance import FDR, q_values
from xtile_widget.cutpoints.small_sample import FEW_EVENTS, fixed_groups_p
from xtile_widget.data.overlap.check import find_overlap
from xtile_widget.data.overlap.records import PatientRecords
from xtile_widget.data.samples.spellings import id_texts, normalise_ids

FEWEST_IN_A_GROUP = 5
_SHARE_FOR_ONE_SCALE = 0.8
_MARKERS_IN_A_PROFILE = 400
_ROWS_SHOWN = 15


@dataclass(frozen=True, eq=False, repr=False)
class Replication(Result):
    """The tests of a screen's hits in a second cohort.

    `table` has a row for each hit: those that replicate first, then the others by P value, then those not tested.
    """

    section = "Replication"

    table: pd.DataFrame
    effect: str  # The column that compares the high group with the low one.
    effect_name: str
    statistic_name: str
    subject: str
    options: ReplicationOptions
    notes: tuple[str, ...]

    @property
    def tested(self) -> int:
        return int(self.table["p"].count())

    @property
    def replicated(self) -> pd.Index:
        return self.table.index[self.table["replicates"].to_numpy()]

    @property
    def _has_corrected_q(self) -> bool:
        return not self.table["q"].equals(self.table["q_cautious"])

    def sentences(self) -> list[str]:
        table, tested = self.table, self.table[self.table["p"].notna()]
        chosen = f" with q ≤ {self.options.max_q:g}" if self.options.top is None else ": its best, whatever their q"
        reasons = table["skipped"].dropna().value_counts()
        skipped = "; ".join(f"{count:,} ({why.removesuffix('.')})" for why, count in reasons.iloc[:4].items())
        agreeing, opposed = int(tested["agrees"].sum()), int((~tested["agrees"] & (tested["q_cautious"] <= FDR)).sum())
        verdict = "deviance-corrected q, which allows for few events, is" if self._has_corrected_q else "q is"
        features = tested["second_marker"].nunique()
        return [
            f"{len(self.replicated):,} of {count_of(self.tested, 'hit')} tested replicate against {self.subject}",
            f"A hit replicates if its direction agrees and its {verdict} ≤ {FDR} among those tested. "
            f"The direction agrees for {agreeing:,}"
            + (f", and {opposed:,} with such a q have the opposite direction." if opposed else "."),
            f"The screen has {count_of(len(table), 'hit')}{chosen}." + (f" Not tested: {skipped}." if skipped else ""),
            *([f"Those tested share {count_of(features, 'feature')} there."] if features < self.tested else []),
            *self._cause_sentences(),
            self._transfer_sentence(),
            f"Nothing was searched in the second cohort, so the P of each {self.statistic_name} needs no correction "
            f"for its cut-points. Where a group has fewer than {FEW_EVENTS} expected events, it is a Monte Carlo "
            "P value.",
            *self.notes,
        ]

    def log_line(self) -> str:
        asked = ", ".join(f"{name} {value}" for name, value in self.options.arguments().items())
        return f"{self.sentences()[0]} ({asked})" if asked else self.sentences()[0]

    def _cause_sentences(self) -> list[str]:
        if "due_to_competing" not in self.table:
            return []
        count = int((self.table["due_to_competing"].eq(True) & self.table["replicates"]).sum())
        return [f"The competing event may explain the effect of {count:,} of those that replicate."] * (count > 0)

    def _transfer_sentence(self) -> str:
        values = int((self.table["carried_as"][self.table["p"].notna()] == "value").sum())
        by_percentile = (
            "by percentile, so that each group has its share of the screened patients as nearly as ties allow"
        )
        if 0 < values < self.tested:
            return (
                f"The cut-points of {count_of(values, 'hit')} were transferred as values, and the rest {by_percentile}."
            )
        if self.options.carry != "auto":
            why = "That was specified by the analyst."
        elif values:
            why = "The two cohorts are on one scale."
        else:
            why = "The two cohorts do not appear to be on one scale."
        return f"The cut-points were transferred {'as values' if values else by_percentile}. {why}"

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def flat_frame(self) -> pd.DataFrame:
        """For a spreadsheet: a column for each cut-point and each group's size."""
        return with_flat_cuts(self.table, len(self.table["cuts"].dropna().iloc[0])).assign(against=self.subject)

    def readable_frame(self) -> pd.DataFrame:
        return self.readable_rows(_ROWS_SHOWN)

    def readable_rows(self, most: int) -> pd.DataFrame:
        """The first of the hits that were tested, as text."""
        table = self.table.iloc[: min(most, self.tested)]
        pattern = ".4g" if self.effect == "difference" else ".2f"
        estimates = table[[self.effect, "lower", "upper"]].to_numpy().tolist()
        columns = {
            "Replicates": np.where(table["replicates"], "yes", "no"),
            "Direction": np.where(table["agrees"].to_numpy(bool), "agrees", "reversed"),
            **({"Deviance-corrected q": list(map(format_p, table["q_cautious"]))} if self._has_corrected_q else {}),
            "q": list(map(format_p, table["q"])),
            "P": list(map(format_p, table["p"])),
            f"{self.effect_name.capitalize()} (95% CI)": [
                format_estimate(value, low, high, pattern) for value, low, high in estimates
            ],
            "Measured by": list(map(str, table["second_marker"])),
            "Cut-points": [" and ".join(map(str, cuts)) for cuts in table["cuts"]],
            "Patients": [" / ".join(f"{size:,}" for size in sizes) for sizes in table["sizes"]],
        }
        labels = marker_labels(table.index, table.get("symbol"))
        return pd.DataFrame(columns, pd.Index(labels, name="Marker"), dtype=object)


class _MarkerCohorts(NamedTuple):
    """One hit's marker in each cohort."""

    first: Cohort
    second: Cohort


def replicate(
    screen: Screen,
    second: Markers,
    symbols: pd.Index | None,
    options: ReplicationOptions,
    subject: str,
    report: OnProgress,
) -> Replication:
    """Test each hit at its cut-points in a second cohort. `symbols` are those of the second cohort's markers."""
    rows = hit_rows(screen, options)
    partners = _matching_markers(screen, rows, second, symbols)
    if (partners == transfer.ABSENT).all():
        raise _none_found(screen, rows, second, symbols)
    _refuse_shared_patients(screen, second, symbols, rows, partners)
    transfers = _choose_transfers(screen, rows, second, partners, options.carry)
    results = []
    for row, pair in zip(rows.tolist(), _marker_cohorts(screen, rows, second, partners), strict=True):
        report(row / rows.size)
        results.append(
            {"skipped": pair} if isinstance(pair, str) else _test(screen, row, pair, transfers[row], rows.size)
        )
    columns = ["p", "statistic", "effect", "lower", "upper", "cuts", "sizes", "carried_as", "agrees"]
    columns += [*(CAUSE_COLUMNS if second.outcome.competing_reading else ()), "skipped"]
    table = pd.DataFrame(results, screen.table.index[rows], [*columns, "p_corrected"])
    if table["p"].isna().all():
        reasons = table["skipped"][partners != transfer.ABSENT]
        hint = Message(" Try ", Option("carry", "percentile"), ".") if options.carry == "value" else ""
        raise InputError(f"No hit can be tested. For {quote(reasons.index[0])}: {reasons.iloc[0]}", hint)

    table["agrees"] = table["agrees"].astype("boolean")
    table.insert(1, "q", q_values(table["p"].to_numpy()))
    corrected = q_values(table.pop("p_corrected").to_numpy())
    table.insert(2, "q_cautious", corrected)
    table.insert(0, "replicates", table["agrees"].fillna(False).to_numpy(bool) & (corrected <= FDR))
    names = [None if marker == transfer.ABSENT else second.names[marker] for marker in partners.tolist()]
    table.insert(0, "second_marker", np.array(names, object))
    if screen.symbols is not None:
        table.insert(0, "symbol", screen.symbols[rows])
    for name in ("direction", "q"):
        table.insert(table.shape[1] - 1, f"screen_{name}", screen.table[name].to_numpy()[rows])
    outcome = second.outcome
    effect = "hazard_ratio" if outcome.effect_is_ratio else "difference"
    table = table.rename(columns={"effect": effect}).iloc[np.lexsort((table["p"], ~table["replicates"]))]
    notes = (*_differences(screen.source, second), Message("Second cohort: ", joined(second.notes)))
    return Replication(table, effect, outcome.effect_name, outcome.statistic_name, subject, options, notes)


def hit_rows(screen: Screen, options: ReplicationOptions) -> Ints:
    """The rows of the screen's table that are hits. They are always its first rows."""
    count = int((screen.table["q"] <= options.max_q).sum()) if options.top is None else min(options.top, screen.tested)
    if not count:
        least = f" The smallest is {format_p(screen.table['q'].min())}." if screen.tested else ""
        raise InputError(
            f"The screen has no hit to replicate: no marker has q ≤ {options.max_q:g}.{least} To test its best "
            "markers all the same, give their number with ",
            Option("top"),
            ".",
        )
    return np.arange(count)


def _matching_markers(screen: Screen, rows: Ints, second: Markers, symbols: pd.Index | None) -> Ints:
    ours = None if screen.symbols is None else screen.symbols[rows]
    return transfer.match_markers(screen.table.index[rows], ours, second, symbols)


def _none_found(screen: Screen, rows: Ints, second: Markers, symbols: pd.Index | None) -> InputError:
    ours, theirs = (
        list_some(map(quote, labels), len(labels), most=3)
        for labels in ([screen.labels[row] for row in rows], marker_labels(second.names, symbols))
    )
    return InputError(
        f"None of the hits ({ours}) is among the second cohort's features ({theirs}). Each cohort whose features are "
        "probes needs its own table of gene symbols."
    )


def _marker_cohorts(screen: Screen, rows: Ints, second: Markers, partners: Ints) -> Iterator[_MarkerCohorts | str]:
    """For each row, its marker in both cohorts or the reason why it cannot be tested. Markers are read in batches."""
    first = screen.source
    for part in np.array_split(np.arange(rows.size), 1 + rows.size // 200):
        found = part[partners[part] != transfer.ABSENT]
        values = zip(first.read(screen.markers[rows[found]]), second.read(partners[found]), strict=True)
        for row, partner in zip(rows[part].tolist(), partners[part].tolist(), strict=True):
            if partner == transfer.ABSENT:
                has_none = screen.symbols is not None and screen.symbols[row] is None
                yield "It has no single gene symbol." if has_none else "The second cohort does not measure it."
            else:
                yield _read_marker(first, int(screen.markers[row]), second, partner, *next(values))


def _read_marker(
    first: Markers, marker: int, second: Markers, partner: int, ours: Floats, theirs: Floats
) -> _MarkerCohorts | str:
    if partner in second.unreadable:
        return second.unreadable[partner]
    scale, levels = first.scale_of(marker), second.scale_of(partner).levels
    if scale.levels or levels:
        cells = pd.Series(theirs, name=scale.name)
        try:
            theirs = scale.read_prepared(cells.map(dict(levels)) if levels else cells, "")
        except InputError:
            return "Its levels are not those of the first cohort."
    if np.unique(theirs[~np.isnan(theirs)]).size < 2:
        return "It does not vary in the second cohort."
    return _MarkerCohorts(first.cohort_of(ours, scale), second.cohort_of(theirs, scale))


def _refuse_shared_patients(
    screen: Screen, second: Markers, symbols: pd.Index | None, rows: Ints, partners: Ints
) -> None:
    pair = next(
        (each for each in _marker_cohorts(screen, rows, second, partners) if isinstance(each, _MarkerCohorts)), None
    )
    if pair is not None:
        refuse_shared_patients(*pair)
    # Hits are correlated, so markers from the whole screen distinguish patients better.
    spread = np.arange(0, screen.tested, 1 + screen.tested // (5 * _MARKERS_IN_A_PROFILE))[::-1]
    theirs = pd.Series(_matching_markers(screen, spread, second, symbols), spread).drop_duplicates()
    theirs = theirs[theirs != transfer.ABSENT].iloc[:_MARKERS_IN_A_PROFILE]
    ours = screen.source.read(screen.markers[theirs.index])
    overlap = find_overlap(_profile_records(ours), _profile_records(second.read(theirs.to_numpy())))
    if overlap.is_found:
        overlap.refuse(Message("Remove ", second.name_patients(overlap.is_shared), "."))


def _profile_records(values: Floats) -> PatientRecords:
    """`values` is markers x patients."""
    return PatientRecords(pd.RangeIndex(values.shape[1]), expression=pd.DataFrame(values.T))


def _choose_transfers(screen: Screen, rows: Ints, second: Markers, partners: Ints, carry: str) -> list[str]:
    """For each hit, whether its cut-points are transferred by "value" or by "percentile".

    Values need the marker, and most other hits, to have the same distribution in both cohorts, because across platforms
    a few markers do so by chance.
    """
    if carry != "auto":
        return [carry] * rows.size
    names = normalise_ids(id_texts(screen.table.index[rows])), normalise_ids(id_texts(second.names[partners]))
    has_same_name = np.asarray(names[0].str.upper() == names[1].str.upper())
    is_graded, is_alike, is_measured = np.zeros((3, rows.size), bool)
    for row, pair in enumerate(_marker_cohorts(screen, rows, second, partners)):
        if isinstance(pair, _MarkerCohorts):
            is_graded[row] = transfer.has_same_grades(*pair)
            is_measured[row] = not is_graded[row]
            is_alike[row] = is_measured[row] and has_same_name[row] and transfer.has_same_distribution(*pair)
    has_one_scale = is_alike.sum() >= _SHARE_FOR_ONE_SCALE * is_measured.sum()
    return np.where(is_graded | (is_alike & has_one_scale), "value", "percentile").tolist()


def _test(screen: Screen, row: int, pair: _MarkerCohorts, carry: str, hits: int) -> dict[str, Any]:
    scale = pair.first.scale
    found = Grouping(pair.first, tuple(map(scale.to_value, screen.table["cuts"].iat[row])), "search")
    cuts = found.cuts if carry == "value" else transfer.cuts_at_percentiles(screen.table["sizes"].iat[row], pair.second)
    tested = Grouping(pair.second, cuts, "training")
    sizes = tuple(np.bincount(tested.groups, minlength=tested.count).tolist())
    if min(sizes) < FEWEST_IN_A_GROUP:
        why = f"Its cut-points leave fewer than {FEWEST_IN_A_GROUP} patients in a group."
        return {"sizes": sizes, "carried_as": carry, "skipped": why}
    try:
        statistic, degrees = tested.statistic
        if not degrees:
            return {"skipped": "The outcome gives nothing to compare between its groups."}
        agrees = not is_reversed(found, tested)
    except InputError as error:  # The model has no fit in the patients with a value.
        return {"skipped": error.message}
    shown = float(pair.second.criterion.shown(statistic, degrees))
    p = fixed_groups_p(pair.second, tested.groups, statistic, degrees, hits).p
    return {
        "p": p,
        "p_corrected": max(p, pair.second.criterion.asymptotic_p(shown * _deviance_ratio(tested), degrees)),
        "statistic": shown,
        **dict(zip(("effect", "lower", "upper"), _effect(tested), strict=True)),
        "cuts": tuple(map(scale.to_cut, cuts)),
        "sizes": sizes,
        "carried_as": carry,
        "agrees": agrees,
        **(cause_figures(tested) if pair.second.outcome.competing_reading else {}),
    }


def _deviance_ratio(grouping: Grouping) -> float:
    """The Poisson deviance of the groups' events, 2 Σ O log(O/E), over Pearson's Σ (O - E)²/E; at most 1.

    A few extra events in a small group make a score test's P far too small in the tail, which is where q is decided.
    """
    from scipy.special import kl_div

    cohort = grouping.cohort
    if not cohort.outcome.effect_is_ratio or cohort.outcome.tests_interaction:
        return 1.0
    observed, excess = (
        np.bincount(grouping.groups, each) for each in (cohort.criterion.event, cohort.criterion.residual)
    )
    at_risk = observed - excess > 1e-9
    observed, expected = observed[at_risk], (observed - excess)[at_risk]
    pearson = float(np.sum((observed - expected) ** 2 / expected))
    return min(2 * float(kl_div(observed, expected).sum()) / pearson, 1.0) if pearson > 1e-6 else 1.0


def _effect(grouping: Grouping) -> tuple[float, ...]:
    """The effect of the high group against the low group, with its confidence interval."""
    if grouping.cohort.outcome.effect_is_ratio:
        return ratio_interval(*grouping.log_ratios[-1])
    if (table := grouping.effect_table()) is None:  # The groups follow from the covariates.
        return (math.nan,) * 3
    return tuple(float(table[name].iloc[-1]) for name in ("difference", "lower", "upper"))


def _differences(first: Markers, second: Markers) -> list[str]:
    """Sentences on each setting in which the second cohort's test differs from the screen."""

    def described(markers: Markers) -> dict[str, str | None]:
        options = markers.options
        return {
            "The subgroup is": markers.prepared.subgroup,
            "The covariates are": markers.outcome.covariates,
            "The strata are": ", ".join(map(str, options.strata)),
            "The limit on follow-up is": None if options.max_time is None else quote(options.max_time),
            "The outcome is": markers.outcome.subject,
        }

    ours, theirs = described(first), described(second)
    return [
        f"{what} {ours[what] or 'none'} in the screen, and {theirs[what] or 'none'} here."
        for what in ours
        if ours[what] != theirs[what]
    ]
