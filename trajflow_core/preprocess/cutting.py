"""Cutting sequences of fixes into trips. A sequence holds the fixes that may join in one trip."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import pandas as pd

from ..geo import earth
from . import mixing, outliers


class Kind(IntEnum):
    LOG = 0  # trips are yet to be found
    MARKED = 1  # the source says where trips start and end
    FINISHED = 2  # written by this product


LOG_GAP = 15 * 60  # seconds; or three of its usual intervals, for a sparser log
LONG_GAP = 6 * 3600  # after which the same trip id is another trip,
NIGHT, NIGHT_SPEED = 16 * 3600, 5  # unless it was a night's travel, at this many m/s, with no signal
# By kind: the metres and the m/s past which a step may lead to a spike. Marked trips are trusted more.
SPIKE_METRES = np.array([100, 1000, np.inf])
SPIKE_SPEED = np.array([40, 70, np.inf])
JUMP_METRES, JUMP_SPEED = 1000, 400
SHORTEST_SELECTION = 120  # seconds; see `_drop_unselected`
# See `_drop_mixed`. Usually under 1% of one real cab's fixes are implausible, and 2% or more of two cabs'.
WILD_SHARE, FAULTY_SHARE = 0.3, 0.06
IMPLAUSIBLE_SHARE, FEWEST_FIXES = np.array([0.015, 0.2, 1]), np.array([6, 10, np.inf])  # by kind

MIXED, IMPOSSIBLE = "several travellers under one id", "impossibly fast trip"
SIMULTANEOUS, UNSELECTED = "two places at one time", "not selected"


@dataclass(frozen=True)
class CuttingOptions:
    stay_radius: float = 100  # metres
    stay_minutes: float = 5
    gap_minutes: float | None = None  # by default it follows the log's sampling interval
    trust_ids: bool = False  # take each id for one traveller, however its fixes zigzag


@dataclass
class Segments:
    """Fixes in order of sequence and time, cut at `starts`. Those left at the end are the trips."""

    row: np.ndarray  # in the table of fixes
    time: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    kind: np.ndarray
    starts: np.ndarray
    dropped: Counter[str] = field(default_factory=Counter)  # fixes, by reason
    mixed: list[int] = field(default_factory=list)  # sequences that several travellers made
    _steps: np.ndarray | None = None

    @property
    def first(self) -> np.ndarray:
        return np.flatnonzero(self.starts)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.first, append=len(self.row))

    @property
    def intervals(self) -> np.ndarray:
        """Seconds since the fix before; infinite at a segment's start."""
        return np.where(self.starts, np.inf, np.diff(self.time, prepend=0))

    @property
    def steps(self) -> np.ndarray:
        """Metres from the fix before; NaN at a segment's start."""
        if self._steps is None:
            self._steps = outliers.steps_of(self.lat, self.lon, self.starts)
        self._steps[self.starts] = np.nan
        return self._steps

    def drop(self, reasons: dict[str, np.ndarray]) -> None:
        """Drop the fixes that masks or positions pick, and count them under their reasons."""
        keep = np.ones(len(self.row), bool)
        for reason, picked in reasons.items():
            self.dropped[reason] += int(keep[picked].sum())
            keep[picked] = False
        if keep.all():
            return
        self.starts = np.diff(np.cumsum(self.starts)[keep], prepend=0) != 0
        for name in ("row", "time", "lat", "lon", "kind"):
            setattr(self, name, getattr(self, name)[keep])
        if self._steps is not None:  # only the steps across a dropped fix have changed
            self._steps, at = self._steps[keep], np.flatnonzero(~np.roll(keep, 1)[keep])
            self._steps[at] = earth.distance(self.lat[at - 1], self.lon[at - 1], self.lat[at], self.lon[at])


