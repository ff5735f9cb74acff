"""The cells of the small histograms. They are fixed, so they say nothing of the data."""

from typing import NamedTuple

import numpy as np

from ...model.demand.demand import BANDS, SHORTEST_DISTANCE
from ...model.flow.features import LOOP_METRES


class LogBins(NamedTuple):
    """Bins of equal width in the logarithm. The first and last take in all that lies beyond."""

    least: float
    factor: float  # from one edge to the next
    size: int

    def of(self, values: np.ndarray) -> np.ndarray:
        position = np.log(np.maximum(values, self.least) / self.least) / np.log(self.factor)
        return position.astype(np.int64).clip(max=self.size - 1)

    def at(self, positions: np.ndarray) -> np.ndarray:
        """The value at a fractional position: bin i spans i to i + 1."""
        return self.least * self.factor**positions

    @property
    def middles(self) -> np.ndarray:
        return self.at(np.arange(self.size) + 0.5)


COUNTS = LogBins(2**-0.5, 2, 16)  # of trips by a person, and of fixes in a trip
PLANE_DISTANCES = LogBins(SHORTEST_DISTANCE, 2**0.5, 2 * BANDS)
DISTANCES = LogBins(100, 2, 13)  # metres
SPEEDS = LogBins(0.3, 1.2, 36)  # m/s
DURATIONS = LogBins(30, 1.3, 30)  # seconds
DETOURS = LogBins(0.005, 1.6, 24)  # see detour_of
INTERVALS = np.array([1, 2, 3, 5, 10, 15, 20, 30, 40, 60, 90, 120, 180, 300, 600])  # seconds
DAYS = np.arange(-371, 371)  # from a Monday
SPEED_RANGE = 1.2  # of the logarithm of a speed, either side of the usual one
# Of the speed model: the features that are learned, and how many of their values and its bins are joined.
TRANSITION_FEATURES, VALUES_JOINED, BINS_JOINED = (0, 3, 4), 3, 2


def detour_of(length: np.ndarray, distance: np.ndarray) -> np.ndarray:
    return (length - distance) / (distance + LOOP_METRES)
