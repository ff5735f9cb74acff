"""From the speeds of time steps to continuous motion, with waits at corners.

A traveller advances in effort: distance along the route, plus a wait at each corner, both as shares of
their sum. Speeds are spread smoothly within each time step. The resulting progress is then averaged over
a few seconds, which bounds the acceleration and keeps it continuous.
"""

import numpy as np

from ...geo.paths import distances_along, norm
from ...runtime.compiled import inner, kernel
from .halts import with_halts_moved
from .time_steps import (
    BINS,
    COVERED,
    FEATURES,
    Speeds,
    draw_step,
    mean_speed,
    new_state,
    segment_at,
    speed_ahead,
)

# The wait at a right angle is this share of a time step, since short ones hold most stops themselves,
CORNER_SHARE, CORNER_SECONDS = 0.3, 20.0  # and at most this long.
CORNER_REACH, CORNER_REACH_SECONDS = 80.0, 4.0  # a turn is measured over this far each way, or this long
LEAST_SHARPNESS = 0.2  # 1 - cos of a turn, for a corner
MOST_WAITING = 0.5  # as a share of the route's length
SUBSTEPS = 6
MAX_ACCELERATION = 3.0  # m/s^2
INERTIA = 1 / 450  # seconds that a change of speed takes, for each (m/s)^3 of the mean: fast trips are steady


@kernel
def draw_progress(
    start: int,
    stop: int,
    points: np.ndarray,
    bounds: np.ndarray,
    modes: np.ndarray,
    hours: np.ndarray,
    link_speeds: np.ndarray,
    atlas: Speeds,
    odds: np.ndarray,
    top_speed: np.ndarray,
    unevenness: np.ndarray,
    uniform: np.ndarray,
    step_seconds: np.ndarray,
    step_offsets: np.ndarray,
    seconds: np.ndarray,
    offsets: np.ndarray,
    progress: np.ndarray,
) -> None:
    """Fill `progress` at each fix. `uniform` goes with `step_seconds`."""
    features, product = np.empty(FEATURES, np.int64), np.empty(BINS)
    for trip in range(start, stop):
        own, mode = slice(bounds[trip], bounds[trip + 1]), modes[trip]
        path, times = points[own], step_seconds[step_offsets[trip] : step_offsets[trip + 1]]
        along, duration, steps = distances_along(path), times[-1], len(times) - 1
        speed = mean_speed(path, along, duration)
        effort, reached, waiting = _corners(path, along, duration, duration / steps)
        relative, state = np.empty(steps), new_state()
        for i in range(steps):
            here = np.interp(state[COVERED], effort, reached)
            on_link = link_speeds[bounds[trip] + segment_at(along, here + 0.5 / steps)]
            in_cell = speed_ahead(path, along, here, steps, mode, atlas)
            usual = np.sqrt(on_link * in_cell) or on_link or in_cell
            share, quantile = (times[i + 1] - times[i]) / duration, uniform[step_offsets[trip] + i]
            relative[i] = draw_step(
                odds[mode], state, steps, speed, hours[trip], usual, share, quantile, features, product
            )
        # The waits make a trip uneven, so its time steps must be less so.
        relative **= unevenness[trip] / (1 + waiting)
        most = top_speed[mode] / speed / (1 + waiting)
        cap_speeds(relative, np.diff(times), most)
        relative = with_halts_moved(relative, np.diff(times), effort, reached, path, along, mode, atlas)
        times, relative = _subdivided(times, relative)
        cap_speeds(relative, np.diff(times), most)
        knots, rates = _rates(times, relative, effort, reached)
        peak = rates.max() * speed * duration
        width = max(peak / MAX_ACCELERATION, INERTIA * speed**3, duration / steps / SUBSTEPS)
        fixes = slice(offsets[trip], offsets[trip + 1])
        averaged(knots, rates, min(width, duration), seconds[fixes], progress[fixes])


