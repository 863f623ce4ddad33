"""Reducing a table to one row for each patient, by merging rows that agree and asking about those that do not."""

import re
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Answer, Message, Option
from xtile_widget.core.settings import is_same_name
from xtile_widget.data.columns import as_floats, as_spelled, get_column, is_real_dtype, read_ordered
from xtile_widget.data.follow_up.dates import holds_dates, read_dates
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.samples.copies import as_levels
from xtile_widget.data.samples.repeats import Repeats, cell_codes, find_repeats, patient_id_columns, tcga_samples
from xtile_widget.data.samples.spellings import has_ids, normals_among_tumours, sample_codes
from xtile_widget.data.values.restating import refuse_unordered
from xtile_widget.data.vocabulary.ids import VISIT_HEADING

_MAX_ORDERS_OFFERED = 3
_RULES = {"first": "first row", "last": "last row", "complete": "first row with the fewest missing values"}
_UNSETTLED = "unsettled_columns"
_CLOCK = r"(?i)[ T](\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?)"


class MergedRows(NamedTuple):
    """A table in which the kept row of each patient has been completed from that patient's other rows."""

    table: pd.DataFrame
    is_kept: Flags
    note: str


def are_normal_tissue(table: pd.DataFrame) -> Flags:
    """Flag the rows whose TCGA barcode marks normal tissue, in a table that also has tumours."""
    samples = tcga_samples(patient_id_columns(table))
    return np.zeros(len(table), bool) if samples is None else normals_among_tumours(samples)


def describe_no_repeats(table: pd.DataFrame, patient: Hashable | None) -> str:
    """Return the note that explains why `one_row_each` excluded no row."""
    if ids := [ids for ids in patient_id_columns(table, patient) if ids.nunique() > 2]:
        return f"No patient has more than one row, {_identified_by(ids[0])}."
    return Message(
        "Every row was kept, since no patient id was found. If a column identifies the patients, name it with ",
        Option("patient"),
        ".",
    )


def find_raw_repeats(table: pd.DataFrame, steps: Preparation) -> Repeats | None:
    """Find the duplicate patients of a table whose outcome has not yet been validated.

    A column that only behaves like an id is asked about, because merging by it might exclude other patients.
    """
    analysed = _analysed_columns(table, steps)
    repeats = find_repeats(table, np.arange(len(table)), steps.patient, raw_outcome(table, steps), analysed)
    if repeats is not None and repeats.is_inferred and repeats.ids is not None:
        raise repeats.question(is_merging=True)
    return repeats


def raw_outcome(table: pd.DataFrame, steps: Preparation) -> Floats:
    """Return each row's follow-up time, outcome or class label as a number, without validating it."""
    outcome = np.full(len(table), np.nan)
    names = [name for role in ("time", "outcome") for name in listed(getattr(steps, role, None))]
    if steps.labels_name != "labels":  # Only for a signature does that option name the classes.
        names += listed(getattr(steps, "labels", None))
    for at in _positions(table, names):
        outcome = np.where(np.isnan(outcome), as_levels(table.iloc[:, at]), outcome)
    return outcome


