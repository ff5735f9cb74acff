"""Fixes that cannot be right. Arrays hold segments in order of time; `starts` marks their first fixes."""

import numpy as np

from ..geo import earth

SPIKE_FIXES = 5  # the longest excursion that counts as a spike
FAST, FASTEST = 150 / 3.6, 1250 / 3.6  # m/s: the mean speed of a fast train, and of a plane with the wind
BLOCK = 2**15  # fixes measured at once, which bounds the memory that it takes


def steps_of(lat: np.ndarray, lon: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Metres from the fix before; NaN at a segment's start."""
    steps = np.zeros(len(lat))
    for start in range(0, len(lat), BLOCK):
        north, east = lat[start : start + BLOCK + 1], lon[start : start + BLOCK + 1]
        steps[start + 1 : start + BLOCK + 1] = earth.distance(north[:-1], east[:-1], north[1:], east[1:])
    steps[starts] = np.nan
    return steps


def simultaneous(
    time: np.ndarray, lat: np.ndarray, lon: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of fixes that share a time, all but the one nearest its neighbours, and their metres from that one."""
    is_new = starts | (np.diff(time, prepend=np.nan) != 0)
    if is_new.all():
        return np.empty(0, int), np.empty(0)
    first = np.flatnonzero(is_new)
    sizes = np.diff(first, append=len(time))
    tied = np.flatnonzero(np.repeat(sizes > 1, sizes))
    instant = np.searchsorted(first, tied, "right") - 1
    here = earth.to_space(lat[tied], lon[tied])
    is_start = np.append(starts[first], True)
    detour = np.zeros(len(tied))
    for side, absent in ((-1, is_start[instant]), (1, is_start[instant + 1])):
        beside = np.clip(instant + side, 0, len(first) - 1)
        # The neighbouring instant may have several fixes too, so take the middle of its first and last.
        ends = first[beside], first[beside] + sizes[beside] - 1
        there = sum(earth.to_space(lat[end], lon[end]) for end in ends) / 2
        detour += np.where(absent, 0, ((here - there) ** 2).sum(axis=1))
    order = np.lexsort((lon[tied], lat[tied], detour, instant))
    is_best = np.diff(instant, prepend=-1) != 0
    dropped, kept = tied[order][~is_best], tied[order][is_best][np.cumsum(is_best) - 1][~is_best]
    return dropped, earth.distance(lat[dropped], lon[dropped], lat[kept], lon[kept])


def zigzags(lat: np.ndarray, lon: np.ndarray, steps: np.ndarray, leaps: np.ndarray) -> np.ndarray:
    """Positions of the fixes that turn sharply between two leaps, as no vehicle does."""
    at = np.flatnonzero(leaps[:-1] & leaps[1:])
    direct = earth.distance(lat[at - 1], lon[at - 1], lat[at + 1], lon[at + 1])
    return at[direct < 0.9 * (steps[at] + steps[at + 1])]


def spikes(
    lat: np.ndarray,
    lon: np.ndarray,
    steps: np.ndarray,
    speeds: np.ndarray,
    leaps: np.ndarray,
    starts: np.ndarray,
) -> np.ndarray:
    """Fixes that a leap leads to and another leads back from, and lone fixes a leap off either end."""
    spike = np.zeros(len(lat), bool)
    at = np.flatnonzero(leaps)
    segment = np.searchsorted(np.flatnonzero(starts), at, "right")
    away, back = at[:-1], at[1:]
    progress = earth.distance(lat[away - 1], lon[away - 1], lat[back], lon[back])
    returns = (segment[:-1] == segment[1:]) & (back - away <= SPIKE_FIXES)
    returns &= progress < np.minimum(steps[away], steps[back]) / 2
    # The way back from one spike is not also the way out to the next.
    chain = np.arange(len(returns))
    returns &= (chain - np.maximum.accumulate(np.where(returns, -1, chain))) % 2 == 1
    for offset in range(SPIKE_FIXES):
        spike[(away + offset)[returns & (away + offset < back)]] = True

    at = np.setdiff1d(at, [away[returns], back[returns]])
    is_start, pace = np.append(starts, True), np.append(np.nan_to_num(speeds), 0)
    spike[at[is_start[at - 1] & ~is_start[at + 1] & (pace[at + 1] < pace[at] / 10)] - 1] = True
    spike[at[is_start[at + 1] & ~is_start[at - 1] & (pace[at - 1] < pace[at] / 10)]] = True
    return spike


def impossible_trips(
    time: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
    steps: np.ndarray,
    first: np.ndarray,
    is_log: np.ndarray,
) -> np.ndarray:
    """Which trips are too fast as a whole. Trains and planes are fast too, but go steadily one way."""
    last, steps = np.append(first[1:], len(time)) - 1, np.fmax(steps, 0)
    length, duration = np.add.reduceat(steps, first), time[last] - time[first]
    winds = earth.distance(lat[first], lon[first], lat[last], lon[last]) < 0.7 * length
    one_jump = is_log & (np.maximum.reduceat(steps, first) > length / 3)
    return (length > FASTEST * duration) | ((length > FAST * duration) & (winds | one_jump))