def cut(fixes: pd.DataFrame, options: CuttingOptions) -> Segments:
    """The trips in a table of fixes.

    It has `sequence`, `has_person`, `kind`, `time`, `lat` and `lon`, and may have `mode` and `unselected`.
    """
    sequence = fixes["sequence"].to_numpy()
    segments = _ordered(fixes, sequence)
    if "unselected" in fixes:
        _drop_unselected(segments, fixes["unselected"].to_numpy() == 1)
    wild = _drop_simultaneous(segments)
    sizes = np.bincount(sequence[np.append(segments.row, wild)])
    is_raw = (segments.kind != Kind.FINISHED).any()
    if is_raw:
        _cut_at_gaps(segments, options.gap_minutes)
        wild = np.append(wild, _drop_spikes(segments))
        if not options.trust_ids:
            _drop_mixed(segments, fixes, sizes, wild)
    if "mode" in fixes:
        _cut_at_mode_changes(segments, fixes["mode"].cat.codes.to_numpy())
    if (segments.kind == Kind.LOG).any():
        _cut_at_stays(segments, options)
    if is_raw and len(segments.row):
        _drop_impossible(segments)
    segments.drop({"lone fix": segments.first[segments.sizes == 1]})
    return segments


def _ordered(fixes: pd.DataFrame, sequence: np.ndarray) -> Segments:
    time = fixes["time"].to_numpy()
    moves_on = np.diff(sequence)
    in_order = ((moves_on > 0) | ((moves_on == 0) & (np.diff(time) >= 0))).all()
    order = slice(None) if in_order else np.lexsort((time, sequence))
    time, lat, lon, kind = (fixes[name].to_numpy()[order] for name in ("time", "lat", "lon", "kind"))
    starts = np.diff(sequence[order], prepend=np.int32(-1)) != 0
    return Segments(np.arange(len(time))[order], time, lat, lon, kind, starts)


def _drop_unselected(segments: Segments, unselected: np.ndarray) -> None:
    """Fixes that a filter leaves out end a trip, as a taxi's vacant run ends a fare.

    They do not where most of a sequence's pieces would be very short: that filter only thins the log.
    """
    unselected = unselected[segments.row]
    first = np.flatnonzero(~unselected & (segments.starts | np.roll(unselected, 1)))
    last = np.flatnonzero(~unselected & np.roll(segments.starts | unselected, -1))
    pieces = pd.Series(segments.time[last] - segments.time[first]).groupby(np.cumsum(segments.starts)[first])
    segments.starts[first[pieces.transform("median") >= SHORTEST_SELECTION]] = True
    segments.drop({UNSELECTED: unselected})


def _drop_simultaneous(segments: Segments) -> np.ndarray:
    """Returns the rows of those that were far from the fix that was kept."""
    extra, metres = outliers.simultaneous(segments.time, segments.lat, segments.lon, segments.starts)
    far = segments.row[extra[metres > JUMP_METRES]]
    segments.drop({"repeated": extra[metres == 0], SIMULTANEOUS: extra[metres > 0]})
    return far


def _cut_at_gaps(segments: Segments, gap_minutes: float | None) -> None:
    intervals, is_log = segments.intervals, segments.kind == Kind.LOG
    longest = np.where(segments.kind == Kind.FINISHED, np.inf, LONG_GAP)
    at = np.flatnonzero((intervals > longest) & (intervals <= NIGHT) & ~is_log)
    longest[at[segments.steps[at] > NIGHT_SPEED * intervals[at]]] = NIGHT
    if gap_minutes:
        longest[is_log] = gap_minutes * 60
    elif is_log.any():
        within = pd.Series(np.where(intervals > LONG_GAP, np.nan, intervals)[is_log])
        by_log = within.groupby(np.cumsum(segments.starts)[is_log])
        usual = by_log.transform("median").where(by_log.transform("count") > 2, 0)
        longest[is_log] = np.clip(3 * usual, LOG_GAP, LONG_GAP)
    segments.starts |= intervals > longest


def _drop_spikes(segments: Segments) -> np.ndarray:
    """Returns the rows of the fixes that zigzag between distant places."""
    lat, lon, steps = segments.lat, segments.lon, segments.steps
    speeds = steps / segments.intervals
    leaps = (steps > SPIKE_METRES[segments.kind]) & (speeds > SPIKE_SPEED[segments.kind])
    zigzags = segments.row[outliers.zigzags(lat, lon, steps, leaps & (steps > JUMP_METRES))]
    if leaps.any():
        segments.drop({"spike": outliers.spikes(lat, lon, steps, speeds, leaps, segments.starts)})
    return zigzags


