"""More trips than memory holds: their table and ends in memory, and their fixes on disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..runtime.ragged import items_of, offsets_of
from ..runtime.spill import Spill
from .regions import inside
from .trips import Trips

FIXES = ("time", "lat", "lon")
TRIPS_PER_BATCH = 20_000

Batches = Iterator[tuple[np.ndarray, Trips]]  # each with its trips' rows in the dataset


@dataclass(frozen=True, eq=False)
class TripDataset:
    ends: Trips  # the whole table, but only each trip's first and last fix
    stored_at: np.ndarray  # each trip's position among those on disk
    spill: Spill
    offsets: list[np.ndarray]  # of the trips in each of the spill's partitions

    @staticmethod
    def of(batches: Iterable[Trips]) -> "TripDataset":
        spill, offsets, ends = Spill(), [], []
        for partition, batch in enumerate(batches):
            spill.append(partition, _fixes_of(batch))
            offsets.append(batch.offsets)
            ends.append(batch.ends)
        return TripDataset(Trips.concat(ends), np.arange(sum(map(len, ends))), spill, offsets)

    def __len__(self) -> int:
        return len(self.ends)

    def take(self, index: np.ndarray | slice) -> "TripDataset":
        """The trips chosen by positions, which may repeat, or by a mask or a slice. No fix is copied."""
        return replace(self, ends=self.ends.take(index), stored_at=self.stored_at[index])

    def assign(self, **columns: object) -> "TripDataset":
        """With these columns of the table added or replaced."""
        return replace(self, ends=replace(self.ends, table=self.ends.table.assign(**columns)))  # type: ignore[arg-type]

    def within(self, region: str | None) -> "TripDataset":
        """The trips that stay inside a region, if one is given."""
        if region is None:
            return self
        return self.take(self._disk_order[inside((batch for _, batch in self.batches()), region)])

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each trip's number of fixes."""
        return np.concatenate([np.diff(offsets) for offsets in self.offsets])[self.stored_at]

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
        """Every trip, in the order on disk."""
        for rows, stored, fixes, offsets in self._located():
            yield rows, self._trips(rows, stored, fixes, offsets)

    def column(self, name: str) -> Iterator[np.ndarray]:
        """One of FIXES, in the pieces and order of `batches`."""
        return (stored[name].to_numpy()[fixes] for _, stored, fixes, _ in self._located())

    @cached_property
    def _disk_order(self) -> np.ndarray:
        return np.argsort(self.stored_at, kind="stable")

    def _located(self) -> Iterator[tuple[np.ndarray, pa.Table, np.ndarray, np.ndarray]]:
        """For each batch: its rows, the partition that holds it, its fixes there, and their offsets."""
        order, firsts = self._disk_order, offsets_of(np.array([len(part) - 1 for part in self.offsets]))
        bounds = np.searchsorted(self.stored_at[order], firsts[1:-1])
        for partition, wanted in enumerate(np.split(order, bounds)):
            if len(wanted):
                stored = self.spill.read(partition)
                for rows in np.split(wanted, range(TRIPS_PER_BATCH, len(wanted), TRIPS_PER_BATCH)):
                    within = self.stored_at[rows] - firsts[partition]
                    yield rows, stored, *items_of(self.offsets[partition], within)

    def _trips(self, rows: np.ndarray, stored: pa.Table, fixes: np.ndarray, offsets: np.ndarray) -> Trips:
        table = self.ends.table.take(rows).reset_index(drop=True)
        time, lat, lon = (stored[name].to_numpy()[fixes] for name in FIXES)
        return replace(self.ends, table=table, offsets=offsets, time=time, lat=lat, lon=lon)


def _fixes_of(trips: Trips) -> pa.Table:
    return pa.table({name: getattr(trips, name) for name in FIXES})
