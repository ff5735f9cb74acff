"""Times of day and lengths of time, as people type them and as spreadsheets save them."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ...errors import TrajFlowError
from ..parsing.columns import plain
from ..parsing.times import clock_hours
from ..parsing.values import numbers, text_of

UNIT_NAMES = {
    0.001: "ms millis milliseconds",
    1: "s sec secs second seconds 秒",
    60: "m min mins minute minutes 分",
    3600: "h hr hrs hour hours 時間 時",
    86400: "d day days 日",
}
UNITS = {name: seconds for seconds, names in UNIT_NAMES.items() for name in names.split()}
LAYOUTS = {"hh:mm": 60, "h:mm": 60, "mm:ss": 1, "hh:mm:ss": np.nan}  # the seconds in the 1 of "0:01"
DASHES = "-~\N{EN DASH}\N{EM DASH}\N{WAVE DASH}\N{MINUS SIGN}"
TIME_OF_DAY = r"(?:午[前後])?\d[\d:.,時分秒H]* *(?:[AP]\.?M\.?)?"
SPAN = rf"(?P<start>{TIME_OF_DAY})(?:(?P<dash> *(?:[{DASHES}]|TO) *)(?P<end>{TIME_OF_DAY}))?"


def tidy(column: pd.Series) -> pd.Series:
    """Upper-case text, numbered from 0, and empty where a cell is missing. "1 day, 1:00" becomes "25:00"."""
    text = (
        column.astype("str").fillna("").reset_index(drop=True).str.normalize("NFKC").str.strip().str.upper()
    )
    text = text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    if (in_days := text.str.contains("DAY")).any():
        clocks = text[in_days].str.replace(r"DAYS?$", "DAYS 0:00:00", regex=True)
        text[in_days] = clocks.str.replace(
            r"^(\d+) DAYS?,? (\d+)(?=:)", lambda found: str(24 * int(found[1]) + int(found[2])), regex=True
        )
    return text


def groups_in(text: pd.Series, pattern: str) -> pd.DataFrame:
    """A column for each named group, empty where it is not matched. pandas' `extract` loops in Python."""
    found = pc.extract_regex(text_of(text), pattern)
    groups = zip(found.type, found.flatten(), strict=True)
    return pd.DataFrame({group.name: cells.fill_null("").to_pandas() for group, cells in groups})


def bracketed(header: str) -> str:
    """What a column's name has in brackets, in lower case."""
    found = re.search(r"[(\[](.*?)[)\]]", unicodedata.normalize("NFKC", header).lower())
    return found[1].strip(" .").removeprefix("in ") if found else ""


def hours_of_day(text: pd.Series) -> np.ndarray:
    """Hours after midnight, up to 48, from tidy text like 9, 9AM, 0900, 09:00 or 9.30 PM; or NaN."""
    codes, rewritten = pd.factorize(text)
    for pattern, replacement in {
        r" *([AP])\.?M\.?$": r" \1M",
        r"^午前(.*)": r"\1 AM",
        r"^午後(.*)": r"\1 PM",
        r"^(\d\d?)(?:H|時|[.,]0+)?( .M)?$": r"\1:00\2",
        r"^(\d\d?)H?(\d\d)( .M)?$": r"\1:\2\3",
        r"^(\d\d)(\d\d)(\d\d)$": r"\1:\2:\3",
        r"^(\d\d?)\.(\d\d .M)$": r"\1:\2",
    }.items():
        rewritten = rewritten.str.replace(pattern, replacement, regex=True)
    return clock_hours(pd.Series(rewritten))[codes]


def hours(column: pd.Series) -> np.ndarray:
    """As `hours_of_day`, for a column that may also hold decimal hours, such as 7.5."""
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    text = tidy(pd.Series(distinct))
    of_day = hours_of_day(text)
    may_be_clock = text.str.fullmatch(r"\d+[.,](15|30|45)")  # as 7.30 is half past seven in much of Europe
    decimal = text.str.fullmatch(r"\d\d?[.,]\d+") & ~may_be_clock
    return np.where(np.isnan(of_day) & decimal, numbers(text), of_day)[codes]


def span_hours(start: pd.Series, end: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Start and end in hours since midnight, both NaN if either is unclear. "4-6 PM" starts at 16."""
    first, last = hours(start), hours(end)
    shares_half = end.str.contains(r"P\.?M") & start.str.fullmatch(r"[1-9][\d:]*")
    first = np.where(shares_half & (first + 12 < last), first + 12, first)
    valid = (first < 48) & (last <= 48) & (last + 24 >= first)
    return np.where(valid, first, np.nan), np.where(valid, last, np.nan)


def spans(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The two ends of text like 7-9 or 07:00-09:00."""
    parts = groups_in(tidy(column), f"^{SPAN}$")
    return span_hours(parts["start"], parts["end"])


def unit_of(header: str) -> str:
    """The unit that a duration's column names, in brackets or as its last word; empty if it names none."""
    unit = bracketed(header) or re.sub("^(duration|所要時間)(in)?", "", plain(header))
    if unit and unit not in UNITS and unit not in LAYOUTS:
        raise TrajFlowError(
            f"{header} is in an unknown unit. Name the column duration (s), duration (min) or duration (h)."
        )
    return unit


def durations(column: pd.Series, unit: str) -> np.ndarray:
    """Seconds, from numbers in `unit` (by default minutes), or from text like "90 s" and "1:30:00"."""
    text = tidy(column)
    seconds = numbers(text) * (np.nan if unit in LAYOUTS else UNITS[unit or "min"])
    if (other := np.isnan(seconds) & (text != "").to_numpy()).any():
        own = text[other].str.lower().str.extract(r"^(\d+(?:\.\d+)?) *(\D+?)\.?$")
        parts = (
            text[other].str.extract(r"^(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$").astype(float).to_numpy()
        )
        two_parts = parts[:, :2] @ [60, 1]  # which only the header can tell for hh:mm or mm:ss
        clock = np.where(np.isnan(parts[:, 2]), two_parts * LAYOUTS.get(unit, np.nan), parts @ [3600, 60, 1])
        seconds[other] = np.fmax(numbers(own[0]) * own[1].map(UNITS).to_numpy(float), clock)
    return seconds
