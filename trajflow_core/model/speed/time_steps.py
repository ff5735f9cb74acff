"""A trip's time steps: observing real ones and drawing new ones, from the same features."""

import numpy as np

from ...geo.grid import code_at, find, key_of
from ...geo.paths import Paths, ground_distance, norm
from ...runtime.compiled import inner, kernel

STEP_SECONDS = 20.0  # seconds, or the data's interval if that is longer
BINS = 32  # of relative speed, even in its square root, which resolves stops
BINS_PER_ROOT = 12.0
FEATURES = 8
JITTER = 10.0  # metres by which a traveller seems to move when standing still
SPACING, MOST_PLACES = 100.0, 12  # in the plane, between the places whose usual speeds are read; in a step
COVERED, ELAPSED, PREVIOUS, RECENT, SPREAD = range(5)  # a trip's state, in shares of it and of its mean speed

Speeds = tuple[np.ndarray, np.ndarray, np.ndarray]  # see Atlas.speeds


@kernel
def new_state() -> np.ndarray:
    return np.array([0.0, 0.0, 1.0, 1.0, 0.0])


@inner
def _bin(relative: float) -> int:
    return int(min(BINS - 1, np.sqrt(max(relative, 0.0)) * BINS_PER_ROOT))


@inner
def _features(
    out: np.ndarray, state: np.ndarray, steps: int, speed: float, hour: float, usual: float
) -> None:
    """What is known before a time step, each as a number below BINS."""
    elapsed, none = state[ELAPSED], BINS - 1
    left, needed = (1 - elapsed) * steps, (1 - state[COVERED]) / (1 - elapsed)
    out[0] = min(_bin(state[PREVIOUS]), none - 1) if elapsed > 0 else none  # the last speed
    out[1] = _bin(state[RECENT])  # a moving average
    # The speed that is needed to arrive on time.
    out[2] = _bin(needed) // 2 + (BINS // 2 if left < 3.5 else 0) if left > 1.5 else 0
    out[3] = min(_bin(usual / speed), none - 1) if usual > 0 else none  # the usual speed here
    out[4] = min(none, max(0, int(4 * np.log(speed) + 12)))  # the trip's mean
    out[5] = int(hour) // 3
    out[6] = min(none, int(3 * np.log(left + 1)))
    # How uneven the trip has been.
    out[7] = min(_bin(state[SPREAD] / (elapsed + 2 / steps)) * 3 // 2, none - 1) if elapsed > 0 else none


@inner
def _advance(state: np.ndarray, relative: float, share: float) -> None:
    """After a share of the trip's time at a relative speed."""
    state[COVERED] += relative * share
    state[ELAPSED] += share
    state[PREVIOUS] = relative
    state[RECENT] += 0.25 * (relative - state[RECENT])
    state[SPREAD] += abs(relative - 1) * share


@inner
def segment_at(along: np.ndarray, share: float) -> int:
    return min(max(np.searchsorted(along, min(share, 1.0) * along[-1]), 1), len(along) - 1) - 1


@inner
def usual_speed(path: np.ndarray, along: np.ndarray, share: float, mode: int, atlas: Speeds) -> float:
    """The atlas's speed for a mode, at a share of the way along a path; 0 where it has none."""
    slots, tiles, speeds = atlas
    target = min(share, 1.0) * along[-1]
    i = segment_at(along, share) + 1
    beyond = (target - along[i - 1]) / max(along[i] - along[i - 1], 1e-9)
    code = code_at(path[i - 1] + (path[i] - path[i - 1]) * beyond)
    for level in (2, 4):
        row = find(slots, tiles, key_of(code, level, mode + 1))
        if row >= 0:
            return speeds[row]
    return 0.0


@inner
def speed_ahead(
    path: np.ndarray, along: np.ndarray, share: float, steps: int, mode: int, atlas: Speeds
) -> float:
    """The atlas's mean speed over a usual time step from a share of the way, so that no station is missed."""
    count, known, pace = min(int(along[-1] / steps / SPACING) + 2, MOST_PLACES), 0, 0.0
    for i in range(count):
        speed = usual_speed(path, along, share + i / (count - 1) / steps, mode, atlas)
        known, pace = known + (speed > 0), pace + (1 / speed if speed else 0.0)
    return known / pace if known else 0.0


@inner
def mean_speed(path: np.ndarray, along: np.ndarray, duration: float) -> float:
    return max(along[-1] * ground_distance(path[0], path[0] + 1) / duration, 1e-3)


def observe(
    paths: Paths, modes: np.ndarray, hours: np.ndarray, time: np.ndarray, atlas: Speeds, most: int
) -> tuple[np.ndarray, ...]:
    """The trip, features and speed bin of real time steps, up to `most`."""
    return _observe(paths.points, paths.offsets, modes, hours, time, atlas, most)


@kernel
def _observe(
    points: np.ndarray,
    offsets: np.ndarray,
    modes: np.ndarray,
    hours: np.ndarray,
    time: np.ndarray,
    atlas: Speeds,
    most: int,
) -> tuple[np.ndarray, ...]:
    owners, bins = np.empty(most, np.int64), np.empty(most, np.int64)
    features, count = np.empty((most, FEATURES), np.uint8), 0
    for trip in range(len(modes)):
        first, end = offsets[trip], offsets[trip + 1]
        path, seconds, along = (
            np.empty(end - first, np.complex128),
            np.zeros(end - first),
            np.zeros(end - first),
        )
        path[0], steps = points[first], 0
        for i in range(first + 1, end):
            if time[i] - time[first] - seconds[steps] >= 0.9 * STEP_SECONDS or i == end - 1:
                step = norm(points[i] - path[steps])
                steps += 1
                path[steps], seconds[steps] = points[i], time[i] - time[first]
                along[steps] = along[steps - 1] + step**3 / (step**2 + JITTER**2) + 1e-6
        path, along, duration = path[: steps + 1], along[: steps + 1], seconds[steps]
        speed, state = mean_speed(path, along, duration), new_state()
        for i in range(min(steps, most - count)):
            usual = speed_ahead(path, along, state[COVERED], steps, modes[trip], atlas)
            _features(features[count], state, steps, speed, hours[trip], usual)
            share = (seconds[i + 1] - seconds[i]) / duration
            _advance(state, (along[i + 1] - along[i]) / along[-1] / share, share)
            owners[count], bins[count] = trip, _bin(state[PREVIOUS])
            count += 1
    return owners[:count], features[:count], bins[:count]


@inner
def _draw(odds: np.ndarray, features: np.ndarray, quantile: float, product: np.ndarray) -> float:
    """The relative speed at a quantile of the distribution that the features give."""
    for b in range(BINS):
        product[b] = 1
    for feature in range(FEATURES):
        row = odds[feature, features[feature]]
        for b in range(BINS):
            product[b] *= row[b]
    total = 0.0
    for b in range(BINS):
        total += product[b]
    quantile, b = quantile * total, 0
    while b < BINS - 1 and quantile >= product[b]:
        quantile, b = quantile - product[b], b + 1
    return ((b + min(quantile / product[b], 1.0)) / BINS_PER_ROOT) ** 2 + 1e-9


@inner
def draw_step(
    odds: np.ndarray,
    state: np.ndarray,
    steps: int,
    speed: float,
    hour: float,
    usual: float,
    share: float,
    quantile: float,
    features: np.ndarray,
    product: np.ndarray,
) -> float:
    """The relative speed for the next `share` of a trip's time. The last two are room to work in."""
    _features(features, state, steps, speed, hour, usual)
    drawn = _draw(odds, features, quantile, product)
    # A bin is wide, so a traveller who stays in one keeps their speed, or a cruise would flutter.
    stays = state[ELAPSED] > 0 and _bin(drawn) == _bin(state[PREVIOUS])
    _advance(state, state[PREVIOUS] if stays else drawn, share)
    return state[PREVIOUS]
