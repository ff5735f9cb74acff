"""The beats of a trip: observing real ones and drawing new ones, from the same clues."""

import numpy as np

from ...geo.grid import code_at, find, key_of
from ...geo.paths import distances_along, ground_distance, norm
from ...runtime.compiled import inner, kernel

BEAT = 20.0  # seconds, or the data's rhythm if that is slower
BINS = 32  # of relative speed, even in its square root, which resolves stops
BINS_PER_ROOT = 12.0
CLUES = 8
JITTER = 10.0  # metres by which a beat seems to move when standing still
MAX_BEATS = 400_000  # to learn from
COVERED, ELAPSED, PREVIOUS, RECENT, SPREAD = range(5)  # a trip's state, in shares of it and of its mean speed

Routes = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # points, offsets, mode, hour
Speeds = tuple[np.ndarray, np.ndarray, np.ndarray]  # see Atlas.speeds


@inner
def _bin(relative: float) -> int:
    return int(min(BINS - 1, np.sqrt(max(relative, 0.0)) * BINS_PER_ROOT))


@inner
def _clues(out: np.ndarray, state: np.ndarray, beats: int, speed: float, hour: float, usual: float) -> None:
    """What is known before a beat, each as a number below BINS."""
    elapsed, none = state[ELAPSED], BINS - 1
    left, needed = (1 - elapsed) * beats, (1 - state[COVERED]) / (1 - elapsed)
    out[0] = min(_bin(state[PREVIOUS]), none - 1) if elapsed > 0 else none
    out[1] = _bin(state[RECENT])
    out[2] = _bin(needed) // 2 + (BINS // 2 if left < 3.5 else 0) if left > 1.5 else 0
    out[3] = min(_bin(usual / speed), none - 1) if usual > 0 else none
    out[4] = min(none, max(0, int(4 * np.log(speed) + 12)))
    out[5] = int(hour) // 3
    out[6] = min(none, int(3 * np.log(left + 1)))
    out[7] = min(_bin(state[SPREAD] / (elapsed + 2 / beats)) * 3 // 2, none - 1) if elapsed > 0 else none


@inner
def _advance(state: np.ndarray, relative: float, share: float) -> None:
    """After a share of the trip's time at a relative speed."""
    state[COVERED] += relative * share
    state[ELAPSED] += share
    state[PREVIOUS] = relative
    state[RECENT] += 0.25 * (relative - state[RECENT])
    state[SPREAD] += abs(relative - 1) * share


@inner
def _usual_speed(path: np.ndarray, along: np.ndarray, share: float, mode: int, atlas: Speeds) -> float:
    """The atlas's speed for a mode, at a share of the way along a path; 0 where it has none."""
    slots, tiles, speeds = atlas
    target = min(share, 1.0) * along[-1]
    i = min(max(np.searchsorted(along, target), 1), len(path) - 1)
    beyond = (target - along[i - 1]) / max(along[i] - along[i - 1], 1e-9)
    code = code_at(path[i - 1] + (path[i] - path[i - 1]) * beyond)
    for level in (2, 4):
        row = find(slots, tiles, key_of(code, level, mode + 1))
        if row >= 0:
            return speeds[row]
    return 0.0


@inner
def _mean_speed(path: np.ndarray, along: np.ndarray, duration: float) -> float:
    return max(along[-1] * ground_distance(path[0], path[0] + 1) / duration, 1e-3)


@kernel
def observe(order: np.ndarray, trips: Routes, time: np.ndarray, atlas: Speeds) -> tuple[np.ndarray, ...]:
    """The trip, clues and speed bin of real beats."""
    points, offsets, modes, hours = trips
    owners, bins = np.empty(MAX_BEATS, np.int64), np.empty(MAX_BEATS, np.int64)
    clues, count = np.empty((MAX_BEATS, CLUES), np.int64), 0
    for trip in order:
        first, end = offsets[trip], offsets[trip + 1]
        path, seconds, along = (
            np.empty(end - first, np.complex128),
            np.zeros(end - first),
            np.zeros(end - first),
        )
        path[0], beats = points[first], 0
        for i in range(first + 1, end):
            if time[i] - time[first] - seconds[beats] >= 0.9 * BEAT or i == end - 1:
                step = norm(points[i] - path[beats])
                beats += 1
                path[beats], seconds[beats] = points[i], time[i] - time[first]
                along[beats] = along[beats - 1] + step**3 / (step**2 + JITTER**2) + 1e-6
        path, along, duration = path[: beats + 1], along[: beats + 1], seconds[beats]
        speed, state = _mean_speed(path, along, duration), np.array([0.0, 0.0, 1.0, 1.0, 0.0])
        for i in range(min(beats, MAX_BEATS - count)):
            usual = _usual_speed(path, along, state[COVERED] + 0.5 / beats, modes[trip], atlas)
            _clues(clues[count], state, beats, speed, hours[trip], usual)
            share = (seconds[i + 1] - seconds[i]) / duration
            _advance(state, (along[i + 1] - along[i]) / along[-1] / share, share)
            owners[count], bins[count] = trip, _bin(state[PREVIOUS])
            count += 1
    return owners[:count], clues[:count], bins[:count]


@inner
def _draw(odds: np.ndarray, clues: np.ndarray, chance: float, product: np.ndarray) -> float:
    """The relative speed at a quantile of the distribution that the clues give."""
    for b in range(BINS):
        product[b] = 1
    for clue in range(CLUES):
        row = odds[clue, clues[clue]]
        for b in range(BINS):
            product[b] *= row[b]
    total = 0.0
    for b in range(BINS):
        total += product[b]
    chance, b = chance * total, 0
    while b < BINS - 1 and chance >= product[b]:
        chance, b = chance - product[b], b + 1
    return ((b + min(chance / product[b], 1.0)) / BINS_PER_ROOT) ** 2 + 1e-9


@inner
def _hold_below(speeds: np.ndarray, most: float) -> None:
    """Cut speeds to `most` times their mean, which the others keep by going faster. At 1 all are even."""
    total = speeds.sum()
    most, scale = max(most, 1.0) * total / len(speeds), 1.0
    for _ in range(len(speeds)):
        cut, free = 0.0, 0.0
        for speed in speeds:
            if speed * scale >= most:
                cut += most
            else:
                free += speed
        if cut + free * scale > 0.999 * total:
            break
        scale = (total - cut) / free
    for i in range(len(speeds)):
        speeds[i] = min(speeds[i] * scale, most)


@kernel
def move(
    start: int,
    stop: int,
    trips: Routes,
    atlas: Speeds,
    odds: np.ndarray,
    top_speed: np.ndarray,
    chances: np.ndarray,
    firsts: np.ndarray,
    seconds: np.ndarray,
    offsets: np.ndarray,
    progress: np.ndarray,
) -> None:
    """Fill `progress` at each fix. Trip i has the beats, and the chances, from `firsts[i]`."""
    points, bounds, modes, hours = trips
    clues, product = np.empty(CLUES, np.int64), np.empty(BINS)
    for trip in range(start, stop):
        path, beats = points[bounds[trip] : bounds[trip + 1]], firsts[trip + 1] - firsts[trip]
        along, duration, covered = distances_along(path), seconds[offsets[trip + 1] - 1], np.zeros(beats + 1)
        speed, state = _mean_speed(path, along, duration), np.array([0.0, 0.0, 1.0, 1.0, 0.0])
        for i in range(beats):
            usual = _usual_speed(path, along, state[COVERED] + 0.5 / beats, modes[trip], atlas)
            _clues(clues, state, beats, speed, hours[trip], usual)
            _advance(state, _draw(odds[modes[trip]], clues, chances[firsts[trip] + i], product), 1 / beats)
            covered[i + 1] = state[PREVIOUS]
        _hold_below(covered[1:], top_speed[modes[trip]] / speed)
        for i in range(beats):
            covered[i + 1] += covered[i]
        for fix in range(offsets[trip], offsets[trip + 1]):
            at = seconds[fix] / duration * beats
            i = min(int(at), beats - 1)
            progress[fix] = (covered[i] + (at - i) * (covered[i + 1] - covered[i])) / covered[-1]
