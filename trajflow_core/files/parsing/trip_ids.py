"""Whether the columns that are named like a trip id and a mode behave like them."""

import numpy as np
import pandas as pd

from ...geo import earth
from ...preprocess.cutting import LOG_GAP
from ...runtime.groups import groups_of
from .sample import Sample, Tracks, median
from .values import NULL_WORDS, is_word, labels, without

STAY_SECONDS, STAY_METRES = 3600, 200  # no trip holds such a stay
MAX_ROAD_LINK_SECONDS = 180  # trips that run into each other are longer than this, and road links shorter
MODE_FLICKER_SECONDS = 180  # a mode that lasts less is no leg
FIX_MODES = r"[23]D.*|D?GPS|NO ?FIX|FIX|RTK.*|NETWORK|FUSED|WI-?FI|CELL|[ADEMNV]"


def hold_stays(sample: Sample, people: np.ndarray, trips: np.ndarray) -> bool:
    """Whether nearly all ids hold a long stay, as those of trackers and of whole days do."""
    tracks = sample.tracks(groups_of(people, trips)[0])
    if not len(tracks.time):
        return False
    elapsed = tracks.time - tracks.time.min()
    clock = elapsed + tracks.group * (elapsed.max() + 2 * STAY_SECONDS)  # rises through all the groups
    later = np.minimum(np.searchsorted(clock, clock + STAY_SECONDS), len(clock) - 1)
    at = np.flatnonzero((tracks.group[later] == tracks.group) & (clock[later] >= clock + STAY_SECONDS))
    for other in (later, (np.arange(len(later)) + later) // 2):  # a round trip is elsewhere half-way
        metres = earth.distance(tracks.lat[at], tracks.lon[at], tracks.lat[other[at]], tracks.lon[other[at]])
        at = at[metres < STAY_METRES]
    # Ids that never move are stays of their own, and say nothing of the others.
    moves = np.bincount(tracks.group, np.nan_to_num(tracks.steps)) > 2 * STAY_METRES
    return bool(moves[np.unique(tracks.group[at])].sum() > 0.75 * moves.sum())


def are_links(sample: Sample, people: np.ndarray, trips: np.ndarray) -> bool:
    """Whether ids are brief and change in full motion, as those of road links do."""
    tracks = sample.tracks(groups_of(people, trips)[0])
    starts = tracks.starts | (tracks.intervals > LOG_GAP)
    first, last = tracks.row[starts], tracks.row[np.roll(starts, -1)]
    if len(first) < 4 or not median(sample.time[last] - sample.time[first]) < MAX_ROAD_LINK_SECONDS:
        return False
    order = np.lexsort((sample.time[first], people[first]))
    before, after = last[order[:-1]], first[order[1:]]
    before, after = before[people[before] == people[after]], after[people[before] == people[after]]
    pause = sample.time[after] - sample.time[before]
    metres = earth.distance(sample.lat[before], sample.lon[before], sample.lat[after], sample.lon[after])
    usual = median(tracks.intervals[~starts]) if (~starts).any() else median(pause)
    seamless = (pause > 0) & (pause <= 2 * usual) & (metres > 0) & (metres < 50 * pause)
    return bool(seamless.sum() > max(len(seamless) / 2, 2))


def zero_lies_between_trips(sample: Sample, people: np.ndarray, ids: pd.Series) -> bool:
    """Whether trip 0 comes between a person's other trips, and so stands for no trip."""
    if not (is_zero := is_word(found := labels(ids), "0")).any():
        return False
    tracks = sample.tracks(people)
    runs = _run_starts(tracks, found.codes)
    zero, code, is_first = is_zero[tracks.row[runs]], found.codes[tracks.row[runs]], tracks.starts[runs]
    between = zero & ~is_first & ~np.roll(is_first, -1)
    # Where trips are numbered from 0 each day, the other numbers come back too.
    again = pd.DataFrame({"person": tracks.group[runs], "id": code}).duplicated().to_numpy()
    return bool(between.sum() >= max((~zero & ~is_first).sum() / 2, 2 * again[~zero].sum(), 1))


def are_fix_modes(sample: Sample, people: np.ndarray, column: pd.Series) -> bool:
    """Whether a mode is that of the receiver, such as 3D, and not of travel."""
    modes = without(labels(column, keywords=True), NULL_WORDS)
    known = modes[modes.codes >= 0]
    if not len(known) or not is_word(known, rf"\d|{FIX_MODES}").all():
        return False
    if is_word(known, r"..+").any() or (is_word(known, "[0-3]").all() and (known == "3").mean() > 0.5):
        return True
    # Digits and letters may be a survey's codes, but those do not flicker.
    tracks = sample.tracks(people)
    runs = _run_starts(tracks, modes.codes)
    mode, brief = modes.codes[tracks.row[runs]], np.diff(tracks.time[runs])[1:] < MODE_FLICKER_SECONDS
    return bool((brief & (mode[:-2] == mode[2:]) & ~tracks.starts[runs[2:]]).sum() > max(len(runs) / 4, 2))


def _run_starts(tracks: Tracks, codes: np.ndarray) -> np.ndarray:
    return np.flatnonzero(tracks.starts | (np.diff(codes[tracks.row], prepend=-2) != 0))
