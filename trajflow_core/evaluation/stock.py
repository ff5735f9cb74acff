"""More trips than memory holds: read once, with their ends at hand and their fixes on disk."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ..files import stream_trips
from ..ragged import items_of, offsets_of
from ..spill import Spill
from ..trips import Trips
from .paths import POINTS, paths_of
from .references import sample, straight_lines

FIXES = ("time", "lat", "lon")
PLACE = "place in stock"  # a column of the ends' table
TRIPS_PER_BATCH = 20_000


@dataclass(frozen=True, eq=False)
class Stock:
    ends: Trips  # the whole table, but only each trip's first and last fix
    spill: Spill
    piles: list[np.ndarray]  # the offsets of the trips in each

    @staticmethod
    def of(source: Any, **reading: Any) -> "Stock":
        """From anything that `read_trips(source, **reading)` takes."""
        if isinstance(source, Stock):
            return source
        spill, piles, parts = Spill(), [], []
        for pile, batch in enumerate(stream_trips(source, **reading)):
            spill.put(pile, pa.table({name: getattr(batch, name) for name in FIXES}))
            piles.append(batch.offsets)
            parts.append(straight_lines(batch))
        ends = Trips.concat(parts)
        return Stock(replace(ends, table=ends.table.assign(**{PLACE: np.arange(len(ends))})), spill, piles)

    def __len__(self) -> int:
        return len(self.ends)

    def only(self, ends: Trips) -> "Stock":
        """The trips whose ends were taken from this stock's. They may repeat, and have new ids."""
        return replace(self, ends=ends)

    def sample(self, count: int) -> "Stock":
        return self.only(sample(self.ends, count))

    def batches(self) -> Iterator[tuple[np.ndarray, Trips]]:
        """Every trip, in the order that is quickest to read, each batch with its trips' positions."""
        places = self.ends.table[PLACE].to_numpy()
        order = np.argsort(places, kind="stable")
        firsts = offsets_of(np.array([len(offsets) - 1 for offsets in self.piles]))
        for pile, wanted in enumerate(np.split(order, np.searchsorted(places[order], firsts[1:-1]))):
            if not len(wanted):
                continue
            stored = self.spill.read(pile)
            for rows in np.split(wanted, range(TRIPS_PER_BATCH, len(wanted), TRIPS_PER_BATCH)):
                fixes, offsets = items_of(self.piles[pile], places[rows] - firsts[pile])
                table = self.ends.table.take(rows).drop(columns=PLACE).reset_index(drop=True)
                time, lat, lon = (stored[name].to_numpy()[fixes] for name in FIXES)
                yield rows, replace(self.ends, table=table, offsets=offsets, time=time, lat=lat, lon=lon)

    def load(self) -> Trips:
        rows, batches = zip(*self.batches(), strict=True)
        return Trips.concat(batches).take(np.argsort(np.concatenate(rows)))

    def paths(self) -> np.ndarray:
        paths = np.empty((len(self), 3, POINTS))
        for rows, batch in self.batches():
            paths[rows] = paths_of(batch)
        return paths

    @cached_property
    def length(self) -> np.ndarray:
        """Metres along each trip."""
        length = np.empty(len(self))
        for rows, batch in self.batches():
            length[rows] = batch.length
        return length