def merge_rows(table: pd.DataFrame, repeats: Repeats, steps: Preparation) -> MergedRows:
    """Keep one row for each patient, and fill its missing values from the patient's other rows if those agree.

    Only the rows of a TCGA patient's first sample are considered. If a patient's rows disagree in an analysed column
    and `keep_row` does not settle which of them counts, an `InputError` asks.
    """
    patients, samples = repeats.patients, tcga_samples(patient_id_columns(table))
    sample = np.zeros(len(table)) if samples is None else pd.factorize(sample_codes(samples), sort=True)[0]
    considered = _have_least(sample, patients, np.ones(len(table), bool))
    preferred = _preferred_rows(table, patients, considered, steps)
    compared = _compared_columns(table, steps)
    if names := [name for name, column in compared if _agreement(column, patients, preferred)[1].any()]:
        raise _which_row(names, steps, _possible_orders(table, patients, preferred))
    disagrees = np.zeros(patients.max() + 1, bool)
    for _, column in compared:
        disagrees |= _agreement(column, patients, considered)[1]

    is_kept = _have_least(np.arange(len(table)), patients, preferred)
    merged = _completed(table, patients, is_kept, preferred, preferred | (considered & ~disagrees[patients]))
    excluded = count_of(len(table) - disagrees.size, "duplicate row")
    sentences = [f"One row was kept for each patient, {_identified_by(repeats.ids)}, which excluded {excluded}."]
    if blank := int(np.count_nonzero(repeats.codes < 0)):
        sentences.append(f"Each row without an id ({blank:,} in all) was counted as a patient of its own.")
    if not considered.all():
        sentences.append(
            "For each TCGA patient the first sample in barcode order was kept, which is the primary tumour if there "
            "is one."
        )
    if steps.keep_row is not None:
        rule = _describe_rule(steps.keep_row, steps.order_by)
        sentences.append(f"The {rule} was used; the rows of {count_of(disagrees.sum(), 'patient')} disagreed.")
    if not disagrees[np.bincount(patients[considered]) > 1].all():
        sentences.append("Rows that agree were merged, so that a value missing from one row was taken from another.")
    return MergedRows(merged, is_kept, " ".join(sentences))


def refuse_unsettled(table: pd.DataFrame, name: Hashable, steps: Preparation) -> None:
    """Ask which row counts if a column that is used after merging, such as a covariate, differed between the rows."""
    if name in table.attrs.get(_UNSETTLED, ()):
        raise _which_row([name], steps, [])


def _positions(table: pd.DataFrame, names: list[Hashable]) -> list[int]:
    spelled = [as_spelled(table, name) for name in names]
    return [at for name in spelled for at in np.flatnonzero(table.columns.isin([name])).tolist()]


def _identified_by(ids: pd.Series | None) -> str:
    if ids is None:
        return "judging by identical rows"
    return "according to the ids" if ids.name is None else f"according to {quote(ids.name)}"


def _analysed_columns(table: pd.DataFrame, steps: Preparation) -> list[Hashable]:
    names = [name for name, _ in steps.read_as]
    if steps.order_by in names:
        names.remove(steps.order_by)  # It stays if it has a second role, such as the time.
    return [as_spelled(table, name) for name in (*names, *getattr(steps, "features", ()))]


def _compared_columns(table: pd.DataFrame, steps: Preparation) -> list[tuple[Hashable, pd.Series]]:
    """Return the columns in which a patient's rows must agree, with their names."""
    compared = list(table.loc[:, table.columns.isin(_analysed_columns(table, steps))].items())
    if not hasattr(steps, "counts") or table.columns.isin(getattr(steps, "features", ())).any():
        return compared
    # The genes are not listed: they are joined by the sample id, or else they are the table's own numbers.
    if has_ids(table.index):
        return [*compared, (table.index.name or "sample id", pd.Series(table.index.to_flat_index()))]
    return list({**dict(compared), **dict(table.select_dtypes("number").items())}.items())


def _have_least(values: np.ndarray, patients: Ints, among: Flags) -> Flags:
    """Narrow the rows `among` to those with each patient's least value. A blank could be the least, so all remain."""
    least = np.full(patients.max() + 1, np.inf)
    np.minimum.at(least, patients[among], np.where(np.isnan(values), -np.inf, values)[among])
    return np.asarray(among & ((values == least[patients]) | np.isneginf(least[patients])))


def _preferred_rows(table: pd.DataFrame, patients: Ints, among: Flags, steps: Preparation) -> Flags:
    """Flag the rows that `keep_row` selects. Ties and blanks in `order_by` leave a patient with several."""
    if steps.keep_row is None:
        return among
    order = np.arange(len(table), dtype=float)
    if steps.order_by is not None:
        column = get_column(table, steps.order_by, "order of the rows")
        if holds_dates(column):
            order = read_dates([column], steps.date_order)[0] + _time_of_day(column)
        else:
            refuse_unordered(column, "column")
            order = read_ordered(column, "order").values
    if steps.keep_row == "complete":
        blanks = table.iloc[:, _positions(table, steps.columns)].isna().sum(axis=1).to_numpy()
        among = _have_least(blanks, patients, among)
    return _have_least(-order if steps.keep_row == "last" else order, patients, among)


