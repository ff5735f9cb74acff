"""Which columns hold the time of a fix. Names propose one, and it stands if it agrees with the movement."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import Option, TrajFlowError
from ..options import ReadingOptions
from . import columns
from .roles import CLOCK_PARTS, DATE_PARTS
from .sample import Sample, median
from .table import Chunks, Table
from .times import DAY, TimeReader, Times, date_joiner
from .values import matches, numbers, text_of

OF_FIX = r"gps|gnss|fix|device|event|record|measur|captur|observ|locat|position|sampl|測位|定位"
OF_UPLOAD = r"server|upload|receiv|recv|ingest|insert|creat|updat|modif|process|load|sync|sent|import|受信"
DATE_AND_TIME = r"^\s*\d{1,4}[-/.]\d\d?[-/.]\d{1,4}.\d\d?:\d\d"
LONGEST_DELAY = 30 * DAY  # between a fix and its upload


def written_times(
    tables: Chunks, roles: dict[str, str], options: ReadingOptions
) -> tuple[str, Callable[[Table], pd.Series]]:
    """A name for the rows' times, and a function that joins a chunk's into one column."""
    date = _date_reader(roles, options)
    if date and "time" not in roles and {"hour", "minute"} <= roles.keys():
        clock = [roles[part] for part in CLOCK_PARTS if part in roles]
        return "+".join(clock), lambda table: _dates_only(date(table)) + " " + _joined(table, clock, ":")
    if (name := roles.get("time") or roles.get("date")) is None:
        names = columns.listed(list(tables.first.rows.columns))
        raise TrajFlowError(f"Found no times. The columns are: {names}.", Option("columns", {"time": "NAME"}))
    if date is None or roles.get("date") == name:
        return name, lambda table: table.rows[name]
    join = date_joiner(lambda: tables.column(name))
    return name, lambda table: join(table.rows[name], date(table))


def _date_reader(roles: dict[str, str], options: ReadingOptions) -> Callable[[Table], pd.Series] | None:
    if "date" in roles:
        return lambda table: table.rows[roles["date"]]
    if roles.keys() >= set(DATE_PARTS):
        parts = [roles[part] for part in DATE_PARTS]
        return lambda table: _joined(table, parts, "-").str.replace(r"^(\d\d)-", r"20\1-", regex=True)
    if "day" in roles and not options.source_date:  # which may hold whole dates
        return lambda table: table.rows[roles["day"]]
    if options.source_date:
        return lambda table: pd.Series(str(options.source_date), table.rows.index, "str")
    return None


def _joined(table: Table, names: list[str], separator: str) -> pd.Series:
    first, *rest = (table.rows[name].astype("str").str.strip().str.removesuffix(".0") for name in names)
    for part in rest:
        first = first + separator + part
    return first


def _dates_only(dates: pd.Series) -> pd.Series:
    return dates.astype("str").str.replace(r"[T ]0?0:00.*$", "", regex=True)


def choose_time(sample: Sample, roles: dict[str, str], options: ReadingOptions) -> None:
    """Adopt the best-named column of times, unless another is that of the fix or agrees far better."""
    if "time" in options.columns or len(names := _candidates(sample, roles)) == 0:
        return
    if names in ([roles.get("time")], [roles.get("date")]):
        return
    read = {name: trial_times(sample, roles | {"time": name}, options) for name in names}
    known = {name: int(np.isfinite(times.seconds).sum()) for name, times in read.items()}
    usable = [name for name in names if known[name] > 0.9 * max(known.values()) and _has_hours(read[name])]
    if not usable:
        return
    best, *others = usable
    if "time" not in roles and {"hour", "minute"} <= roles.keys() and columns.matching([best], OF_UPLOAD):
        return
    groups = sample.sequences(roles)
    for name in others:
        delay = read[best].seconds - read[name].seconds
        if not median(np.abs(delay)) < LONGEST_DELAY:
            continue
        old, new = (_too_fast(replace(sample, time=read[one].seconds), groups) for one in (best, name))
        same_zone = read[name].zoneless.any() == read[best].zoneless.any() or not read[name].zoneless.any()
        is_of_fix = _rank(name) < _rank(best) and same_zone and _is_delay(delay)
        if old > 2 * new + 0.02 or (is_of_fix and new <= old + 0.02):
            best = name
    roles["time"] = best


def trial_times(sample: Sample, roles: dict[str, str], options: ReadingOptions) -> Times:
    """The sample's times, in any order of day and month that fits: only later rows may settle that."""
    table = Table(sample.rows)
    for order in dict.fromkeys(
        [options.date_order, options.date_order or "dmy", options.date_order or "mdy"]
    ):
        with suppress(TrajFlowError):
            column = written_times(Chunks.of(table), roles, options)[1](table)
            return TimeReader([column].__iter__, order, lambda _: None)(column)
    return Times(np.full(len(sample.rows), np.nan), np.zeros(len(sample.rows), bool))


def _candidates(sample: Sample, roles: dict[str, str]) -> list[str]:
    """Columns that may be times: the usual names, then others by name or by their values, then uploads."""
    taken = {name for role, name in roles.items() if role != "time"}
    rows = sample.rows.iloc[:100]
    free = [name for name in rows.columns if name not in taken]
    by_values = [
        name
        for name in free
        if rows[name].dtype.kind == "M"
        or (rows[name].dtype == "str" and matches(text_of(rows[name]), DATE_AND_TIME).any())
    ]
    by_name = [name for name in columns.matching(free, columns.TIME) if _may_be_time(rows[name])]
    proposed = roles.get("time") or roles.get("date")  # a column named date may hold the time too
    usual = ([proposed] if proposed else []) + columns.find_all(free, columns.FIX_ROLES["time"])
    return list(dict.fromkeys(usual + sorted(by_name + by_values, key=_rank)))


def _may_be_time(column: pd.Series) -> bool:
    """Spares a full trial of columns such as time_to_fix."""
    return bool(
        column.dtype.kind == "M" or matches(text_of(column), r"\d:\d").any() or (numbers(column) > 1e4).any()
    )


def _rank(name: str) -> int:
    return 1 if columns.matching([name], OF_UPLOAD) else -1 if columns.matching([name], OF_FIX) else 0


def _has_hours(times: Times) -> bool:
    return bool(np.nan_to_num(times.seconds % DAY).any())


def _is_delay(seconds: np.ndarray) -> bool:
    """Whether one time comes after another, by something other than a difference of zones."""
    return median(seconds) > 0 and median(np.abs((seconds + 450) % 900 - 450)) > 0


def _too_fast(sample: Sample, groups: np.ndarray) -> float:
    """The share of steps that are too fast for a road vehicle, as those between fixes sent together are."""
    tracks = sample.tracks(groups)
    return float(np.mean(tracks.steps > 10 + 70 * tracks.intervals))