@kernel
def _corners(
    path: np.ndarray, along: np.ndarray, duration: float, step: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Knots of the share of the route reached by effort, and the waits as a share of its length."""
    length = along[-1] + 1e-9
    reach = max(CORNER_REACH, CORNER_REACH_SECONDS * length / duration)
    at, turn, count = np.empty(len(path)), np.empty(len(path)), 0
    behind = ahead = 0
    for i in range(1, len(path) - 1):
        if along[i] < reach or along[i] > along[-1] - reach:
            continue
        while along[behind + 1] <= along[i] - reach:
            behind += 1
        while ahead < len(path) - 1 and along[ahead] < along[i] + reach:
            ahead += 1
        bend = (path[ahead] - path[i]) * np.conj(path[i] - path[behind])
        sharpness = min(1.0, 1 - bend.real / (norm(bend) + 1e-9))
        if count and along[i] - at[count - 1] < reach:  # the same corner: keep its sharpest point
            if sharpness <= turn[count - 1]:
                continue
            count -= 1
        if sharpness > LEAST_SHARPNESS:
            at[count], turn[count], count = along[i], sharpness, count + 1
    waiting = min(turn[:count].sum() * min(CORNER_SHARE * step, CORNER_SECONDS) / duration, MOST_WAITING)
    scale, waited = waiting / (turn[:count].sum() + 1e-12), 0.0
    effort, reached = np.zeros(2 * count + 2), np.zeros(2 * count + 2)
    for c in range(count):
        reached[2 * c + 1] = reached[2 * c + 2] = at[c] / length
        effort[2 * c + 1] = (at[c] / length + waited) / (1 + waiting)
        waited += scale * turn[c]
        effort[2 * c + 2] = (at[c] / length + waited) / (1 + waiting)
    effort[-1] = reached[-1] = 1
    return effort, reached, waiting


@kernel
def _subdivided(times: np.ndarray, speeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """SUBSTEPS for each time step, along a monotone cubic (Fritsch and Butland), which keeps its mean."""
    finer_times, finer = np.empty(SUBSTEPS * len(speeds) + 1), np.empty(SUBSTEPS * len(speeds))
    for i, speed in enumerate(speeds):
        before, after = speeds[max(i - 1, 0)], speeds[min(i + 1, len(speeds) - 1)]
        first, last, so_far = 2 * before / (before + speed), 2 * after / (after + speed), 0.0
        for j in range(SUBSTEPS):
            u = (j + 1) / SUBSTEPS
            share = u * u * (3 - 2 * u) + u * (1 - u) * (first * (1 - u) - last * u)
            finer_times[SUBSTEPS * i + j] = times[i] + (times[i + 1] - times[i]) * j / SUBSTEPS
            finer[SUBSTEPS * i + j], so_far = speed * (share - so_far) * SUBSTEPS, share
    finer_times[-1] = times[-1]
    return finer_times, finer


@inner
def cap_speeds(speeds: np.ndarray, seconds: np.ndarray, most: float) -> None:
    """Cut speeds to `most` times their mean, which the others keep by going faster. At 1 all are even."""
    total = 0.0
    for i in range(len(speeds)):
        total += speeds[i] * seconds[i]
    most, scale = max(most, 1.0) * total / seconds.sum(), 1.0
    for _ in range(len(speeds)):
        cut, free = 0.0, 0.0
        for i in range(len(speeds)):
            if speeds[i] * scale >= most:
                cut += most * seconds[i]
            else:
                free += speeds[i] * seconds[i]
        if cut + free * scale > 0.999 * total:
            break
        scale = (total - cut) / free
    for i in range(len(speeds)):
        speeds[i] = min(speeds[i] * scale, most)


@kernel
def _rates(
    times: np.ndarray, speeds: np.ndarray, effort: np.ndarray, reached: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The times at which the share of the route covered each second changes, and its value from each."""
    total = (speeds * np.diff(times)).sum()
    knots, rates = np.empty(len(times) + len(effort)), np.empty(len(times) + len(effort))
    count, piece, done = 0, 0, 0.0
    for i in range(len(speeds)):
        time, speed = times[i], speeds[i] / total
        until = done + speed * (times[i + 1] - time)
        while True:
            slope = (reached[piece + 1] - reached[piece]) / (effort[piece + 1] - effort[piece] + 1e-300)
            knots[count], rates[count], count = time, speed * slope, count + 1
            if piece == len(effort) - 2 or effort[piece + 1] >= until:
                break
            piece += 1
            time = times[i] + (effort[piece] - done) / speed
        done = until
    knots[count] = times[-1]
    return knots[: count + 1], rates[:count]


@inner
def averaged(
    knots: np.ndarray, rates: np.ndarray, width: float, seconds: np.ndarray, progress: np.ndarray
) -> None:
    """Fill `progress` with the integral of the rates, under a triangle that reaches `width` each way.

    A change of rate c at a distance u adds c * width / 6 * (1 - u / width)^3. Mirroring the changes about
    both ends keeps those in place.
    """
    piece, first, done, end = 0, 1, 0.0, knots[-1]
    for fix in range(len(seconds)):
        time = seconds[fix]
        while piece < len(rates) - 1 and knots[piece + 1] <= time:
            done += rates[piece] * (knots[piece + 1] - knots[piece])
            piece += 1
        while first < len(rates) and knots[first] < time - width:
            first += 1
        share = done + rates[piece] * (time - knots[piece])
        for k in range(first, len(rates)):
            if knots[k] > time + width:
                break
            near = (1 - abs(time - knots[k]) / width) ** 3
            near -= max(0.0, 1 - (time + knots[k]) / width) ** 3
            near -= max(0.0, 1 - (2 * end - time - knots[k]) / width) ** 3
            share += (rates[k] - rates[k - 1]) * width / 6 * near
        progress[fix] = min(max(share, progress[fix - 1] if fix else 0.0), 1.0)
    progress[0], progress[-1] = 0, 1
