"""Trips a batch at a time, and keeping a second core busy meanwhile."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from ..data import limits
from ..data.trips import Trips

Item = TypeVar("Item")


@dataclass(frozen=True)
class Stream:
    """Batches to be gone through once. The first shows the columns, zone and notes of them all."""

    first: Trips
    rest: Iterator[Trips]

    def batches(self, fixes: int | None = None) -> Iterator[Trips]:
        for trips in chain([self.first], self.rest):
            yield from batches_of(trips, fixes)


def batches_of(trips: Trips, fixes: int | None = None) -> Iterator[Trips]:
    """Runs of whole trips with about so many fixes, as views."""
    starts = np.flatnonzero(np.diff(trips.first // (fixes or limits.BATCH_FIXES))) + 1
    for start, stop in pairwise([0, *starts, len(trips)]):
        span = slice(trips.offsets[start], trips.offsets[stop])
        yield replace(
            trips,
            table=trips.table.iloc[start:stop].reset_index(drop=True),
            offsets=trips.offsets[start : stop + 1] - span.start,
            time=trips.time[span],
            lat=trips.lat[span],
            lon=trips.lon[span],
        )


def ahead(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, each made on another thread while the one before is in use."""
    source = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, source, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, source, None)
            yield item


def behind(use: Callable[[Item], object], items: Iterable[Item]) -> None:
    """Use each item on another thread while the next is made."""
    with ThreadPoolExecutor(1) as pool:
        using: Future[object] = pool.submit(lambda: None)
        for item in items:
            using.result()
            using = pool.submit(use, item)
        using.result()
