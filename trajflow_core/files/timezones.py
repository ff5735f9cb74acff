"""Time zones: which one is local, and wall clocks as UTC."""

import re
from collections import Counter
from datetime import datetime, timedelta, timezone
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from ..errors import Option, TrajFlowError
from ..geo.timezones import timezones_at

HOUR = 3600
SMALL_HOURS_END = 6


@cache
def zone_named(name: str) -> str:
    """The proper spelling of a zone's name, or of an offset like +09:00."""
    if shift := re.fullmatch(r"(?:UTC|GMT)?([-+])([01]?\d)(?::?([0-5]\d))?", name.strip().upper()):
        return str(timezone(int(shift[1] + "1") * timedelta(hours=int(shift[2]), minutes=int(shift[3] or 0))))
    known = _zone_names()
    if name.strip().lower() not in known:
        raise TrajFlowError(f"Unknown time zone {name!r}. Give a name like Asia/Tokyo or UTC.")
    return known[name.strip().lower()]


def zones_of_place(lat: np.ndarray, lon: np.ndarray) -> list[str]:
    """The zones that these positions lie in, the commonest first."""
    return [zone for zone, _ in Counter(filter(None, timezones_at(lat, lon))).most_common()]


def offset_at(zone: str, seconds: float) -> float:
    """Seconds ahead of UTC in this zone at this moment."""
    moment = pd.Timestamp(round(seconds), unit="s")
    return (moment.tz_localize("UTC").tz_convert(zone).tz_localize(None) - moment).total_seconds()


def abbreviation_offset(abbreviation: str, local_zones: list[str]) -> float:
    """Seconds ahead of UTC, or NaN. CST is Chicago's or Shanghai's, so the data's own zones come first."""
    local = [_abbreviations(zone) for zone in local_zones]
    for known in local:
        if abbreviation in known:
            return known[abbreviation]
    # Where the database has no letters for the place, people have their own: BST is also Bangladesh's.
    if not all(local):
        return np.nan
    offsets = {_abbreviations(zone).get(abbreviation) for zone in _zone_names().values()} - {None}
    return offsets.pop() or 0 if len(offsets) == 1 else np.nan


@cache
def _abbreviations(zone: str) -> dict[str, float]:
    if zone not in _zone_names().values():  # a bare offset
        return {}
    moments = [datetime(year, month, 15, tzinfo=ZoneInfo(zone)) for year in (2010, 2025) for month in (1, 7)]
    offsets = {str(moment.tzname()).upper(): moment.utcoffset() or timedelta() for moment in moments}
    return {name: offset.total_seconds() for name, offset in offsets.items() if name.isalpha()}


@cache
def _zone_names() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()} | {"jst": "Asia/Tokyo"}


def to_utc(wall: np.ndarray, zone: str, sequence: np.ndarray, newest_first: bool = False) -> np.ndarray:
    """Wall-clock seconds as UTC, or NaN for a time that the clocks skipped.

    A time that the clocks showed twice is settled by the other fixes of its sequence.
    """
    minutes, which = np.unique(wall // 60 * 60, return_inverse=True)
    stamps = pd.to_datetime(minutes, unit="s")

    def shift(first: bool) -> np.ndarray:
        placed = stamps.tz_localize(zone, ambiguous=np.full(len(stamps), first), nonexistent="NaT")
        return (placed.tz_convert(None) - stamps).total_seconds().to_numpy()

    early, late = np.sort([shift(True), shift(False)], axis=0)
    utc, twice = wall + early[which], (early < late)[which]
    if twice.any():
        days = wall / 86_400
        near = np.flatnonzero(
            np.isin(np.round(days), np.round(days[twice])) & np.isin(sequence, sequence[twice])
        )
        near = near[::-1] if newest_first else near
        for rows in pd.Series(near).groupby([sequence[near], np.round(days[near])]).indices.values():
            fixes = near[rows]
            if twice[fixes].any():
                second = fixes[twice[fixes]][_after_change(wall[fixes], twice[fixes])]
                utc[second] = wall[second] + late[which[second]]
    return utc


class RowOrder:
    """Whether wall clocks are listed newest first, by the steps between neighbouring rows of one sequence."""

    def __init__(self) -> None:
        self._back, self._forward = 0, 0
        self._last: tuple[pd.Series, float] | None = None

    def add(self, wall: np.ndarray, sequence: np.ndarray, keys: pd.DataFrame) -> None:
        """The next rows, whose sequences are rows of `keys`."""
        steps = np.diff(wall)[np.diff(sequence) == 0]
        if self._last and self._last[0].equals(keys.iloc[sequence[0]]):
            steps = np.append(steps, wall[0] - self._last[1])
        self._back += int((steps < 0).sum())
        self._forward += int((steps > 0).sum())
        self._last = keys.iloc[sequence[-1]], wall[-1]

    @property
    def newest_first(self) -> bool:
        return self._back > max(self._forward, 1)


def _after_change(wall: np.ndarray, twice: np.ndarray) -> np.ndarray:
    """Which of one night's repeated times, in recorded order, came after the clocks went back."""
    doubtful, clear = wall[twice], wall[~twice]
    back = np.flatnonzero(np.diff(doubtful) < 0)
    if len(back) == 1:
        return np.arange(len(doubtful)) > back[0]
    ordered = np.sort(doubtful)
    if len(back) and (holes := np.diff(ordered)).max() > HOUR / 4:  # shuffled, and round the change
        return doubtful <= ordered[holes.argmax()]
    before = ordered[0] - clear[clear < ordered[0]].max(initial=-np.inf)
    after = clear[clear > ordered[-1]].min(initial=np.inf) - ordered[-1]
    return np.full(len(doubtful), after < before)


def check_hours(departures: np.ndarray, local: np.ndarray, taken_as_utc: bool, zone: str) -> None:
    """Stop if times that state no zone fill the small hours as they were taken, and would not otherwise.

    They were taken either as local or as UTC. `local` is the `departures` by the wall clock, in seconds.
    """
    if len(np.unique(departures // HOUR)) < 4:  # a night's outing is no evidence
        return
    if taken_as_utc:
        names, otherwise = ("UTC", "local"), departures
    else:
        names, otherwise = ("local", "UTC"), local + (local - departures)
    share, other_share = (np.mean(times // HOUR % 24 < SMALL_HOURS_END) for times in (local, otherwise))
    # A whole population shifted by eight hours has only a third of its trips there; a real one, far fewer.
    suspicious = 0.3 if len(departures) >= 100 else 0.5
    if share > suspicious and other_share < share / 2:
        raise TrajFlowError(
            f"The times state no zone. Taken as {names[0]}, {share:.0%} of the trips start between midnight "
            f"and {SMALL_HOURS_END}:00; taken as {names[1]}, {other_share:.0%} do.",
            Option("source_timezone", "UTC"),
            Option("source_timezone", zone),
        )
