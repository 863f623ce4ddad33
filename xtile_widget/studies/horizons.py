"""The times at which a study predicts."""

import numpy as np

from xtile_widget.core.errors import InputError, count_of
from xtile_widget.core.messages import Option
from xtile_widget.core.statuses import EVENT
from xtile_widget.data.follow_up.times import years_in
from xtile_widget.studies.options import StudyOptions
from xtile_widget.studies.sets import Sets

_STILL_FOLLOWED, _FEWEST_FOLLOWED = 0.1, 10


def checked_times(sets: Sets, options: StudyOptions) -> list[float]:
    """By default 1, 3 and 5 years, as far as there are events and a tenth of each set is followed; else the median."""
    sides = [each.patients for each in sets.named.values()]
    for time in options.times:
        if (followed := min(int((patients.response > time).sum()) for patients in sides)) < _FEWEST_FOLLOWED:
            raise InputError(
                Option("times"),
                f" has {time:g}, but a set has only {count_of(followed, 'patient')} followed beyond that, and needs "
                f"{_FEWEST_FOLLOWED}. Choose an earlier time.",
            )
    first = max(float(patients.response[patients.status == EVENT].min()) for patients in sides)
    last = min(float(np.quantile(patients.response, 1 - _STILL_FOLLOWED)) for patients in sides)
    usual = [years_in(options.time_unit, years) for years in (1, 3, 5)]
    middle = float(f"{np.median(sides[0].response[sides[0].status == EVENT]):.2g}")
    return sorted(set(map(float, options.times))) or [time for time in usual if first <= time < last] or [middle]