def _drop_mixed(segments: Segments, fixes: pd.DataFrame, sizes: np.ndarray, wild: np.ndarray) -> None:
    """Drop each sequence that several travellers made. `sizes` count spikes and `wild` fixes too.

    Either many of its fixes were wild, or some are still implausible: poor reception leaves few such once its
    spikes are gone. A person's id is believed until those and its spikes are a larger share.
    """
    sequence, first = fixes["sequence"].to_numpy(), segments.row[segments.starts]
    kind, has_person = np.zeros(len(sizes), np.int8), np.zeros(len(sizes), bool)
    kind[sequence[first]], has_person[sequence[first]] = (
        fixes[name].to_numpy()[first] for name in ("kind", "has_person")
    )
    at = _implausible(segments)
    wilds, implausible, left = (
        np.bincount(sequence[rows], minlength=len(sizes)) for rows in (wild, segments.row[at], segments.row)
    )
    mixed = implausible >= np.maximum(IMPLAUSIBLE_SHARE[kind] * sizes, FEWEST_FIXES[kind])
    mixed &= ~has_person | (implausible + sizes - left > FAULTY_SHARE * sizes)
    mixed |= wilds >= np.maximum(WILD_SHARE * sizes, FEWEST_FIXES[kind])
    if mixed.any():
        segments.mixed = np.flatnonzero(mixed).tolist()
        segments.drop({MIXED: mixed[sequence[segments.row]]})


def _implausible(segments: Segments) -> np.ndarray:
    """Marked trips that hardly double back are passed over, which spares nearly all the work on them."""
    first, sizes, lat, lon, steps = segments.first, segments.sizes, segments.lat, segments.lon, segments.steps
    if (is_log := segments.kind[first] == Kind.LOG).all():
        return mixing.implausible(segments.time, lat, lon, steps)
    direct = earth.distance(lat[first], lon[first], lat[first + sizes - 1], lon[first + sizes - 1])
    winds = np.add.reduceat(np.fmax(steps, 0), first) > 2 * direct
    at = np.flatnonzero(np.repeat(is_log | winds, sizes))
    return at[mixing.implausible(segments.time[at], lat[at], lon[at], steps[at])]


def _cut_at_mode_changes(segments: Segments, modes: np.ndarray) -> None:
    """A fix with no mode carries on in the mode before it."""
    known = np.flatnonzero(modes[segments.row] >= 0)
    changes = np.diff(modes[segments.row[known]]) != 0
    same_segment = np.diff(np.cumsum(segments.starts)[known]) == 0
    segments.starts[known[1:][changes & same_segment]] = True


def _cut_at_stays(segments: Segments, options: CuttingOptions) -> None:
    from .stays import find_stays  # compiled, so loaded only for logs

    jumps = segments.steps > np.maximum(JUMP_SPEED * segments.intervals, JUMP_METRES)
    segments.starts |= (segments.kind == Kind.LOG) & jumps
    first = segments.first
    logs = np.column_stack([first, first + segments.sizes])[segments.kind[first] == Kind.LOG]
    inside, leaves = find_stays(
        segments.time, segments.lat, segments.lon, logs, options.stay_radius, options.stay_minutes * 60
    )
    segments.starts |= leaves
    segments.drop({"stay": inside})

    first, sizes, lat, lon = segments.first, segments.sizes, segments.lat, segments.lon
    origin = np.repeat(first, sizes)
    reach = np.maximum.reduceat(earth.distance(lat[origin], lon[origin], lat, lon), first)
    still = (segments.kind[first] == Kind.LOG) & (reach < options.stay_radius) & (sizes > 1)
    segments.drop({"went nowhere": np.repeat(still, sizes)})


def _drop_impossible(segments: Segments) -> None:
    first, kind = segments.first, segments.kind[segments.first]
    impossible = (kind != Kind.FINISHED) & outliers.impossible_trips(
        segments.time, segments.lat, segments.lon, segments.steps, first, kind == Kind.LOG
    )
    segments.drop({IMPOSSIBLE: np.repeat(impossible, segments.sizes)})