def _time_of_day(dates: pd.Series) -> Floats:
    """As a fraction of a day, and 0 where a date has none."""
    if is_real_dtype(dates.dtype):
        return np.nan_to_num(as_floats(dates)) % 1
    clock = pd.to_datetime(dates.astype(str).str.extract(_CLOCK, expand=False), format="mixed", errors="coerce")
    return np.nan_to_num(((clock - clock.dt.normalize()) / pd.Timedelta(days=1)).to_numpy(float))


def _possible_orders(table: pd.DataFrame, patients: Ints, among: Flags) -> list[Hashable]:
    """Return the columns of dates or visit numbers that differ between the rows of a patient."""
    return [
        name
        for name, column in table.items()
        if _agreement(column, patients, among)[1].any()
        and (holds_dates(column) or (is_real_dtype(column.dtype) and re.search(VISIT_HEADING, str(name))))
    ]


def _describe_rule(keep_row: str, order_by: Hashable | None) -> str:
    return f"{_RULES[keep_row]} {'in the file' if order_by is None else f'by {quote(order_by)}'}"


def _which_row(names: list[Hashable], steps: Preparation, orders: list[Hashable]) -> InputError:
    if steps.order_by is not None and steps.keep_row is None:
        orders = [steps.order_by]
    answers = [
        Answer(f"Use the {_describe_rule(rule, order)}", {"keep_row": rule, "order_by": order})
        for order in orders[:_MAX_ORDERS_OFFERED]
        if steps.keep_row is None or not is_same_name(order, steps.order_by)
        for rule in ("first", "last")
    ]
    if steps.order_by is None:
        answers += [
            Answer(f"Use the {_describe_rule(rule, None)}", {"keep_row": rule}, was_assumed=rule == "complete")
            for rule in _RULES
        ]
    disagreement = f"The rows of one patient disagree in {list_some(map(quote, names), len(names))}"
    if steps.keep_row is None:
        return InputError(f"{disagreement}. Which row counts?", answers=answers)
    return InputError(
        f"{disagreement}, and {quote(steps.order_by)} is tied or blank in those rows. Name another column with ",
        Option("order_by"),
        ", or none for the order of the file.",
        answers=answers,
    )


def _agreement(column: pd.Series, patients: Ints, among: Flags) -> tuple[Ints, Flags]:
    """Return, for each patient, a row that has a value (or -1), and whether the patient's values differ."""
    codes = cell_codes(column, np.arange(len(column)))
    filled = np.flatnonzero((codes >= 0) & among)
    donors = np.full(patients.max() + 1, -1)
    donors[patients[filled]] = filled
    return donors, np.bincount(patients[filled], codes[filled] != codes[donors[patients[filled]]], donors.size) > 0


def _completed(
    table: pd.DataFrame, patients: Ints, is_kept: Flags, preferred: Flags, may_donate: Flags
) -> pd.DataFrame:
    """Fill the blanks of the kept rows with the value on which the rows that `may_donate` agree.

    The `attrs` of the result list the columns in which the `preferred` rows of a patient differ.
    """
    merged, unsettled = table.copy(deep=False), set(table.attrs.get(_UNSETTLED, ()))
    for at, (name, column) in enumerate(table.items()):
        if _agreement(column, patients, preferred)[1].any():
            unsettled.add(name)
        if (is_blank := is_kept & column.isna().to_numpy()).any():
            donors, differs = _agreement(column, patients, may_donate)
            is_filled = is_blank & ((donors >= 0) & ~differs)[patients]
            merged.isetitem(at, column.array.take(np.where(is_filled, donors[patients], np.arange(len(table)))))
    merged.attrs[_UNSETTLED] = tuple(name for name in table.columns if name in unsettled)
    return merged
