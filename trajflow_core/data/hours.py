"""Spans of the local day."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Hours(NamedTuple):
    """From one hour after midnight up to another. 22 to 2 runs through midnight."""

    start: float = 0
    end: float = 24

    def __str__(self) -> str:
        return f"{self.start:g}-{self.end:g}"

    @property
    def length(self) -> float:
        return (self.end - self.start) % 24 or 24

    def holds(self, hour: np.ndarray) -> np.ndarray:
        """A mask. Hours past 24 are the next day's."""
        return (hour - self.start) % 24 < self.length

    def overlaps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return self.holds(start) | ((self.start - start) % 24 <= end - start)


def hours_after_midnight(times: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray(times.hour + times.minute / 60 + times.second / 3600, float)
