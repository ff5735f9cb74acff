"""More trips than memory holds: read once, with their ends at hand and their fixes on disk."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ..ragged import items_of, offsets_of
from ..regions import inside
from ..spill import Spill
from ..trips import Trips
from . import limits
from .reading import stream_trips

FIXES = ("time", "lat", "lon")
PLACE = "place in stock"  # a column of the ends' table
TRIPS_PER_BATCH = 20_000

Batches = Iterator[tuple[np.ndarray, Trips]]  # each with its trips' positions in the stock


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
            spill.put(pile, _fixes_of(batch))
            piles.append(batch.offsets)
            parts.append(batch.ends)
        ends = Trips.concat(parts)
        return Stock(replace(ends, table=ends.table.assign(**{PLACE: np.arange(len(ends))})), spill, piles)

    def __len__(self) -> int:
        return len(self.ends)

    def only(self, ends: Trips) -> "Stock":
        """The trips whose ends were taken from this stock's. They may repeat, and have new ids."""
        return replace(self, ends=ends)

    def take(self, index: np.ndarray) -> "Stock":
        return self.only(self.ends.take(index))

    def within(self, region: str | None) -> "Stock":
        """The trips that stay inside a region, if one is given."""
        if region is None:
            return self
        return self.take(self._stored[inside((batch for _, batch in self.batches()), region)])

    @cached_property
    def _stored(self) -> np.ndarray:
        """The trips' positions, in the order in which they were stored."""
        return np.argsort(self.ends.table[PLACE].to_numpy(), kind="stable")

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each trip's number of fixes."""
        return np.concatenate([np.diff(offsets) for offsets in self.piles])[self.ends.table[PLACE]]

    @cached_property
    def length(self) -> np.ndarray:
        """Metres along each trip."""
        length = np.empty(len(self))
        for rows, batch in self.batches():
            length[rows] = batch.length
        return length

    def load(self) -> Trips:
        rows, batches = zip(*self.batches(), strict=True)
        return Trips.concat(batches).take(np.argsort(np.concatenate(rows)))

    def batches(self) -> Batches:
        """Every trip, in the order in which it was stored."""
        places, order = self.ends.table[PLACE].to_numpy(), self._stored
        firsts = offsets_of(np.array([len(offsets) - 1 for offsets in self.piles]))
        for pile, wanted in enumerate(np.split(order, np.searchsorted(places[order], firsts[1:-1]))):
            if len(wanted):
                stored = self.spill.read(pile)
                for rows in np.split(wanted, range(TRIPS_PER_BATCH, len(wanted), TRIPS_PER_BATCH)):
                    yield rows, self._trips(rows, stored, self.piles[pile], places[rows] - firsts[pile])

    def batches_by(self, key: np.ndarray) -> Batches:
        """Every trip, in the order of a key."""
        stored = self._stored
        order = stored[np.argsort(key[stored], kind="stable")]
        if (order == stored).all():
            yield from self.batches()
            return
        spill, piles = Spill(), np.empty(len(self), np.int64)
        piles[order] = np.cumsum(self.sizes[order]) // limits.BATCH_FIXES
        for rows, batch in self.batches():
            spill.deal(piles[rows].repeat(self.sizes[rows]), _fixes_of(batch))
        for pile in spill.piles:
            rows = stored[piles[stored] == pile]
            turn = np.argsort(key[rows], kind="stable")
            yield rows[turn], self._trips(rows[turn], spill.read(pile), offsets_of(self.sizes[rows]), turn)

    def _trips(self, rows: np.ndarray, stored: pa.Table, bounds: np.ndarray, spots: np.ndarray) -> Trips:
        """These rows of the stock, which stand at those spots among some stored trips."""
        fixes, offsets = items_of(bounds, spots)
        table = self.ends.table.take(rows).drop(columns=PLACE).reset_index(drop=True)
        time, lat, lon = (stored[name].to_numpy()[fixes] for name in FIXES)
        return replace(self.ends, table=table, offsets=offsets, time=time, lat=lat, lon=lon)


def _fixes_of(trips: Trips) -> pa.Table:
    return pa.table({name: getattr(trips, name) for name in FIXES})
