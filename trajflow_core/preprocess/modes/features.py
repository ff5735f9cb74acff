"""What each trip's movement says about its mode, as one row of numbers."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ...geo import earth
from .steps import Steps

RailDistance = Callable[[np.ndarray, np.ndarray], np.ndarray]

STANDING = 0.5  # m/s
SILENCE = 5  # usual intervals without a fix, as in a tunnel
SHARP_TURN = np.radians(30)
NEAR_RAILS = 50  # metres


def features_of(steps: Steps, rail_distance: RailDistance | None = None) -> pd.DataFrame:
    """One row for each trip, in metres, seconds and radians.

    `speed_85` is the speed that a trip keeps under for 85% of its time, and `cruise_25` for 25% of its way.
    """
    seconds, metres, speed = steps.seconds, steps.metres, steps.speed
    duration, length = steps.total(seconds), np.maximum(steps.total(metres), 1)
    first, last = steps.offsets[:-1], steps.offsets[1:] - 1
    is_step = seconds > 0
    follows_step = is_step & np.roll(is_step, 1)

    def percentiles(name: str, values: np.ndarray, weights: np.ndarray, *levels: int) -> dict:
        found = steps.quantiles(values, weights, [level / 100 for level in levels])
        return {f"{name}_{level}": column for level, column in zip(levels, found, strict=True)}

    def stretches(mask: np.ndarray) -> np.ndarray:
        return steps.total(follows_step & mask & ~np.roll(mask, 1))

    speeds = percentiles("speed", speed, seconds, 10, 25, 50, 75, 85, 95)
    interval = steps.quantiles(seconds, is_step, [0.5])[0]
    standing, slow = speed < STANDING, speed < speeds["speed_95"][steps.trip] / 4
    moving = seconds * ~standing
    moving_speed = np.maximum(steps.mean(speed, moving), STANDING)
    acceleration = follows_step * np.abs(speed - np.roll(speed, 1)) / np.maximum(seconds, 1)
    heading = np.angle(earth.wrapped(np.diff(earth.to_plane(steps.lat, steps.lon), prepend=0)))
    can_turn = follows_step & ~standing & ~np.roll(standing, 1)
    turn = can_turn * np.abs((heading - np.roll(heading, 1) + np.pi) % (2 * np.pi) - np.pi)
    elapsed = steps.time - steps.time[first][steps.trip]
    direct = earth.distance(steps.lat[first], steps.lon[first], steps.lat[last], steps.lon[last])
    return pd.DataFrame(
        {
            "duration": duration,
            "length": length,
            "direct": direct,
            "sparse": interval >= 30,  # the interval itself would tell whose receiver it is
            "straightness": direct / length,
            "mean_speed": length / duration,
            "moving_speed": moving_speed,
            "first_minute_speed": steps.mean(speed, seconds * (elapsed - seconds < 60)),
            "last_minute_speed": steps.mean(speed, seconds * (duration[steps.trip] - elapsed < 60)),
            "speed_spread": steps.mean(np.abs(speed / moving_speed[steps.trip] - 1), moving),
            "standing_share": steps.mean(standing, seconds),
            "slow_share": steps.mean(slow, seconds),
            "silent_share": steps.mean(seconds > np.maximum(SILENCE * interval, 60)[steps.trip], metres),
            "stops_per_km": 1000 * stretches(standing) / length,
            "slowdowns_per_km": 1000 * stretches(slow) / length,
            "slowdowns_per_minute": 60 * stretches(slow) / duration,
            "turns_per_km": 1000 * steps.total(turn > SHARP_TURN) / length,
            **speeds,
            **percentiles("cruise", speed, metres, 25, 50, 90),
            **percentiles("acceleration", acceleration, moving, 50, 90),
            **percentiles("turn", turn, metres * can_turn, 50, 90),
            "rail_share": _rail_share(steps, rail_distance),
        }
    )


def _rail_share(steps: Steps, rail_distance: RailDistance | None) -> np.ndarray:
    """The share of each trip's way that is near rails; NaN where the map cannot tell for most of it."""
    if rail_distance is None:
        return np.full(len(steps.offsets) - 1, np.nan)
    distance, metres = rail_distance(steps.lat, steps.lon), steps.metres
    mapped = ~np.isnan(distance)
    share = steps.mean(distance < NEAR_RAILS, metres * mapped)
    return np.where(steps.mean(mapped, metres) > 0.5, share, np.nan)
