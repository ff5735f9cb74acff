"""The steps between fixes, with speeds that mean the same at any sampling rate."""

from dataclasses import dataclass

import numpy as np

from ...geo import earth
from ...runtime.ragged import row_of

WINDOW = 20  # seconds over which a speed is measured at least, so that GPS noise adds little to it


@dataclass(frozen=True)
class Steps:
    """One item for each fix: the step that leads to it. A trip's first fix has an empty step."""

    time: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    offsets: np.ndarray
    trip: np.ndarray
    seconds: np.ndarray
    speed: np.ndarray  # m/s

    @staticmethod
    def of(time: np.ndarray, lat: np.ndarray, lon: np.ndarray, offsets: np.ndarray) -> "Steps":
        trip, first = row_of(offsets), offsets[:-1]
        seconds = np.diff(time, prepend=0.0)
        seconds[first] = 0
        # Whole milliseconds add up exactly, so a trip's speeds do not depend on the trips before it.
        ticks = np.round(1000 * seconds).astype(np.int64)
        clock, margin = np.cumsum(np.maximum(ticks, 1)), np.maximum(1000 * WINDOW - ticks, 0) // 2
        before = np.searchsorted(clock, clock - np.maximum(ticks, 1) - margin)
        after = np.searchsorted(clock, clock + margin, "right") - 1
        before, after = np.maximum(before, first[trip]), np.minimum(after, offsets[1:][trip] - 1)
        metres = earth.distance(lat[before], lon[before], lat[after], lon[after])
        speed = metres / np.maximum(time[after] - time[before], 1e-3)
        return Steps(time, lat, lon, offsets, trip, seconds, speed)

    @property
    def metres(self) -> np.ndarray:
        return self.speed * self.seconds

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum over each trip."""
        return np.add.reduceat(values, self.offsets[:-1], dtype=float)

    def mean(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted mean over each trip; zero where nothing has weight."""
        return self.total(values * weights) / np.maximum(self.total(weights), 1e-9)

    def quantiles(self, values: np.ndarray, weights: np.ndarray, levels: list[float]) -> list[np.ndarray]:
        """For each level, the weighted quantile of each trip's values."""
        order = np.lexsort((values, self.trip))
        share = weights[order] / np.maximum(self.total(weights), 1e-9)[self.trip]
        running = np.cumsum(np.round(share * 1e9).astype(np.int64))  # exact, like the clock above
        start = np.r_[0, running][self.offsets[:-1]]
        places = (np.searchsorted(running, start + round(level * 1e9)) for level in levels)
        return [values[order[np.minimum(place, self.offsets[1:] - 1)]] for place in places]
