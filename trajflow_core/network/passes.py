"""The links that trips took, as flat arrays."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..runtime.ragged import offsets_of

FIELDS = {"link": np.int32, "seconds": np.float32, "until": np.float32, "metres": np.float32}


class Passes(NamedTuple):
    """One for each time that a trip travels on a link, in order. See `Trips.links`."""

    trip: np.ndarray
    link: np.ndarray
    seconds: np.ndarray  # from departure, on entering
    until: np.ndarray  # and on leaving
    metres: np.ndarray

    @staticmethod
    def of(links: pa.ListArray) -> "Passes":
        trip, taken = np.repeat(np.arange(len(links)), links.value_lengths()), links.flatten()
        return Passes(trip, *(taken.field(name).to_numpy() for name in FIELDS))

    @staticmethod
    def merged(parts: list["Passes"]) -> "Passes":
        """By trip, and within a trip in the order of the parts."""
        every = Passes(*map(np.concatenate, zip(*parts, strict=True)))
        return every.take(np.argsort(every.trip, kind="stable"))

    def take(self, index: np.ndarray) -> "Passes":
        return Passes(*(column[index] for column in self))

    def delayed(self, seconds: np.ndarray) -> "Passes":
        """By so many for each trip."""
        return self._replace(seconds=self.seconds + seconds[self.trip], until=self.until + seconds[self.trip])

    def to_arrow(self, trips: int) -> pa.ListArray:
        columns = [getattr(self, name).astype(kind) for name, kind in FIELDS.items()]
        offsets = offsets_of(np.bincount(self.trip, minlength=trips))
        return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns, list(FIELDS)))
