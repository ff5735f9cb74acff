"""Paths that know their links."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..geo import earth
from ..geo.paths import Paths
from ..runtime.ragged import items_of, offsets_of, row_of
from .passes import Passes
from .search import OFF


@dataclass(frozen=True, eq=False)
class Routes:
    paths: Paths
    link: np.ndarray  # that is travelled from each point to the next, or OFF

    @staticmethod
    def off_network(paths: Paths) -> "Routes":
        return Routes(paths, np.full(len(paths.points), OFF, np.int32))

    @staticmethod
    def concat(parts: list["Routes"]) -> "Routes":
        offsets = offsets_of(np.concatenate([np.diff(part.paths.offsets) for part in parts]))
        points = np.concatenate([part.paths.points for part in parts])
        return Routes(Paths(points, offsets), np.concatenate([part.link for part in parts]))

    def take(self, rows: np.ndarray) -> "Routes":
        points, offsets = items_of(self.paths.offsets, rows)
        return Routes(Paths(self.paths.points[points], offsets), self.link[points])

    @cached_property
    def trip(self) -> np.ndarray:
        """The route that each point belongs to."""
        return row_of(self.paths.offsets)

    @cached_property
    def metres(self) -> np.ndarray:
        """From each point to the next; 0 at a route's last."""
        metres = np.abs(np.diff(self.paths.points, append=0)) * earth.ground_scale(self.paths.points)
        metres[self.paths.offsets[1:] - 1] = 0
        return metres

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each route's sum of a value for each point."""
        return np.add.reduceat(values, self.paths.offsets[:-1])

    def share(self, mask: np.ndarray) -> np.ndarray:
        """Of each route's length, the part that begins at the points of a mask."""
        return self.total((self.metres + 1e-9) * mask) / self.total(self.metres + 1e-9)

    def links(self, progress: np.ndarray, seconds: np.ndarray, offsets: np.ndarray) -> pa.ListArray:
        """For Trips.links, given the share of its route that a trip has covered at each of its fixes."""
        # A route's last point is OFF, so its links never run on into the next route's.
        changes = np.flatnonzero(np.diff(self.link, prepend=OFF))
        on = self.link[changes] != OFF
        entered, left = changes[on], changes[1:][on[:-1]]
        trip, before = self.trip[entered], np.cumsum(self.metres) - self.metres
        start, length = before[self.paths.offsets[trip]], self.total(self.metres + 1e-9)[trip]
        clock = 2 * row_of(offsets) + progress
        times = [
            np.interp(2 * trip + (before[at] - start) / length, clock, seconds) for at in (entered, left)
        ]
        passes = Passes(trip, self.link[entered], times[0], times[1], before[left] - before[entered])
        return passes.to_arrow(len(self.paths))
