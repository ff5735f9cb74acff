"""Trips a batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from ..data import limits
from ..data.trips import Trips
from ..errors import TrajFlowError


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
            links=None if trips.links is None else trips.links[start:stop],
        )


def peek(batches: Iterable[Trips]) -> tuple[Trips, Iterator[Trips]]:
    """The first batch, which shows the columns, zone and notes of them all; and all the batches."""
    rest = iter(batches)
    if (first := next(rest, None)) is None:
        raise TrajFlowError("There are no trips to write.")
    return first, chain([first], rest)
