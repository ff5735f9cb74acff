"""Times as people write them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property, partial
from typing import NamedTuple

import dateutil.parser
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import Option, TrajFlowError
from .even_sample import EvenSample
from .table import head
from .values import floats, matches, numbers, text_of, tidied

DAY = 86_400
EARLIEST, LATEST = -2.2e9, 7.2e9  # about 1900 and 2200
SPREADSHEET_1970 = 25_569
CLOCK = (
    r"(?P<hour>\d\d?)[:時](?P<minute>\d\d?)分?(?::?(?P<second>\d\d?(?:[.,]\d+)?)秒?)? *(?P<half>(?:[AP]M)?)"
)
DATE_AND_CLOCK = rf"^(?P<date>.*?)[T _,]*{CLOCK} *(?P<zone>.*)$"


Column = Callable[[], Iterable[pd.Series]]  # goes through all of its chunks, each time it is called
ZoneReader = Callable[[str], float | None]  # a zone's seconds ahead of UTC; NaN if unknown, None to ignore it


class Times(NamedTuple):
    seconds: np.ndarray  # since 1970, to the microsecond; NaN where unreadable
    zoneless: np.ndarray  # where they are a wall clock's reading, not yet UTC


class TimeReader:
    """Reads any chunk of a column in the way that the whole column calls for."""

    def __init__(
        self, column: Column, date_order: str | None = None, zones: ZoneReader | None = None
    ) -> None:
        self._column, self._zones = column, zones or (lambda _: np.nan)
        self._orders = [date_order] if date_order else ["dmy", "mdy", "ymd"]
        self._readings: dict[str, list[float]] = {}  # of each date so far, in each order

    def __call__(self, chunk: pd.Series) -> Times:
        seconds, zoneless = self._parse(chunk)
        seconds = np.where((seconds > EARLIEST) & (seconds < LATEST), seconds, np.nan)
        return Times(seconds, np.broadcast_to(zoneless, seconds.shape))

    def _parse(self, chunk: pd.Series) -> tuple[np.ndarray, np.ndarray | bool]:
        if pd.api.types.is_datetime64_any_dtype(chunk):
            return _from_timestamps(pa.array(chunk))
        if self._from_numbers:
            values = numbers(chunk)
            seconds, zoneless = self._from_numbers(_positive(values))
            if pd.api.types.is_numeric_dtype(chunk) or not (are_text := np.isnan(values)).any():
                return seconds, zoneless
            flags = np.full(len(seconds), zoneless)  # a few rows may come from a system that writes text
            seconds[are_text], flags[are_text] = self._parse_text(text_of(chunk[are_text]))
            return seconds, flags
        seconds, stated_none = self._parse_text(text := text_of(chunk))
        if (unread := np.isnan(seconds)).any():  # or from one that writes epoch times
            values = _positive(floats(text.filter(unread)))
            seconds[unread] = _from_epoch(values, pd.Series(seconds).median())[0]
            stated_none = stated_none & ~unread
        return seconds, stated_none

    def _parse_text(self, text: pa.Array) -> tuple[np.ndarray, np.ndarray | bool]:
        for iso in (pa.timestamp("ns", "UTC"), pa.timestamp("ns")):
            with suppress(pa.ArrowInvalid):
                text[:10].cast(iso)  # a failing cast of the whole column is slow
                return _from_timestamps(text.cast(iso))
        return _from_text(text, self._days, self._zones)

    @cached_property
    def _from_numbers(self) -> Callable[[np.ndarray], tuple[np.ndarray, bool]] | None:
        """How to read the column's numbers, if it is mostly numbers."""
        sample = EvenSample()
        for chunk in self._column():
            is_number = pd.api.types.is_numeric_dtype(chunk)
            sample.add(chunk, numbers(chunk) > 0 if is_number else matches(text_of(chunk), "[1-9]"))
        if not pd.api.types.is_numeric_dtype(sample.values):
            few = text_of(sample.values.iloc[:: len(sample.values) // 200 + 1])
            if np.isfinite(floats(few)).sum() <= matches(few, r"\d").sum() / 2:
                return None
        return _number_reader(_positive(numbers(sample.values)))

    def _days(self, dates: list[str]) -> np.ndarray:
        self._learn(dates)
        try:
            days = _in_one_order(self._readings, self._orders)
        except TrajFlowError:  # a later date may settle it
            for chunk in self._column():
                self._learn(_split(text_of(chunk))[1].dictionary.to_pylist())
            days = _in_one_order(self._readings, self._orders)
        return np.array([days.get(text, np.nan) for text in dates])

    def _learn(self, dates: list[str]) -> None:
        for text in dates:
            if text not in self._readings:
                days = [_day(text, order) for order in self._orders]
                if not np.isnan(days).all():
                    self._readings[text] = days


def parse_times(column: pd.Series, date_order: str | None = None) -> Times:
    return TimeReader(lambda: [column], date_order)(column)


def clock_hours(column: pd.Series) -> np.ndarray:
    """Hours since midnight, from text like 08:30 or 8:30 PM."""
    return _clock_seconds(*pc.extract_regex(tidied(text_of(column)), f"^{CLOCK}$").flatten()) / 3600


def are_clocks(column: pd.Series) -> bool:
    """Whether these are mostly times of day with no date, such as 08:30 or 083000."""
    text = tidied(text_of(_trimmed(column)))
    return matches(text, r"^(\d\d?[:時]\d.*|\d{1,6}([.,]\d+)?)$").sum() > matches(text, ".").sum() / 2


def date_joiner(column: Column) -> Callable[[pd.Series, pd.Series], pd.Series]:
    """Joins chunks of a column of clock times to their dates. Times that hold dates stay as they are."""
    sample = head((chunk.dropna() for chunk in column()), 200)
    if not are_clocks(sample):
        return lambda clocks, _: clocks
    lacks_seconds = all(_trimmed(chunk).str.fullmatch(r"\d{1,4}|").all() for chunk in column())

    def join(clocks: pd.Series, dates: pd.Series) -> pd.Series:
        clocks = _trimmed(clocks) + "00" if lacks_seconds else _trimmed(clocks)
        if not matches(tidied(text_of(sample)), "[:時]").any():  # HHMMSS, perhaps with its first zeros lost
            padded = ("00000" + clocks).where(clocks != "")
            clocks = padded.str.replace(r"^0*(\d\d)(\d\d)(\d\d([.,]\d+)?)$", r"\1:\2:\3", regex=True)
        return _trimmed(dates).str.replace(r"[T ]0?0:00.*$", "", regex=True) + " " + clocks

    return join


def _trimmed(column: pd.Series) -> pd.Series:
    text = column.astype("str").str.strip()
    return text.str.removeprefix("0 days ") if column.dtype.kind == "m" else text  # as databases give a TIME


def _from_timestamps(stamps: pa.Array) -> tuple[np.ndarray, bool]:
    if stamps.type.unit == "ns":
        stamps = pc.round_temporal(stamps.cast(pa.timestamp("ns")), unit="microsecond").cast(stamps.type)
    microseconds = stamps.cast(pa.timestamp("us", stamps.type.tz)).cast(pa.int64())
    return microseconds.to_numpy(zero_copy_only=False) / 1e6, stamps.type.tz is None


def _positive(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values) & (values > 0), values, np.nan)  # loggers write 0 for no time


def _number_reader(sample: np.ndarray) -> Callable[[np.ndarray], tuple[np.ndarray, bool]]:
    known = sample[~np.isnan(sample)]
    typical = np.quantile(known, 0.5, method="lower") if len(known) else 0
    for digits, layout in ((12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
        if 1950 < typical / 10 ** (digits - 4) < 2100:
            return partial(_from_digits, layout=layout)
    if not np.isnan(seconds := _from_epoch(np.array([typical]), np.nan)[0][0]):
        return partial(_from_epoch, typical=seconds)
    # Spreadsheets count days. Seconds of the day are as large, but their steps are far wider.
    steps = np.diff(np.unique(known))
    if 30_000 < typical < 70_000 and (known % 1).any() and (not len(steps) or np.median(steps) < 0.05):
        return lambda values: (np.round((values - SPREADSHEET_1970) * DAY, 3), True)
    return lambda values: (np.full(len(values), np.nan), False)


def _from_digits(values: np.ndarray, layout: str) -> tuple[np.ndarray, bool]:
    text = pa.array(values, from_pandas=True).cast(pa.int64(), safe=False).cast(pa.string())
    return _from_timestamps(pc.strptime(text, layout, "us", error_is_null=True))


def _from_epoch(values: np.ndarray, typical: float) -> tuple[np.ndarray, bool]:
    """Seconds, milliseconds, microseconds or nanoseconds: each value's size tells which.

    A value that lies decades from the `typical` seconds is no time, but perhaps a count since switching on.
    """
    per_second = np.array([1, 1e3, 1e6, 1e9])[np.searchsorted([1e11, 1e14, 1e17], values)]
    seconds = np.round(values * (1e6 / per_second)) / 1e6
    is_time = (seconds > 1e8) & (seconds < LATEST) & ~(np.abs(seconds - typical) > 20 * 365 * DAY)
    return np.where(is_time, seconds, np.nan), False


def _split(text: pa.Array) -> tuple[np.ndarray, pa.DictionaryArray, list[pa.Array], pa.DictionaryArray]:
    """Which of the distinct texts each row has, and their dates, clocks and zones."""
    distinct = text.fill_null("").dictionary_encode()
    text = pc.replace_substring_regex(
        tidied(distinct.dictionary), r"^(\d{8})[T _](\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4"
    )
    text = pc.replace_substring_regex(  # as in Tue May 14 08:00:00 CEST 2024
        text, r"^([A-Z ]+\d\d?) (\d\d:\d\d:\d\d.*) (\d{4})$", r"\1 \3 \2"
    )
    text = pc.replace_substring_regex(text, r"([AP])\. ?M\.", r"\1M")
    for words, half in (("午前|上午", "AM"), ("午後|下午", "PM")):
        if matches(text, words).any():
            text = pc.replace_substring_regex(text, rf"(?:{words}) *([\d:時分秒]+)", rf" \1 {half}")
    dates, *clock, zones = pc.extract_regex(text, DATE_AND_CLOCK).flatten()
    dates = pc.coalesce(dates, text).dictionary_encode()  # spreadsheets leave out midnight
    return distinct.indices.to_numpy(), dates, clock, zones.fill_null("").dictionary_encode()


def _from_text(
    text: pa.Array, days_of: Callable[[list[str]], np.ndarray], named_zones: ZoneReader
) -> tuple[np.ndarray, np.ndarray]:
    """Dates and zones have few distinct values, so only those are read one by one."""
    rows, dates, clock, zones = _split(text)
    days = days_of(dates.dictionary.to_pylist())[dates.indices.to_numpy()]
    shifts = [_offset(zone, named_zones) for zone in zones.dictionary.to_pylist()]
    offsets = np.array([shift or 0 for shift in shifts])[zones.indices.to_numpy()]
    zoneless = np.array([shift is None for shift in shifts], bool)[zones.indices.to_numpy()]
    of_day = np.where(clock[0].is_null().to_numpy(zero_copy_only=False), 0, _clock_seconds(*clock))
    return np.round(days * DAY + of_day - offsets, 6)[rows], zoneless[rows]


def _clock_seconds(hour: pa.Array, minute: pa.Array, second: pa.Array, half: pa.Array) -> np.ndarray:
    hours, minutes, seconds = floats(hour), floats(minute), np.nan_to_num(floats(second))
    hours = np.where(matches(half, "M"), hours % 12 + 12 * matches(half, "PM"), hours)
    valid = (hours < 48) & (minutes < 60) & (seconds < 61)  # timetables go on to 25:10
    return np.where(valid, hours * 3600 + minutes * 60 + seconds, np.nan)


def written_offset(zone: str) -> float | None:
    """Seconds ahead of UTC, of upper-case text like +02, GMT-5 or Z."""
    if shift := re.fullmatch(r"(?:UTC|GMT)? ?([-+])([01]?\d):?(\d\d)?(?: ?[A-Z(\[].*)?", zone):
        return int(shift[1] + "1") * (int(shift[2]) * 3600 + int(shift[3] or 0) * 60)
    return {"Z": 0, "UTC": 0, "GMT": 0, "JST": 9 * 3600}.get(zone)


def _offset(zone: str, named_zones: ZoneReader) -> float | None:
    if not zone or (offset := written_offset(zone)) is not None:
        return offset if zone else None
    return named_zones(zone.strip("()[]")) if re.fullmatch(r"[(\[]?[A-Z][A-Z/_ ]+[)\]]?", zone) else np.nan


def _in_one_order(known: dict[str, list[float]], orders: list[str]) -> dict[str, float]:
    """Days since 1970, in the one order of day, month and year that fits all the dates."""
    dates, readings = list(known), np.reshape(list(known.values()), (-1, len(orders))).T
    read = ~np.isnan(readings)
    complete = readings[(read == read.any(axis=0)).all(axis=1)]
    if len(complete) == 0:
        example = dates[np.argmax(read.any(axis=0) & ~read[read.sum(axis=1).argmax()])]
        raise TrajFlowError(
            f"The dates do not all put day and month in one order: {example} differs from most. "
            "Write them alike.",
            *(Option("date_order", order, "to keep only those") for order in orders),
        )
    if (differs := np.ptp(complete, axis=0) > 0).any():
        at = differs.argmax()
        ways = [
            Option("date_order", order, f"for {np.datetime64(int(days[at]), 'D')}")
            for order, days in zip(orders, readings, strict=True)
            if not np.isnan(days[at])
        ]
        raise TrajFlowError(f"The date {dates[at]} is ambiguous.", *ways)
    return dict(zip(dates, complete[0], strict=True))


def _day(text: str, order: str) -> float:
    with suppress(ValueError, OverflowError):
        return (_date(text, order) - date(1970, 1, 1)).days
    return np.nan


def _date(text: str, order: str) -> date:
    parts = re.findall(r"\d+", text)
    if len(parts) == 2 and re.search("JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC", text):
        return dateutil.parser.parse(text).date()
    if packed := re.fullmatch(r"((?:19|20)\d\d|\d\d)(\d\d)(\d\d|\d{4})", text.zfill(6)):
        parts = list(packed.groups())
    if len(parts) != 3 or re.search(r"[^\W\d年月日]", re.sub(r"\(.*\)", "", text)):
        raise ValueError(text)
    fields = dict(zip("ymd" if len(parts[0]) == 4 else order, parts, strict=True))
    layout = "%Y %m %d" if len(fields["y"]) == 4 else "%y %m %d"
    return datetime.strptime("{y} {m} {d}".format(**fields), layout).date()
