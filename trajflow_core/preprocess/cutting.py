"""Cutting sequences of fixes into trips."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..files.parsing.fixes import Kind
from ..files.settings import Settings
from ..files.summary import Summary
from ..geo import earth
from . import outliers

LOG_GAP = 15 * 60  # seconds; or three of its usual intervals, for a sparser log
LONG_GAP = 6 * 3600  # after which the same trip id is another trip,
NIGHT, NIGHT_SPEED = 16 * 3600, 5  # unless it was a night's travel, at this many m/s, with no signal
# By kind: the metres and the m/s past which a step is a leap. Marked trips get more benefit of the doubt.
LEAP_METRES = np.array([100, 1000, np.inf])
LEAP_SPEED = np.array([40, 70, np.inf])
IMPOSSIBLE_METRES, IMPOSSIBLE_SPEED = 1000, 400


@dataclass
class Runs:
    """Fixes in order of time, cut into runs that end up as trips."""

    row: np.ndarray  # in the table of fixes
    time: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    kind: np.ndarray
    starts: np.ndarray
    leaping: int = 0  # fixes that were far from where their neighbours were at the time

    @property
    def first(self) -> np.ndarray:
        return np.flatnonzero(self.starts)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.first, append=len(self.row))

    @property
    def intervals(self) -> np.ndarray:
        """Seconds since the fix before; infinite at a run's start."""
        return np.where(self.starts, np.inf, np.diff(self.time, prepend=0))

    def drop(self, summary: Summary, **reasons: np.ndarray) -> None:
        """Drop the fixes that masks or positions pick, and count them under the reasons."""
        keep = np.ones(len(self.row), bool)
        for reason, picked in reasons.items():
            summary.dropped[reason.replace("_", " ")] += int(keep[picked].sum())
            keep[picked] = False
        if not keep.all():
            self.starts = np.diff(np.cumsum(self.starts)[keep], prepend=0) != 0
            for name in ("row", "time", "lat", "lon", "kind"):
                setattr(self, name, getattr(self, name)[keep])


def cut(fixes: pd.DataFrame, sequence: np.ndarray, settings: Settings, summary: Summary) -> Runs:
    runs = _ordered(fixes, sequence)
    runs.leaping += _drop_simultaneous(runs, summary)
    if (runs.kind != Kind.FINISHED).any():
        _cut_at_gaps(runs, settings)
        runs.leaping += _drop_spikes(runs, summary)
    if "mode" in fixes:
        _cut_at_mode_changes(runs, fixes["mode"].cat.codes.to_numpy())
    if (runs.kind == Kind.LOG).any():
        _cut_at_stays(runs, settings, summary)
    runs.drop(summary, lone_fix=runs.first[runs.sizes == 1])
    return runs


def _ordered(fixes: pd.DataFrame, sequence: np.ndarray) -> Runs:
    time = fixes["time"].to_numpy()
    moves_on = np.diff(sequence)
    in_order = ((moves_on > 0) | ((moves_on == 0) & (np.diff(time) >= 0))).all()
    order = slice(None) if in_order else np.lexsort((time, sequence))
    time, lat, lon, kind = (fixes[name].to_numpy()[order] for name in ("time", "lat", "lon", "kind"))
    starts = np.diff(sequence[order], prepend=np.int32(-1)) != 0
    return Runs(np.arange(len(time))[order], time, lat, lon, kind, starts)


def _drop_simultaneous(runs: Runs, summary: Summary) -> int:
    """Returns how many were far from the fix that was kept."""
    losers, metres = outliers.simultaneous(runs.time, runs.lat, runs.lon, runs.starts)
    runs.drop(summary, repeated=losers[metres == 0], two_places_at_one_time=losers[metres > 0])
    return int((metres > IMPOSSIBLE_METRES).sum())


def _cut_at_gaps(runs: Runs, settings: Settings) -> None:
    intervals, is_log = runs.intervals, runs.kind == Kind.LOG
    longest = np.where(runs.kind == Kind.FINISHED, np.inf, LONG_GAP)
    at = np.flatnonzero((intervals > longest) & (intervals <= NIGHT) & ~is_log)
    covered = earth.distance(runs.lat[at - 1], runs.lon[at - 1], runs.lat[at], runs.lon[at])
    longest[at[covered > NIGHT_SPEED * intervals[at]]] = NIGHT
    if settings.gap_minutes:
        longest[is_log] = settings.gap_minutes * 60
    elif is_log.any():
        within = pd.Series(np.where(intervals > LONG_GAP, np.nan, intervals)[is_log])
        by_log = within.groupby(np.cumsum(runs.starts)[is_log])
        usual = by_log.transform("median").where(by_log.transform("count") > 2, 0)
        longest[is_log] = np.clip(3 * usual, LOG_GAP, LONG_GAP)
    runs.starts |= intervals > longest


def _drop_spikes(runs: Runs, summary: Summary) -> int:
    """Returns how many fixes zigzag between distant places."""
    steps = outliers.steps_of(runs.lat, runs.lon, runs.starts)
    speeds = steps / runs.intervals
    leaps = (steps > LEAP_METRES[runs.kind]) & (speeds > LEAP_SPEED[runs.kind])
    if not leaps.any():
        return 0
    zigzags = outliers.zigzags(runs.lat, runs.lon, steps, leaps & (steps > IMPOSSIBLE_METRES))
    runs.drop(summary, spike=outliers.spikes(runs.lat, runs.lon, steps, speeds, leaps, runs.starts))
    return zigzags


def _cut_at_mode_changes(runs: Runs, modes: np.ndarray) -> None:
    """A fix with no mode carries on in the mode before it."""
    known = np.flatnonzero(modes[runs.row] >= 0)
    changes = np.diff(modes[runs.row[known]]) != 0
    same_run = np.diff(np.cumsum(runs.starts)[known]) == 0
    runs.starts[known[1:][changes & same_run]] = True


def _cut_at_stays(runs: Runs, settings: Settings, summary: Summary) -> None:
    from .stays import find_stays  # compiled, so loaded only for logs

    steps = outliers.steps_of(runs.lat, runs.lon, runs.starts)
    runs.starts |= (runs.kind == Kind.LOG) & (
        steps > np.maximum(IMPOSSIBLE_SPEED * runs.intervals, IMPOSSIBLE_METRES)
    )
    logs = np.column_stack([runs.first, runs.first + runs.sizes])[runs.kind[runs.first] == Kind.LOG]
    inside, leaves = find_stays(
        runs.time, runs.lat, runs.lon, logs, settings.stay_radius, settings.stay_minutes * 60
    )
    runs.starts |= leaves
    runs.drop(summary, stay=inside)

    first, sizes = runs.first, runs.sizes
    origin = np.repeat(first, sizes)
    reach = np.maximum.reduceat(earth.distance(runs.lat[origin], runs.lon[origin], runs.lat, runs.lon), first)
    still = (runs.kind[first] == Kind.LOG) & (reach < settings.stay_radius) & (sizes > 1)
    runs.drop(summary, went_nowhere=np.repeat(still, sizes))
