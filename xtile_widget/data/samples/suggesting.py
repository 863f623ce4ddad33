"""Suggesting which column of a clinical table holds the sample ids of an expression table."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.data.columns import MAX_COLUMNS_SEARCHED, uniquely_named
from xtile_widget.data.follow_up.words import has_stem
from xtile_widget.data.samples.spellings import has_ids, id_texts, normalise_ids
from xtile_widget.data.text import fold_words
from xtile_widget.data.vocabulary.follow_up import ID_ENDINGS, NUMBER_ENDINGS, SAMPLE_STEMS

_MAX_ROWS = 20_000
_MIN_ID_DIGITS = 5  # Shorter numbers may be ages, sizes or times, which match small ids by chance.


def suggest_id(table: pd.DataFrame, expression: pd.DataFrame) -> Hashable | None:
    """Return the column that matches the most ids on either axis of the expression table.

    The result is None if the index matches best, if nothing matches, or if the choice is ambiguous.
    """
    axes = [axis for axis in (expression.index, expression.columns) if has_ids(axis)]
    ids = pd.Index([text for axis in axes for text in id_texts(axis)], dtype=object).unique()
    loose_ids, axis_names = normalise_ids(ids).unique(), {fold_words(str(axis.name)) for axis in axes if axis.name}

    def matches(cells: pd.Index) -> tuple[int, int]:
        texts = id_texts(cells.unique())
        return int(normalise_ids(texts).unique().isin(loose_ids).sum()), int(texts.isin(ids).sum())

    found: dict[Hashable | None, tuple[int, int]] = {None: matches(table.index) if has_ids(table.index) else (0, 0)}
    sample, numbered, counters = table.head(_MAX_ROWS), [], []
    has_other_ids = has_ids(table.index)
    for name in uniquely_named(table)[:MAX_COLUMNS_SEARCHED]:
        cells, heading = sample[name].dropna(), fold_words(str(name))
        numbers = pd.to_numeric(cells.astype(object), errors="coerce").to_numpy(float)
        is_named = heading.endswith(ID_ENDINGS) or has_stem(heading, SAMPLE_STEMS)
        if cells.empty or (numbers > np.floor(numbers)).all():
            continue
        if _counts_rows(numbers):
            counters += [name] if is_named else []
            continue
        if not np.isnan(numbers).any():
            is_long = numbers.min() >= 10 ** (_MIN_ID_DIGITS - 1) and (numbers == np.floor(numbers)).all()
            if not (is_named or is_long or heading in axis_names or heading.endswith(NUMBER_ENDINGS)):
                continue
            numbered.append(name)
        found[name] = matches(pd.Index(cells))
        has_other_ids |= any(found[name]) or (is_named and cells.is_unique)
    # A row counter matches any other numbering from 1 and pairs the patients by position, so it is the last resort.
    if not has_other_ids:
        found |= {name: matches(pd.Index(sample[name].dropna())) for name in counters}
    best = max(found, key=found.__getitem__)
    # Two numeric columns that match equally well would pair different patients, so neither is suggested.
    tied = [name for name in numbered if best in numbered and found[name] == found[best]]
    return None if any(not sample[name].equals(sample[best]) for name in tied) else best


def _counts_rows(numbers: Floats) -> bool:
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())
