"""Fixes that cannot be right. Arrays hold runs in order of time; `starts` marks each run's first fix."""

import numpy as np

from ..geo import earth

SPIKE_FIXES = 5  # the longest excursion that counts as a spike
BLOCK = 2**15  # fixes measured at once, which bounds the memory that it takes


def steps_of(lat: np.ndarray, lon: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Metres from the fix before; zero at a run's start."""
    steps = np.zeros(len(lat))
    for start in range(0, len(lat), BLOCK):
        north, east = lat[start : start + BLOCK + 1], lon[start : start + BLOCK + 1]
        steps[start + 1 : start + BLOCK + 1] = earth.distance(north[:-1], east[:-1], north[1:], east[1:])
    steps[starts] = 0
    return steps


def simultaneous(
    time: np.ndarray, lat: np.ndarray, lon: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of fixes that share a time, all but the one nearest its neighbours, and their metres from that one."""
    fresh = starts | (np.diff(time, prepend=np.nan) != 0)
    if fresh.all():
        return np.empty(0, int), np.empty(0)
    first = np.flatnonzero(fresh)
    sizes = np.diff(first, append=len(time))
    rivals = np.flatnonzero(np.repeat(sizes > 1, sizes))
    instant = np.searchsorted(first, rivals, "right") - 1
    here = earth.to_space(lat[rivals], lon[rivals])
    opens = np.append(starts[first], True)
    strain = np.zeros(len(rivals))
    for side, absent in ((-1, opens[instant]), (1, opens[instant + 1])):
        beside = np.clip(instant + side, 0, len(first) - 1)
        # The middle of two of that instant's fixes, as it may be in doubt too.
        ends = first[beside], first[beside] + sizes[beside] - 1
        there = sum(earth.to_space(lat[end], lon[end]) for end in ends) / 2
        strain += np.where(absent, 0, ((here - there) ** 2).sum(axis=1))
    order = np.lexsort((lon[rivals], lat[rivals], strain, instant))
    wins = np.diff(instant, prepend=-1) != 0
    losers, winners = rivals[order][~wins], rivals[order][wins][np.cumsum(wins) - 1][~wins]
    return losers, earth.distance(lat[losers], lon[losers], lat[winners], lon[winners])


def zigzags(lat: np.ndarray, lon: np.ndarray, steps: np.ndarray, leaps: np.ndarray) -> int:
    """How many fixes turn sharply between two leaps, as no vehicle does."""
    at = np.flatnonzero(leaps[:-1] & leaps[1:])
    direct = earth.distance(lat[at - 1], lon[at - 1], lat[at + 1], lon[at + 1])
    return int((direct < 0.9 * (steps[at] + steps[at + 1])).sum())


def spikes(
    lat: np.ndarray,
    lon: np.ndarray,
    steps: np.ndarray,
    speeds: np.ndarray,
    leaps: np.ndarray,
    starts: np.ndarray,
) -> np.ndarray:
    """Fixes that a leap leads to and another leads back from, and lone fixes a leap off a run's end."""
    spike = np.zeros(len(lat), bool)
    at = np.flatnonzero(leaps)
    run = np.searchsorted(np.flatnonzero(starts), at, "right")
    away, back = at[:-1], at[1:]
    progress = earth.distance(lat[away - 1], lon[away - 1], lat[back], lon[back])
    returns = (run[:-1] == run[1:]) & (back - away <= SPIKE_FIXES)
    returns &= progress < np.minimum(steps[away], steps[back]) / 2
    # The way back from one spike is not also the way out to the next.
    chain = np.arange(len(returns))
    returns &= (chain - np.maximum.accumulate(np.where(returns, -1, chain))) % 2 == 1
    for offset in range(SPIKE_FIXES):
        spike[(away + offset)[returns & (away + offset < back)]] = True

    at = np.setdiff1d(at, [away[returns], back[returns]])
    opens, pace = np.append(starts, True), np.append(speeds, 0)
    spike[at[opens[at - 1] & ~opens[at + 1] & (pace[at + 1] < pace[at] / 10)] - 1] = True
    spike[at[opens[at + 1] & ~opens[at - 1] & (pace[at - 1] < pace[at] / 10)]] = True
    return spike
