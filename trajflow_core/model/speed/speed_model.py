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
from ...runtime.ragged import offsets_of
from ..atlas.atlas import Atlas
from ..conditions import Conditions
from .time_steps import STEP_SECONDS, draw_progress

MAX_FIXES = 100_000_000  # in one batch of trips


@dataclass(frozen=True, eq=False)
class SpeedModel:
    logits: np.ndarray  # (modes, FEATURES, values of the feature, BINS)
    intervals: np.ndarray  # (modes, quantiles) seconds between fixes
    top_speed: np.ndarray  # (modes,) m/s

    def fix_times(
        self, mode: np.ndarray, duration: np.ndarray, interval: float | None, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each fix's seconds from departure, at the data's intervals or a given one, and offsets."""
        intervals = self.intervals if interval is None else np.full_like(self.intervals, interval)
        expected = duration / intervals.mean(axis=1)[mode]
        check_fixes(expected.sum())
        return _draw_fix_times(intervals, mode, duration, (2 * expected).astype(int) + 16, random)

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
        step_seconds = np.maximum(np.median(self.intervals, axis=1), STEP_SECONDS)[conditions.mode]
        steps = offsets_of(np.round(conditions.duration / step_seconds).astype(int).clip(1))
        odds, uniform, progress = (
            np.exp(self.logits, dtype=np.float32),
            random.random(steps[-1]),
            np.empty(len(seconds)),
        )
        in_slices(
            draw_progress,
            len(routes),
            routes.points,
            routes.offsets,
            conditions.mode,
            conditions.hour,
            link_speeds,
            atlas.speeds,
            odds,
            self.top_speed,
            uniform,
            steps,
            seconds,
            offsets,
            progress,
        )
        return progress


def check_fixes(fixes: float) -> None:
    if fixes > MAX_FIXES:
        raise TrajFlowError(
            f"One batch of these trips would hold {fixes:,.0f} fixes, past the limit of {MAX_FIXES:,}. "
            "Ask for fewer trips, or for more seconds between fixes.",
            Option("interval"),
        )


@kernel
def _draw_fix_times(
    intervals: np.ndarray,
    modes: np.ndarray,
    durations: np.ndarray,
    room: np.ndarray,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    seconds, offsets = np.zeros(room.sum()), np.zeros(len(modes) + 1, np.int64)
    for trip in range(len(modes)):
        choices, fix = intervals[modes[trip]], offsets[trip]
        for _ in range(room[trip] - 1):
            fix += 1
            seconds[fix] = seconds[fix - 1] + choices[int(random.random() * len(choices))]
            if seconds[fix] >= durations[trip] - choices[0] / 2:
                break
        seconds[fix], offsets[trip + 1] = durations[trip], fix + 1
    return seconds[: offsets[-1]], offsets
