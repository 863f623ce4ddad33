"""Dates that SPSS, Stata, SAS and R store as numbers of days, seconds or other periods since an origin."""

import re

import numpy as np

from xtile_widget.core.arrays import Floats

DAY = 86_400
_SAS_DATES = (
    "DATE|DAY|MONTH|YEAR|QTRR?|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MONYY|MONNAME|DOWNAME|JULIAN"
    "|JULDAY|(WEEK|WORD)DAT[EX]|WEEK(DAY|[UVW])|(E|B|IS)8601DA|NLDATE[A-Z]*|EURDF(D[DEN]|DWN|M[NY]|W[DK]X)|MINGUO|NENGO"
)
_SAS_DATETIMES = "DATETIME|(DATE|MDY)AMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(E|B|IS)8601(D[NTXZ]|LX)|NLDATM[A-Z]*|EURDFDT"
_SAS: dict[str, tuple[str, float]] = {
    rf"({_SAS_DATES})[\d.]*": ("1960-01-01", DAY),
    rf"({_SAS_DATETIMES})[\d.]*": ("1960-01-01", 1),
}
# For each kind of file, the display formats that declare a date, with their origin and their unit in seconds.
_FORMATS: dict[str, dict[str, tuple[str, float]]] = {
    "spss": {r"([AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS)[\d.]*": ("1582-10-14", 1)},
    "stata": {"%-?t?d.*": ("1960-01-01", DAY), "%-?tc.*": ("1960-01-01", 0.001)},
    "sas": _SAS,
    "xport": _SAS,
}
_MAX_SECONDS = 10_000 * 366 * DAY


def date_scale(kind: str, display_format: str | None) -> tuple[str, float] | None:
    """Return the origin and the unit in seconds of a variable whose format declares a date, and otherwise None."""
    scales = _FORMATS[kind].items()
    return next((scale for formats, scale in scales if re.fullmatch(formats, display_format or "", re.I)), None)


def to_dates(counts: Floats, origin: str = "1970-01-01", unit: float = 1) -> np.ndarray:
    """Convert counts of `unit` seconds to dates. Numbers that are too large to be dates are returned unchanged."""
    seconds = np.where(np.isfinite(counts), counts, np.nan) * unit
    if (np.abs(seconds) > _MAX_SECONDS).any():
        return counts
    # In nanoseconds, which pandas 2 would choose, the common placeholder 9999-12-31 overflows.
    return np.datetime64(origin, "us") + np.rint(seconds * 1000).astype("timedelta64[ms]")
