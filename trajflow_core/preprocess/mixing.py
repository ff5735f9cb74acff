"""Whether one traveller could have made a sequence of fixes, at any sampling rate.

Several people's fixes under one id go back and forth between their routes. Where fixes are frequent that
shows as leaps, and where they are sparse as sharp turns that nobody makes so often.
"""

import numpy as np

from ..geo import earth

LEAP_METRES, LEAP_SPEED = 500, 45  # m/s
TURN_METRES = 200  # shorter steps may be GPS noise


def implausible(time: np.ndarray, lat: np.ndarray, lon: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Positions of the fixes that a leap leads to, or at which the path doubles back too fast.

    Fixes are in order of time. `steps` is metres from the fix before, and NaN where a sequence starts.
    """
    if not (steps > TURN_METRES).any():
        return np.empty(0, int)
    # A tracker may repeat a stale position, so each is timed from when it was first seen.
    fresh = np.flatnonzero(steps != 0)
    steps, intervals = steps[fresh], np.diff(time[fresh], prepend=0)
    leaps = (steps > LEAP_METRES) & (steps > LEAP_SPEED * intervals)
    # One may go back and forth at 2 m/s, and faster the longer it takes: at 14 m/s over 20 minutes.
    span = intervals[:-1] + intervals[1:]
    allowed, shorter = span * (2 + span / 100), np.minimum(steps[:-1], steps[1:])
    at = np.flatnonzero((shorter > TURN_METRES) & ((2 * shorter > allowed) | (leaps[:-1] & leaps[1:])))
    before, after = fresh[at - 1], fresh[at + 1]
    direct, path = earth.distance(lat[before], lon[before], lat[after], lon[after]), steps[at] + steps[at + 1]
    in_line = at[leaps[at] & leaps[at + 1] & (direct > 0.9 * path)]  # as on a fast train or a plane
    leaps[in_line] = leaps[in_line + 1] = False
    leaps[leaps] = _are_undone(lat, lon, fresh[leaps], np.cumsum(np.isnan(steps))[leaps])
    turns = at[(direct < path - shorter[at]) & (path - direct > allowed[at])]
    # A shuttle's U-turn is one turn between steady steps. Travellers' logs cross over and back.
    padded = np.append(steps, np.nan)
    steady = np.minimum(padded[turns - 1], padded[turns + 2]) > shorter[turns] / 2
    leaps[turns[~steady | np.isin(turns - 1, turns) | np.isin(turns + 1, turns)]] = True
    return fresh[leaps]


def _are_undone(lat: np.ndarray, lon: np.ndarray, leaps: np.ndarray, log: np.ndarray) -> np.ndarray:
    """Which leaps go against the one before or after in their log. All one way, they are holes."""
    moves = earth.to_space(lat[leaps], lon[leaps]) - earth.to_space(lat[leaps - 1], lon[leaps - 1])
    opposed = ((moves[:-1] * moves[1:]).sum(axis=1) < 0) & (np.diff(log) == 0)
    return (np.append(opposed, False) | np.append(False, opposed))[: len(leaps)]
