"""How travellers move along their routes: stops, slow stretches and fast ones.

A trip is cut into time steps. The speed in each, relative to the trip's mean, is drawn from a log-linear
model of the features in `time_steps`, with a table for each mode.
"""

from dataclasses import dataclass

import numpy as np

from ...errors import Option, TrajFlowError
from ...geo.paths import Paths
from ...runtime.compiled import kernel
from ...runtime.parallel import in_slices
from ...runtime.ragged import items_of
from ..atlas.atlas import Atlas
from ..conditions import Conditions
from .motion import draw_progress
from .time_steps import STEP_SECONDS

MAX_FIXES = 100_000_000  # in one batch of trips
# Real trips differ more in how uneven they are than time steps alone make them. Each has its relative
# speeds raised to a power, whose logarithm has this deviation.
UNEVENNESS_SPREAD = 0.3

Times = tuple[np.ndarray, np.ndarray]  # seconds from departure, and each trip's offset among them


@dataclass(frozen=True, eq=False)
class SpeedModel:
    logits: np.ndarray  # (modes, FEATURES, values of the feature, BINS)
    intervals: np.ndarray  # (modes, quantiles) seconds between fixes
    top_speed: np.ndarray  # (modes,) m/s

    def fix_times(
        self, mode: np.ndarray, duration: np.ndarray, interval: float | None, random: np.random.Generator
    ) -> Times:
        """At the data's intervals, or at a given one."""
        intervals = self.intervals if interval is None else np.full_like(self.intervals, interval)
        check_fixes((duration / intervals.mean(axis=1)[mode]).sum())
        return _draw_times(intervals, mode, duration, random)

    def progress(
        self,
        routes: Paths,
        conditions: Conditions,
        seconds: np.ndarray,
        offsets: np.ndarray,
        link_speeds: np.ndarray,
        atlas: Atlas,
        random: np.random.Generator,
    ) -> np.ndarray:
        """The share of its route covered at each fix. `conditions` have their durations.

        The usual speed at each point of the routes is that in `link_speeds`, or the atlas's where that is 0.
        """
        mode, progress = conditions.mode, np.empty(len(seconds))
        # Sparse fixes were the time steps in training, so they are here if they come at the same rhythm.
        lengths = np.maximum(self.intervals, STEP_SECONDS)
        rhythm = conditions.duration / (np.diff(offsets) - 1) / lengths.mean(axis=1)[mode]
        steps = _draw_times(lengths, mode, conditions.duration, random)
        steps = _either(np.abs(np.log(rhythm)) < 0.4, (seconds, offsets), steps)
        in_slices(
            draw_progress,
            len(routes),
            routes.points,
            routes.offsets,
            mode,
            conditions.hour,
            link_speeds,
            atlas.speeds,
            np.exp(self.logits, dtype=np.float32),
            self.top_speed,
            random.lognormal(0, UNEVENNESS_SPREAD, len(mode)),
            random.random(len(steps[0])),
            *steps,
            seconds,
            offsets,
            progress,
        )
        return progress


def _either(first: np.ndarray, one: Times, other: Times) -> Times:
    """Each trip's times from one or the other, by a mask."""
    offsets = np.r_[one[1], one[1][-1] + other[1][1:]]
    items, offsets = items_of(offsets, np.arange(len(first)) + len(first) * ~first)
    return np.r_[one[0], other[0]][items], offsets


def check_fixes(fixes: float) -> None:
    if fixes > MAX_FIXES:
        raise TrajFlowError(
            f"One batch of these trips would hold {fixes:,.0f} fixes, past the limit of {MAX_FIXES:,}. "
            "Ask for fewer trips, or for more seconds between fixes.",
            Option("interval"),
        )


def _draw_times(
    intervals: np.ndarray, mode: np.ndarray, duration: np.ndarray, random: np.random.Generator
) -> Times:
    room = (2 * duration / intervals.mean(axis=1)[mode]).astype(int) + 16
    return _add_intervals(intervals, mode, duration, room, random)


@kernel
def _add_intervals(
    intervals: np.ndarray,
    modes: np.ndarray,
    durations: np.ndarray,
    room: np.ndarray,
    random: np.random.Generator,
) -> Times:
    seconds, offsets = np.zeros(room.sum()), np.zeros(len(modes) + 1, np.int64)
    for trip in range(len(modes)):
        choices, fix = intervals[modes[trip]], offsets[trip]
        for _ in range(room[trip] - 1):
            fix += 1
            seconds[fix] = seconds[fix - 1] + choices[int(random.random() * len(choices))]
            if seconds[fix] >= durations[trip] - 0.4 * choices[len(choices) // 2]:
                break
        seconds[fix], offsets[trip + 1] = durations[trip], fix + 1
    return seconds[: offsets[-1]], offsets
