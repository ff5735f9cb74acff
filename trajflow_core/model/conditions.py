"""What is known of a trip before its route: the common form of real trips and of completed requests."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd

from ..data.trips import Trips
from ..geo import earth

HOURS = 48  # of a weekday, then of a weekend day


@dataclass(frozen=True, eq=False)
class Conditions:
    origin: np.ndarray  # points of the plane
    destination: np.ndarray  # the short way round from the origin
    mode: np.ndarray  # position among the model's modes
    hour: np.ndarray  # of departure, local: 0 to 24 on a weekday, 24 to 48 at the weekend
    duration: np.ndarray  # seconds, or NaN if it is left to the model

    def __len__(self) -> int:
        return len(self.origin)

    @staticmethod
    def of(trips: Trips, modes: list[str]) -> "Conditions":
        origin, destination = (
            earth.to_plane(trips.lat[end], trips.lon[end]) for end in (trips.first, trips.last)
        )
        mode = pd.Index(modes).get_indexer(pd.Index(trips.table["mode"]))
        return Conditions(
            origin,
            origin + earth.wrapped(destination - origin),
            mode,
            hour_of(trips.local_departure()),
            trips.duration,
        )

    @staticmethod
    def concat(parts: list["Conditions"]) -> "Conditions":
        names = (field.name for field in fields(Conditions))
        return Conditions(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def take(self, index: np.ndarray | slice) -> "Conditions":
        return Conditions(*(getattr(self, field.name)[index] for field in fields(self)))

    @cached_property
    def distance(self) -> np.ndarray:
        """Metres from origin to destination."""
        return earth.distance(*earth.from_plane(self.origin), *earth.from_plane(self.destination))


def hour_of(times: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray(times.hour + times.minute / 60 + 24 * (times.day_of_week >= 5))
