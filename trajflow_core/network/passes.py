"""The links that trips took, as flat arrays, and matching the trips that do not know theirs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..data.trips import Trips
from ..geo.paths import Paths
from ..runtime.ragged import offsets_of, row_of
from .matching import match
from .network import Network
from .profiles import NONE
from .search import OFF

FIELDS = {"link": np.int32, "seconds": np.float32, "until": np.float32, "metres": np.float32}
LEAST_MATCHED_METRES = 1.0  # a trip that ends at a junction may be matched a hair's breadth beyond it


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


def with_matched_links(trips: Trips, network: Network, profiles: Mapping[str, int]) -> Trips:
    """The trips, with the links that they most likely took. `profiles` are by mode."""
    profile = trips.table["mode"].map(profiles).to_numpy()
    parts = [Passes(*np.zeros((5, 0), np.int64))]
    for this in np.unique(profile[profile != NONE]).tolist():
        rows = np.flatnonzero(profile == this)
        found = _matched(trips.take(rows), network, this)
        parts.append(found._replace(trip=rows[found.trip]))
    return replace(trips, links=Passes.merged(parts).to_arrow(len(trips)))


def _matched(trips: Trips, network: Network, profile: int) -> Passes:
    pieces = match(network, profile, Paths.of(trips), trips.time)
    trip, clock = row_of(pieces.offsets), np.r_[0, np.cumsum(pieces.seconds, dtype=float)]
    along = np.r_[0, np.cumsum(pieces.metres, dtype=float)]
    # A link is matched in several pieces if fixes lie along it.
    first = np.flatnonzero(np.diff(pieces.link, prepend=OFF) | np.diff(trip, prepend=-1))
    end, departure = np.append(first, len(trip))[1:], clock[pieces.offsets[trip[first]]]
    passes = Passes(
        trip[first],
        pieces.link[first],
        clock[first] - departure,
        clock[end] - departure,
        along[end] - along[first],
    )
    return passes.take((passes.link != OFF) & (passes.metres >= LEAST_MATCHED_METRES))
